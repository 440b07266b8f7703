"""Maps in feet, and `height_unit`."""

import re

import numpy as np
import pytest
from daemon import DidNotStart
from maps import METRES, SPAN, as_colours, check, config_for, ground, range_of, save
from osgeo import gdal

KENTUCKY = dict(place=(5e6, 10, 0, 4e6, 0, -10), epsg=3089)
FEET, IN_METRES = "height_unit = feet\n", "height_unit = metres\n"
AS_THEY_ARE = "min_height = 0\nmax_height = 65535\n"


@pytest.mark.parametrize(
    "name, driver, kind, keys",
    [
        ("a.tif", "GTiff", "f4", ""),
        ("a.tif", "GTiff", "i2", "spacing = 3\n"),
        ("a.tif", "GTiff", "u2", AS_THEY_ARE),
        ("a.asc", "AAIGrid", "f4", ""),
    ],
)
def test_a_plan_in_feet_needs_the_unit_of_its_heights(tmp_path, name, driver, kind, keys):
    path = tmp_path / name
    save(path, np.full((4, 4), 1000, kind), driver, **KENTUCKY)
    assert re.search(":4: .*height_unit", check(path, keys, status=1))
    assert range_of(path, keys + FEET) == [304.8, 304.8]
    assert range_of(path, keys + IN_METRES) == [1000, 1000]


def test_heights_in_feet_on_a_plan_in_metres(tmp_path):
    path = tmp_path / "a.tif"
    save(path, np.full((4, 4), 1000, "u2"), place=KENTUCKY["place"], epsg=32616)
    assert range_of(path, FEET) == [304.8, 304.8]
    gdal.Translate(str(tmp_path / "b.tif"), str(path), options="-ot Int16 -a_srs EPSG:32616+6360")
    assert "height_unit" in check(tmp_path / "b.tif", status=1)
    assert range_of(tmp_path / "b.tif", FEET) == [304.8, 304.8]


def test_a_unit_that_the_file_names_needs_no_key_and_takes_no_other(tmp_path):
    path = tmp_path / "a.tif"
    save(path, np.full((4, 4), 1000, "f4"), **KENTUCKY)
    image = gdal.Open(str(path), gdal.GA_Update)
    image.GetRasterBand(1).SetUnitType("ft")
    del image
    assert range_of(path) == range_of(path, FEET) == [304.8, 304.8]
    assert re.search(":5: .*another unit", check(path, IN_METRES, status=1))
    save(path, as_colours(np.full((4, 4), 110000)), **KENTUCKY)
    assert range_of(path, "encoding = terrain-rgb\n") == [1000, 1000]


def test_a_range_is_always_metres(tmp_path):
    path = tmp_path / "a.tif"
    save(path, np.array([[0, 65535]], "u2"), **KENTUCKY)
    assert range_of(path, SPAN) == range_of(path, SPAN + IN_METRES) == [-200, 700]
    assert re.search(":7: .*remove height_unit", check(path, SPAN + FEET, status=1))


def test_metres_are_the_ground_that_a_map_in_feet_had_before_the_key(tmp_path):
    save(tmp_path / "a.tif", np.arange(16, dtype="f4").reshape(4, 4), **KENTUCKY)
    assert ground(tmp_path / "a.tif", IN_METRES) == [
        "[heightmap] spacing: 3.048006096012192 3.048006096012192",
        "[heightmap] origin: 0 0",
        "[heightmap] file: 4 by 4 heights with hash c31259dc230cae89",
    ]


def test_a_world_with_edits_keeps_opening_without_the_key(start, store, tmp_path):
    path = tmp_path / "a.tif"
    save(path, METRES.astype("f4"), **KENTUCKY)
    with pytest.raises(DidNotStart, match="height_unit"):
        start(config_for(path))
    daemon = start(config_for(path, IN_METRES))
    daemon.ctl("dig", "0,300,0", "--data", daemon.data)
    dug = daemon.client().ground(0, 0)
    daemon.stop()
    daemon = start(config_for(path))
    assert daemon.client().ground(0, 0) == dug < 300
    daemon.stop()
    with pytest.raises(DidNotStart, match="the world was made with"):
        start(config_for(path, FEET))
