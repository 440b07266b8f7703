"""One terrain, saved in every way by GDAL, ImageMagick and OpenImageIO."""

import json
import os
import pty
import re
import shlex
import struct
import subprocess
import zipfile
import zlib

import numpy as np
import pytest
from daemon import ROOT, TERRAIND, DidNotStart
from maps import (
    COLUMNS,
    FRACTIONS,
    METRES,
    ROWS,
    SPAN,
    as_colours,
    check,
    config_for,
    ground,
    heights_of,
    save,
    spacing_of,
)
from osgeo import gdal

SIZE = "size = 97 65\n"
STEP_8, STEP_16 = 900 / 255, 900 / 65535


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("höhen 地図")
    save(folder / "m.tif", METRES.astype("f4"))
    save(folder / "f.tif", FRACTIONS.astype("f4"))
    save(folder / "16.png", np.rint(FRACTIONS * 65535).astype("u2"), "PNG")
    save(folder / "8.png", np.rint(FRACTIONS * 255).astype("u1"), "PNG")
    save(folder / "terrarium.png", as_colours((METRES + 32768) * 256), "PNG")
    save(folder / "rgb.png", as_colours((METRES + 10000) * 10), "PNG")
    return folder


@pytest.fixture
def make(originals, tmp_path):
    """Runs a tool on the originals. `@NAME` is what it writes."""

    def run(command):
        name = re.search(r"@(\S+)", command)[1]
        path = tmp_path / f"ein Berg 山 {name}"
        words = [word.replace(f"@{name}", str(path)) for word in shlex.split(command)]
        subprocess.run(words, cwd=originals, check=True, capture_output=True)
        return path

    return run


