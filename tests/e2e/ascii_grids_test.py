"""ESRI ASCII grids, as tools write them and people save them."""

import re

import numpy as np
import pytest
from maps import METRES, check, ground, range_of, save, spacing_of
from osgeo import osr

HEADER = "ncols 3\nnrows 2\nxllcorner 400000.5\nyllcorner 0\ncellsize 2.5\nNODATA_value -1\n"
HEIGHTS = "1.5 -2 300\n4 -1 1200.25\n"
GRID = HEADER + HEIGHTS

RESAVES = {
    "plain": GRID.encode(),
    "notepad": GRID.replace("\n", "\r\n").encode("utf-8-sig"),
    "powershell": GRID.replace("\n", "\r\n").encode("utf-16"),
    "mac": GRID.replace("\n", "\r").encode(),
    "dos": GRID.encode() + b"\x1a",
    "shouted": GRID.upper().rstrip().encode(),
    "padded": GRID.replace(" ", " \t ").replace("\n", " \n\n ").encode(),
    "pasted": GRID.replace(" ", "\xa0").replace("-", "\u2212").encode(),
    "centres": GRID.replace("corner", "center").encode(),
    "dx": GRID.replace("cellsize 2.5", "dy 2.5\ndx 2.5").encode(),
    "wrapped": (HEADER + "1.5 -2\n300 4\n-1 1200.25\n").encode(),
    "one line": (HEADER + HEIGHTS.replace("\n", " ")).encode(),
    "decimal commas": GRID.replace(".", ",").encode(),
    "spreadsheet": GRID.replace(".", ",").replace(" ", ";").encode(),
    "listed": (HEADER + HEIGHTS.replace(" ", ", ")).encode(),
    "exponents": GRID.replace("300", "+3.0E+002").encode(),
    "nan": GRID.replace("-1", "nan").encode(),
    "microsoft": GRID.replace("-1", "-1.#IND").encode(),
    "least float": GRID.replace("-1", "-3.4028234663852886e+38").encode(),
    "unnamed": GRID.replace("NODATA_value -1\n", "").replace("-1", "-9999").encode(),
}


@pytest.mark.parametrize("name", RESAVES)
def test_a_grid_means_the_same_however_it_is_saved(tmp_path, name):
    values = np.array([[1.5, -2, 300], [4, np.nan, 1200.25]], "f4")
    save(tmp_path / "a.tif", values, place=(0, 2.5, 0, 0, 0, -2.5))
    (tmp_path / "a.ASC").write_bytes(RESAVES[name])
    assert ground(tmp_path / "a.ASC") == ground(tmp_path / "a.tif")


@pytest.mark.parametrize(
    "text, cause",
    [
        (HEADER, "cut short|claims more"),
        (GRID.replace(" 1200.25", ""), "cut short: it has 5 heights"),
        (GRID + "7\n", "line 9: '7' follows the 6 heights"),
        (GRID.replace("300", "3oo").replace("\n", "\r\n"), "line 7: '3oo' is not a number"),
        (HEADER + HEIGHTS.replace(" ", ","), "line 7: .*apart with spaces"),
        (GRID.replace("300", "1,300"), "line 7 has a comma, and .* has a point"),
        (HEADER + "998 999 1,000\n999 1,001 1,002\n", "thousands or decimals"),
        (GRID.replace("nrows 2\n", ""), "needs nrows"),
        (GRID.replace("ncols 3", "ncols 2.5"), "needs ncols"),
        (GRID.replace("nrows 2", "nrows"), "line 2: nrows has no value"),
        (GRID.replace("nrows", "ncols"), "line 2: ncols is repeated"),
        (GRID.replace("cellsize", "celsize"), "line 5: .*nearest is cellsize"),
        (GRID.replace("cellsize 2.5", "dx 2.5"), "needs cellsize"),
        (GRID.replace("400000.5", "7").replace("2.5", "0.0008"), "set spacing"),
        (GRID.replace("ncols 3", "ncols 70000"), "past the limit"),
        (GRID.replace("3\nnrows 2", "30000\nnrows 30000"), "claims more"),
    ],
)
def test_what_is_wrong_or_in_doubt_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "a.asc").write_bytes(text.encode())
    assert re.search(cause, check(tmp_path / "a.asc", status=1))


def wkt(system, form):
    reference = osr.SpatialReference()
    reference.SetFromUserInput(system)
    return reference.ExportToWkt([f"FORMAT={form}"])


@pytest.mark.parametrize("form", ["WKT1_ESRI", "WKT1_GDAL", "WKT2"])
@pytest.mark.parametrize(
    "epsg, place",
    [
        (32632, (4e5, 30, 0, 5e6, 0, -20)),
        (2227, (6e6, 10, 0, 2e6, 0, -10)),
        (4326, (7, 0.25, 0, 60, 0, -0.25)),
        (3857, (0, 10, 0, 8399738, 0, -10)),
    ],
)
def test_a_prj_says_what_a_geotiff_would(tmp_path, form, epsg, place):
    for name, driver in ("a.tif", "GTiff"), ("a.asc", "AAIGrid"):
        save(tmp_path / name, METRES.astype("f4"), driver, place, epsg)
    (tmp_path / "a.prj").write_text(wkt(f"EPSG:{epsg}", form))
    keys = "height_unit = metres\n"
    assert ground(tmp_path / "a.asc", keys) == ground(tmp_path / "a.tif", keys)


@pytest.mark.parametrize(
    "prj, spacing, top",
    [
        (wkt("EPSG:2227+6360", "WKT1_ESRI"), 0.762, 365.837),
        (wkt("EPSG:2227+5703", "WKT1_GDAL"), 0.762, 1200.25),
        (wkt("EPSG:32610+8228", "WKT2"), 2.5, 365.836),
        ("Projection UTM\nZone 10\nZunits FEET\nUnits METERS\n", 2.5, 365.836),
        ("Projection GEOGRAPHIC\nZunits NO\nUnits DD\n", 277987.5, 1200.25),
    ],
    ids=range(5),
)
def test_a_prj_may_name_the_unit_of_the_heights(tmp_path, prj, spacing, top):
    (tmp_path / "a.asc").write_text(GRID)
    (tmp_path / "a.PRJ").write_text(prj)
    assert spacing_of(tmp_path / "a.asc")[1] == pytest.approx(spacing, abs=0.001)
    assert range_of(tmp_path / "a.asc")[1] == pytest.approx(top, abs=0.001)
