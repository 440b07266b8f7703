"""A map that is cut into tiles is the same ground as the whole."""

import itertools
import re
import struct
import zipfile
import zlib

import numpy as np
import pytest
from daemon import SANITIZE
from maps import FRACTIONS, METRES, SPAN, as_colours, check, config_for, ground, save

FLOATS = METRES.astype("f4")
SHORTS = np.rint(FRACTIONS * 65535).astype("u2")
UTM = (4e5, 30, 0, 5e6, 0, -20)
DEGREES = (7, 1 / 120, 0, 60, 0, -1 / 120)
DRIVERS = dict(tif="GTiff", asc="AAIGrid", png="PNG", webp="WEBP", r16="ENVI", jpg="JPEG")


def write(path, values, **more):
    options = dict(webp=["LOSSLESS=YES"], jpg=["QUALITY=95"]).get(path.suffix[1:], [])
    save(path, values, DRIVERS[path.suffix[1:]], options=options, **more)


def cut(folder, name, values, overlap=0, place=None, epsg=None, without=()):
    """Writes 3 by 2 tiles. `name` may use x, y, `up` for y from the bottom, and `n`."""
    for n, (y, x) in enumerate(itertools.product(range(2), range(3))):
        left, top = 32 * x, 32 * y
        part = values[
            ..., top : top + 32 + overlap + 99 * y, left : left + 32 + overlap + 99 * (x // 2)
        ]
        its_place = place and (
            place[0] + left * place[1],
            *place[1:3],
            place[3] + top * place[5],
            *place[4:],
        )
        if (x, y) not in without:
            path = folder / name.format(x=x, y=y, up=1 - y, n=n * 5 % 6)
            write(path, part, place=its_place, epsg=epsg)


@pytest.mark.parametrize("overlap", [0, 1, 6])
@pytest.mark.parametrize(
    "extension, place, epsg", [("tif", UTM, 32632), ("tif", DEGREES, 4326), ("asc", DEGREES, 4326)]
)
def test_tiles_join_by_their_georeference(tmp_path, overlap, extension, place, epsg):
    values = np.where(np.hypot(*(np.mgrid[0:65, 0:97] - 32)) < 9, np.nan, FLOATS)
    write(tmp_path / "whole.tif", values, place=place, epsg=epsg)
    cut(tmp_path, f"t[{{n}}].{extension}", values, overlap, place, epsg)
    assert ground(tmp_path / "t[*") == ground(tmp_path / "whole.tif")


@pytest.mark.parametrize("overlap", [0, 1])
@pytest.mark.parametrize(
    "name, values, keys",
    [
        ("t_x{x}_y{y}.png", SHORTS, SPAN),
        ("t_X0{x}_Y1{up}.png", SHORTS, SPAN),
        ("t_y{y}_x{x}.tif", FRACTIONS.astype("f4"), SPAN),
        ("t_x{x}_y{y}.webp", as_colours((METRES + 10000) * 10), "encoding = terrain-rgb\n"),
    ],
    ids=["plain", "y up", "floats", "webp"],
)
def test_tiles_join_by_their_numbers(tmp_path, overlap, name, values, keys):
    whole = tmp_path / f"whole.{name.split('.')[1]}"
    write(whole, values)
    cut(tmp_path, name, values, overlap)
    assert ground(tmp_path / "t_*", keys) == ground(whole, keys)


@pytest.mark.parametrize("overlap", [0, 1])
def test_lossy_and_level_tiles_lose_and_double_no_row(tmp_path, overlap):
    cut(tmp_path, "t_x{x}_y{y}.jpg", np.rint(FRACTIONS * 255).astype("u1"), overlap)
    assert "97 by 65 pixels" in check(tmp_path / "*.jpg")
    for x in range(2):
        np.full((32 + overlap,) * 2, 7, "<u2").tofile(tmp_path / f"sea_x{x}_y0.r16")
    assert f"{64 + overlap} by {32 + overlap} pixels" in check(tmp_path / "*.r16")


@pytest.mark.parametrize("name, place", [("t{n}.tif", UTM), ("t_x{x}_y{y}.tif", None)])
def test_a_gap_is_a_void(tmp_path, name, place):
    values = FLOATS.copy()
    values[:32, 33:64] = np.nan
    write(tmp_path / "whole.tif", values, place=place)
    cut(tmp_path, name, FLOATS, 1, place, without=[(1, 0)])
    assert ground(tmp_path / "t*.tif") == ground(tmp_path / "whole.tif")


def test_units_are_settled_for_the_whole_set(tmp_path):
    coast = FLOATS.copy()
    coast[:, :32] = FRACTIONS[:, :32]
    write(tmp_path / "whole.tif", coast)
    cut(tmp_path, "t_x{x}_y{y}.tif", coast)
    assert ground(tmp_path / "t_*.tif") == ground(tmp_path / "whole.tif")

    write(tmp_path / "a_x0_y0.png", np.full((4, 4), 255, "u1"))
    write(tmp_path / "a_x1_y0.png", np.full((4, 4), 65535, "u2"))
    assert "heights: 700 to 700 m" in check(tmp_path / "a_*.png", SPAN)

    cut(tmp_path, "feet{n}.tif", FLOATS, 0, UTM, 3089)
    write(tmp_path / "whole.tif", FLOATS, place=UTM, epsg=3089)
    assert "height_unit" in check(tmp_path / "feet*.tif", status=1)
    keys = "height_unit = feet\n"
    assert ground(tmp_path / "feet*.tif", keys) == ground(tmp_path / "whole.tif", keys)


@pytest.mark.parametrize(
    "names, west, north",
    [("N00W001 N00E000 s01w001 S01E000", -1, 1), ("S17E179 S17W180 S18E179 S18W180", 179, -16)],
)
def test_srtm_tiles_join_by_their_names(tmp_path, names, west, north):
    values = METRES[:, :65].astype("i2")
    place = (west - 1 / 64, 1 / 32, 0, north + 1 / 64, 0, -1 / 32)
    write(tmp_path / "whole.tif", values, place=place, epsg=4326)
    for name, (top, left) in zip(names.split(), itertools.product((0, 32), repeat=2)):
        part = values[top : top + 33, left : left + 33].astype(">i2")
        if top:
            (tmp_path / f"{name}.hgt").write_bytes(part.tobytes())
            continue
        part[-1, 5] = -32768  # The tile below knows this height.
        with zipfile.ZipFile(tmp_path / f"{name}.SRTMGL3.hgt.zip", "w") as archive:
            archive.writestr(f"{name}.hgt", part.tobytes())
    assert ground(tmp_path / "*.hgt*") == ground(tmp_path / "whole.tif")


@pytest.mark.parametrize(
    "place, epsg, kind, cause",
    [
        ((4e5 + 97 * 30, 15, 0, 5e6, 0, -20), 32632, "f4", "pixels differ in size"),
        ((4e5 + 97.5 * 30, 30, 0, 5e6, 0, -20), 32632, "f4", "not on one grid"),
        ((4e5 + 97 * 30, 30, 0, 5e6, 0, -20), 32633, "f4", "coordinate systems differ"),
        ((4e5 + 90 * 30, 30, 0, 5e6, 0, -20), 32632, "f4", "different heights"),
        ((4e5 + 97 * 30, 30, 0, 5e6, 0, -20), 32632, "u2", "unsigned"),
        (UTM, 32632, "f4", "the same place"),
    ],
)
def test_tiles_that_do_not_fit_are_refused_by_name(tmp_path, place, epsg, kind, cause):
    write(tmp_path / "a.tif", FLOATS, place=UTM, epsg=32632)
    write(tmp_path / "b.tif", np.abs(METRES).astype(kind), place=place, epsg=epsg)
    assert re.search(f"a.tif and b.tif do not fit.*{cause}", check(tmp_path / "*.tif", status=1))


@pytest.mark.parametrize(
    "name, values, cause",
    [
        ("t_x1_y1.png", SHORTS[:30, :33], "t_x0_y1.png and t_x1_y1.png .*heights differ"),
        ("t_x2_y1.png", SHORTS[:33, :33], "and t_x2_y1.png .*edges differ"),
        ("t_x01_y1.png", SHORTS[:33, :33], "t_x01_y1.png.*numbers are the same"),
        ("t_preview.png", SHORTS, "t_preview.png: a tile needs"),
        ("t_x9999_y0.png", SHORTS[:33, :33], "past the limit"),
    ],
    ids=range(5),
)
def test_numbered_tiles_that_do_not_fit_are_refused_by_name(tmp_path, name, values, cause):
    cut(tmp_path, "t_x{x}_y{y}.png", SHORTS, 1)
    write(tmp_path / name, values)
    assert re.search(cause, check(tmp_path / "t_*.png", status=1))


def test_a_set_past_the_limits_is_refused_by_its_headers(tmp_path):
    write(tmp_path / "a.png", SHORTS)
    png = (tmp_path / "a.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", 30000, 30000) + png[24:29]
    for x in range(2):
        lying = png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]
        (tmp_path / f"t_x{x}_y0.png").write_bytes(lying)
    assert "past the limit" in check(tmp_path / "t_*.png", status=1)
    write(tmp_path / "a.tif", FLOATS, place=UTM)
    write(tmp_path / "b.tif", FLOATS, place=(4e5 + 3e7, *UTM[1:]))
    assert "past the limit" in check(tmp_path / "*.tif", status=1)


@pytest.mark.skipif(SANITIZE != "none", reason="a sanitizer has its own use of memory")
def test_a_set_takes_the_memory_of_one_file(start, tmp_path):
    values = np.resize(SHORTS, (2048, 4096))
    write(tmp_path / "whole.tif", values, place=UTM)
    for x in range(2):
        place = (4e5 + 30 * 2048 * x, *UTM[1:])
        write(tmp_path / f"t{x}.tif", values[:, 2048 * x :][:, :2048], place=place)
    whole = start(config_for(tmp_path / "whole.tif", SPAN), name="whole").peak_mib()
    assert start(config_for(tmp_path / "t*.tif", SPAN)).peak_mib() < whole + 8


def test_a_star_in_a_real_name_is_no_pattern(tmp_path):
    folder = tmp_path / "maps*"
    for each in folder, tmp_path / "maps2":
        each.mkdir()
        cut(each, "t_x{x}_y{y}.png", SHORTS)
    assert "97 by 65" in check(folder / "t*.png")
    assert "32 by 32" in check(folder / "t_x0_y0*")
    assert "no heightmap file matches" in check(folder / "u*.png", status=1)
    write(folder / "t*.png", SHORTS[:5, :5])
    assert "5 by 5" in check(folder / "t*.png")