GDAL = "gdal_translate -q"
TILED = "-co TILED=YES -co BLOCKXSIZE=32 -co BLOCKYSIZE=48"
PLANES = "-co INTERLEAVE=BAND -co COMPRESS=LZW"
RGB = "encoding = terrain-rgb\n"
LOSSLESS = "-define webp:lossless=true"
HALF_CLEAR = "-alpha set -channel A -evaluate set 50% +channel"
VARIANTS = [
    ("cp 16.png @A.PNG", SPAN, STEP_16),
    ("cp 8.png @a.png", SPAN, STEP_8),
    ("convert 16.png -interlace PNG @a.png", SPAN, STEP_16),
    ("convert 16.png -set gamma 0.7 @a.png", SPAN, STEP_16),
    (f"convert 16.png {HALF_CLEAR} -define png:color-type=4 @a.png", SPAN, STEP_16),
    (f"convert 16.png {HALF_CLEAR} -interlace PNG PNG64:@a.png", SPAN, STEP_16),
    ("convert 8.png -define png:color-type=3 @a.png", SPAN, STEP_8),
    ("convert 8.png PNG24:@a.png", SPAN + "encoding = gray\n", STEP_8),
    ("cp terrarium.png @a.png", "encoding = terrarium\n", 1 / 256),
    ("convert terrarium.png PNG48:@a.png", "encoding = terrarium\n", 1 / 256),
    ("convert rgb.png PNG32:@a.png", "encoding = terrain-rgb\n", 0.1),
    (f"{GDAL} rgb.png @a.tif", "encoding = terrain-rgb\n", 0.1),
    (f"{GDAL} {PLANES} rgb.png @a.tif", RGB, 0.1),
    (f"{GDAL} {PLANES} {TILED} -b 1 -b 2 -b 3 -b mask -co ALPHA=YES rgb.png @a.tif", RGB, 0.1),
    (f"{GDAL} {PLANES} -co PHOTOMETRIC=MINISBLACK rgb.png @a.tif", RGB, 0.1),
    ("convert rgb.png -depth 16 -interlace plane -compress zip @a.tif", RGB, 0.1),
    (f"convert rgb.png {LOSSLESS} @a.webp", RGB, 0.1),
    (f"convert 8.png {LOSSLESS} @a.WEBP", SPAN, STEP_8),
    ("convert 8.png -quality 95 @a.webp", SPAN, 12 * STEP_8),
    ("convert 8.png -quality 100 @a.jpg", SPAN, 4 * STEP_8),
    ("convert 8.png -quality 100 -type TrueColor -interlace JPEG @a.JPEG", SPAN, 4 * STEP_8),
    (f"{GDAL} -a_ullr 0 65 97 0 m.tif @a.asc", "", 0),
    ("convert 16.png -endian LSB gray:@a.r16", SPAN + SIZE, STEP_16),
    ("convert 16.png -endian MSB gray:@a.RAW", SPAN + SIZE + "byte_order = big\n", STEP_16),
    ("convert 8.png gray:@a.raw", SPAN + SIZE, STEP_8),
    (f"{GDAL} -of ENVI f.tif @a.r32", SPAN + SIZE, 0),
    (f"{GDAL} -of ENVI m.tif @a.r32", SIZE, 0),
    (
        "convert 16.png -endian MSB -define quantum:format=floating-point -depth 32 gray:@a.raw",
        SPAN + SIZE + "byte_order = big\n",
        STEP_16,
    ),
    ("convert 16.png @a.TIFF", SPAN, STEP_16),
    (f"convert 16.png {HALF_CLEAR} -define tiff:endian=msb -compress lzw @a.tif", SPAN, STEP_16),
    ("convert 16.png -flip -orient bottom-left @a.tif", SPAN, STEP_16),
    ("cp f.tif @a.tif", SPAN, 0),
    (f"{GDAL} -ot Int16 -co COMPRESS=LZW -co PREDICTOR=2 m.tif @a.tif", "", 1),
    (f"{GDAL} -ot Int32 -co ENDIANNESS=BIG -co BIGTIFF=YES m.tif @a.tif", "", 1),
    (f"{GDAL} {TILED} -co COMPRESS=DEFLATE -co PREDICTOR=3 m.tif @a.tif", "", 0),
    (f"{GDAL} -ot Float64 -co COMPRESS=ZSTD -co PREDICTOR=3 m.tif @a.tif", "", 0),
    (f"{GDAL} -co NBITS=16 m.tif @a.tif", "", 1),
    (f"{GDAL} -of COG -co BLOCKSIZE=32 m.tif @a.tif", "", 0),
    (f"{GDAL} -ot UInt16 -scale -200 0 0 10000 -a_scale .02 -a_offset -200 m.tif @a.tif", "", 0.02),
    ("oiiotool m.tif -d float --compression zip -o @a.exr", "", 0),
    ("oiiotool m.tif -d half --compression zips -o @a.EXR", "", 0.5),
    ("oiiotool m.tif -d half --compression piz -o @a.exr", "", 0.5),
    ("oiiotool f.tif -d float --compression piz --tile 32 16 -o @a.exr", SPAN, 0),
    ("oiiotool m.tif -d float --compression none --origin -5+9 --chnames Z -o @a.exr", "", 0),
    ("oiiotool m.tif -d float --compression pxr24 -o @a.exr", "", 0.04),
    ("oiiotool m.tif -d half --compression rle --ch R=Y,G=Y,B=Y,A=1.0 -o @a.exr", "", 0.5),
    ("oiiotool m.tif -d half --ch R=Y,G=Y,B=Y -o @a.exr", "", 0.5),
]


@pytest.mark.parametrize("command, keys, step", VARIANTS)
def test_each_variant_gives_the_same_heights(start, make, command, keys, step):
    path = make(command)
    assert np.abs(heights_of(start, path, keys) - METRES).max() < step / 2 + 2e-4
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    assert re.search("cut short|the file has", check(path, keys, status=1))


REFUSALS = [
    ("cp terrarium.png @a.png", "", ":4: .*set encoding to gray, terrarium or terrain-rgb"),
    ("cp 16.png @a.png", "encoding = terrarium\n", ":5: .*red, green and blue"),
    ("cp 16.png @a.png", SIZE, ":5: .*size is only for RAW"),
    ("cp m.tif @a.png", "", "not a PNG"),
    ("cp 16.png @a.tif", "", "not a TIFF"),
    ("cp 16.png @a.exr", "", "not an OpenEXR"),
    ("cp 16.png @a.zip", "", "not a zip"),
    ("cp 16.png @a.jpg", "", "not a JPEG"),
    ("cp 16.png @a.webp", "", "not a WebP"),
    ("cp 16.png @a.asc", "", "no key of an ESRI ASCII grid"),
    ("cp 16.png @a.doc", "", "must end in .png, .* or .zip"),
    ("convert rgb.png @a.jpg", RGB, ":5: .*lossy"),
    ("convert rgb.png -quality 90 @a.webp", RGB, ":5: .*lossy"),
    ("convert rgb.png @a.jpg", "", "colour image"),
    ("convert 8.png -colorspace CMYK @a.jpg", "", "neither grey nor RGB"),
    (f"convert 8.png rgb.png {LOSSLESS} @a.webp", "", "animation"),
    (f"{GDAL} {PLANES} rgb.png @a.tif", "", "set encoding"),
    ("oiiotool f.tif --ch R=Y,G=Y,B=Y --addc 0,0.01,0 -o @a.exr", SPAN, "colour image"),
    ("cp m.tif @a.tif", "max_height = 9\n", ":5: .*metres; remove min_height"),
    ("cp f.tif @a.tif", "", "fractions; set min_height"),
    (f"{GDAL} -b 1 -b 1 m.tif @a.tif", "", "2 bands"),
    (f"{GDAL} -a_ullr 0 65 97 0 16.png @a.tif", "", "0 and 65535 if they are metres"),
    (f"{GDAL} -a_ullr 7 44 7.1 43.9 m.tif @a.tif", "", "set spacing"),
    ("oiiotool m.tif -d half --compression b44 -o @a.exr", "", "ZIP or PIZ"),
    ("convert 16.png gray:@a.r16", "", "set size"),
    ("convert 16.png -endian LSB gray:@a.r16", "size = 65 97\n", ":5: .*size = 97 65"),
    ("convert 16.png -crop 33x65+0+0 -endian LSB gray:@a.r16", "size = 65 33\n", "size = 33 65"),
    ("convert 16.png -endian MSB gray:@a.r16", "size = 65 97\n", "size = 97 65"),
    ("convert 16.png -crop 96x24+0+0 -endian LSB gray:@a.r16", "", "size = 96 24"),
    ("convert 16.png -endian MSB gray:@a.r16", SIZE, "byte_order = big"),
    ("convert 16.png -endian LSB gray:@a.r16", SIZE + "byte_order = big\n", ":6: .*= little"),
    (f"{GDAL} -of ENVI m.tif @a.r32", SIZE + "byte_order = big\n", "byte_order = little"),
]


@pytest.mark.parametrize("command, keys, cause", REFUSALS)
def test_what_is_wrong_or_in_doubt_is_refused_with_its_cause(make, command, keys, cause):
    assert re.search(cause, check(make(command), keys, status=1))


@pytest.mark.parametrize("kind, step", [("u1", 1), ("u2", 1), ("u2", 257), ("f4", 0.00007)])
def test_an_image_that_is_nearly_grey_is_grey(make, tmp_path, kind, step):
    grey = (FRACTIONS * dict(u1=250, u2=65000, f4=1)[kind]).astype(kind)
    colours = np.array([grey] * 3)
    for channel in range(3):
        colours[channel, channel::3] += step
    save(tmp_path / "grey.tif", grey)
    path = tmp_path / "near.tif"
    save(path, colours, options=["PHOTOMETRIC=RGB"])
    path = make(f"oiiotool {path} -o @a.{'exr' if kind == 'f4' else 'png'}")
    assert ground(path, SPAN) == ground(tmp_path / "grey.tif", SPAN)


def test_a_plane_that_is_left_out_is_zeros(tmp_path):
    colours = as_colours(METRES + 1000)
    save(tmp_path / "a.png", colours, "PNG")
    save(tmp_path / "a.tif", colours, options=["INTERLEAVE=BAND", "SPARSE_OK=TRUE"])
    assert ground(tmp_path / "a.tif", RGB) == ground(tmp_path / "a.png", RGB)


def with_orientation(path, orientation):
    exif = b"II*\0" + struct.pack("<IHHHIII", 8, 1, 0x112, 3, 1, orientation, 0)
    data = path.read_bytes()
    if path.suffix == ".jpg":
        return data[:2] + struct.pack(">HH", 0xFFE1, len(exif) + 8) + b"Exif\0\0" + exif + data[2:]
    features = b"VP8X" + struct.pack("<II", 10, 8) + bytes([96, 0, 0, 64, 0, 0])
    chunks = b"WEBP" + features + data[12:] + b"EXIF" + struct.pack("<I", len(exif)) + exif
    return b"RIFF" + struct.pack("<I", len(chunks)) + chunks


@pytest.mark.parametrize("name", ["a.jpg", "a.webp"])
def test_an_image_that_viewers_would_turn_is_refused(make, name):
    path = make(f"convert 8.png {LOSSLESS} @{name}")
    plain, upright, turned = ground(path), with_orientation(path, 1), with_orientation(path, 6)
    path.write_bytes(upright)
    assert ground(path) == plain
    path.write_bytes(turned)
    assert "rotated or mirrored" in check(path, status=1)


@pytest.mark.parametrize("driver, name", [("VRT", "a.vrt"), ("HFA", "-it's $(a) `b`.IMG")])
def test_another_grid_is_refused_with_the_command_that_converts_it(tmp_path, driver, name):
    save(tmp_path / "a.tif", METRES.astype("f4"))
    wanted = ground(tmp_path / "a.tif")
    gdal.Translate(str(tmp_path / name), str(tmp_path / "a.tif"), format=driver)
    command = re.search("gdal_translate .*", check(tmp_path / name, status=1))[0]
    subprocess.run(command, shell=True, check=True, cwd=tmp_path, capture_output=True)
    assert ground(tmp_path / shlex.split(command)[-1]) == ground(tmp_path / "a.tif") == wanted


@pytest.mark.parametrize("side", [17, 33, 64, 65, 129, 200, 257, 512, 513, 1025])
def test_a_ramp_in_the_other_byte_order_never_turns_into_terraces(tmp_path, side):
    ramp = np.tile(np.linspace(0, 65535, side), (side, 1))
    for values in np.rint(ramp), np.floor(ramp), np.rint(ramp).T:
        values.astype("<u2").tofile(tmp_path / "little.r16")
        values.astype(">u2").tofile(tmp_path / "big.r16")
        assert check(tmp_path / "little.r16") == check(tmp_path / "big.r16", "byte_order = big\n")
        assert "byte_order = big" in check(tmp_path / "big.r16", status=1)


def test_odd_but_true_raw_maps_are_not_refused(tmp_path):
    rng = np.random.default_rng(1)
    z, x = np.mgrid[0:256, 0:256]
    waves = 100 * z + 900 * np.sin(x * np.pi / 8) + 900
    noise = rng.integers(0, 65536, x.shape)
    for values in [0 * x, x, z, x * 256, z * 257, x * 256 + z, x + z, x % 2 * 999, waves, noise]:
        values.astype("<u2").tofile(tmp_path / "a.r16")
        assert "256 by 256 pixels" in check(tmp_path / "a.r16")


@pytest.mark.parametrize("kind", ["nan", "least", "tagged", "untagged", "png", "mask", "sparse"])
def test_voids_are_filled_and_counted(start, tmp_path, kind):
    path, keys, values = tmp_path / "a.tif", "", METRES.astype("f4")
    hole = (ROWS // 16 == 2) & (COLUMNS // 16 == 3)
    mark = dict(nan=np.nan, least=np.finfo("f4").min, untagged=-9999).get(kind, -1.1)
    values[hole] = mark
    if kind == "png":
        path, keys = tmp_path / "a.png", SPAN
        save(path, np.where(hole, 7, np.rint(FRACTIONS * 65535)).astype("u2"), "PNG", no_data=7)
    else:
        sparse = ["SPARSE_OK=TRUE", "TILED=YES", "BLOCKXSIZE=16", "BLOCKYSIZE=16"]
        no_data = None if kind in ("nan", "untagged") else float(mark)
        save(path, values, no_data=no_data, options=sparse if kind == "sparse" else [])
    if kind == "mask":
        masking = "-mask mask,1 -a_nodata none --config GDAL_TIFF_INTERNAL_MASK YES a.tif b.tif"
        subprocess.run(f"{GDAL} {masking}".split(), cwd=tmp_path, check=True)
        path = tmp_path / "b.tif"
    assert "voids: 256," in check(path, keys)
    error = np.abs(heights_of(start, path, keys) - METRES)
    assert error[~hole].max() < STEP_16 and error[hole].max() < 120


@pytest.mark.parametrize(
    "epsg, place, spacing",
    [
        (32632, (4e5, 30, 0, 5e6, 0, -20), (30, 20)),
        (2227, (6e6, 10, 0, 2e6, 0, -10), (3.048, 3.048)),
        (4326, (7, 1 / 1200, 0, 60 + 65 / 2400, 0, -1 / 1200), (46.33, 92.66)),
        (3857, (0, 10, 0, 8399738, 0, -10), (5, 5)),
    ],
)
def test_a_geotiff_gives_its_spacing(tmp_path, epsg, place, spacing):
    save(tmp_path / "a.tif", METRES.astype("f4"), place=place, epsg=epsg)
    found = spacing_of(tmp_path / "a.tif", "height_unit = metres\n")
    assert found == pytest.approx(spacing, abs=0.01)


def test_a_geotiff_in_feet_with_south_up(start, tmp_path):
    path = tmp_path / "a.tif"
    save(path, (METRES[::-1] / 0.3048).astype("f4"), place=(4e5, 30, 0, 5e6, 0, 30), epsg=32632)
    image = gdal.Open(str(path), gdal.GA_Update)
    image.GetRasterBand(1).SetUnitType("ft")
    del image
    assert np.abs(heights_of(start, path) - METRES).max() < 2e-4


@pytest.mark.parametrize("side", [1201, 3601])
def test_srtm_is_the_same_in_its_zip(tmp_path, side):
    tile, archive = tmp_path / "N59E007.hgt", tmp_path / "download (1).ZIP"
    step = 1 / (side - 1)
    place = (7 - step / 2, step, 0, 60 + step / 2, 0, -step)
    save(tile, np.resize(METRES, (side, side)).astype("i2"), "SRTMHGT", place, 4326)
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zipped:
        zipped.write(tile, f"tiles/{tile.name}")
        zipped.writestr(f"__MACOSX/._{tile.name}", "twin")
    report = check(tile)
    assert report == check(archive)
    assert f"heights: {int(METRES.min())} to {int(METRES.max())} m" in report
    assert re.search(rf"size: {side} by {side} pixels, 564\d\d.* by 11119\d", report)
    crc = struct.pack("<I", zlib.crc32(tile.read_bytes()))
    archive.write_bytes(archive.read_bytes().replace(crc, b"oops"))
    assert "damaged" in check(archive, status=1)


@pytest.mark.parametrize("side, cause", [(30000, "claims more"), (70000, "past the limit")])
def test_a_lying_header_is_refused(make, side, cause):
    png = make("cp 16.png @a.png")
    header = b"IHDR" + struct.pack(">II", side, side) + png.read_bytes()[24:29]
    rest = struct.pack(">I", zlib.crc32(header)) + png.read_bytes()[33:]
    png.write_bytes(png.read_bytes()[:12] + header + rest)
    assert cause in check(png, status=1)

    tiff = make(f"{GDAL} {TILED} -co COMPRESS=ZSTD m.tif @a.tif")
    for tag, old in (256, 97), (257, 65):
        entries = struct.pack("<HHII", tag, 3, 1, old), struct.pack("<HHII", tag, 4, 1, side)
        tiff.write_bytes(tiff.read_bytes().replace(*entries))
    assert re.search(f"{cause}|damaged", check(tiff, status=1))


def test_loading_shows_progress_on_a_terminal_alone(make):
    path = make("cp m.tif @a.tif")
    ours, theirs = pty.openpty()
    check(path, stdout=subprocess.DEVNULL, stderr=theirs)
    assert b"reading pixels [" in os.read(ours, 9999)
    path.write_bytes(b"")
    assert "\r" not in check(path, status=1)


def test_a_map_may_change_its_format_but_not_its_heights(start, make):
    daemon = start(config_for(make("cp 16.png @a.png")))
    daemon.ctl("dig", "0,0,0", "--data", daemon.data)
    daemon.stop()
    start(config_for(make("convert 16.png @a.tif"))).stop()
    with pytest.raises(DidNotStart, match="file"):
        start(config_for(make("cp 8.png @b.png")))


def test_terrainctl_draws_the_map_lit_from_the_top_left(start, tmp_path):
    cone = 400 - 4 * np.hypot(ROWS - 32, COLUMNS - 64)
    save(tmp_path / "a.tif", cone.astype("f4"))
    daemon = start(config_for(tmp_path / "a.tif", "spacing = 10\norigin = 5000 0\n"))
    drawn = json.loads(daemon.ctl("map", tmp_path / "map.png", "--pixels", 96, "--json").stdout)
    assert (drawn["min"], drawn["max"], drawn["pixels"]) == ([5000, 0], [5960, 640], [96, 64])
    assert drawn["heights"] == pytest.approx([cone.min(), 400], abs=6)
    image = gdal.Open(str(tmp_path / "map.png"))
    green = np.frombuffer(image.GetRasterBand(2).ReadRaster(), "u1").reshape(64, 96)
    assert green[27, 59] > 1.3 * green[37, 69]
    assert "--max" in daemon.ctl("map", tmp_path / "map.png", "--min", "0,0", status=2).stderr


def test_marks_may_stand_in_a_path_but_do_not_cut_a_list_short(make, tmp_path):
    path = make("convert 16.png gray:@#2;b.r16")
    config = tmp_path / "a.ini"
    command = [TERRAIND, "--check", "--config", config]
    config.write_text(config_for(f'"{path.name}"; quoted', "size = 97,65\n"))
    assert b"97 by 65" in subprocess.check_output(command)
    config.write_text(config_for("a#b;c.r16; plain", SIZE + "spacing = 30; 20\n"))
    path.rename(tmp_path / "a#b;c.r16")
    assert b"a.ini:6: spacing" in subprocess.run(command, capture_output=True).stderr
    config.write_text(config.read_text().replace("30; 20", "30 # 20"))
    assert b"spacing: 30 30" in subprocess.check_output(command)


RESAVES = {
    "notepad": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "ansi": lambda text: f"; H\xf6he\r{text}".replace("\n", "\r").encode("cp1252"),
    "indented": lambda text: text.replace("\n", "\n\t  ").replace(" = ", "\t:\t").encode(),
    "shouted": lambda text: re.sub(
        r"\w+\.(PNG|LUA)", lambda name: f'".\\{name[0].lower()}"', text.upper()
    ).encode(),
    "pasted": lambda text: re.sub(r" +(?=[=;])|(?<==) ", "\xa0", text).encode(),
    "terse": lambda text: re.sub(r" +; (?=[a-z])", ";", text).encode(),
    "chatty": lambda text: text.replace("\n", f" # {'so on ' * 999}\n").rstrip().encode(),
}


@pytest.mark.parametrize("example", sorted(ROOT.glob("configs/*.ini")), ids=lambda path: path.stem)
def test_an_example_means_the_same_however_it_is_saved(tmp_path, example):
    for path in ROOT.glob("configs/*.*"):
        (tmp_path / path.name).symlink_to(path)
    reports = set()
    for resave in [str.encode, *RESAVES.values()]:
        (tmp_path / "a.ini").write_bytes(resave(example.read_text()))
        report = subprocess.check_output([TERRAIND, "--check", "--config", tmp_path / "a.ini"])
        reports.add(re.sub(rb"[\d.]+ ms", b"", report))
    assert len(reports) == 1
