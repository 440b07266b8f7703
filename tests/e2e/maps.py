"""One terrain, and ways to save it and to ask terraind what it read."""

import re
import subprocess

import numpy as np
from daemon import TERRAIND
from osgeo import gdal, osr

gdal.UseExceptions()

ROWS, COLUMNS = np.mgrid[0:65, 0:97]
METRES = 300 + 250 * np.sin(COLUMNS / 11) * np.cos(ROWS / 7) + ROWS - 2 * COLUMNS
SPAN = "min_height = -200\nmax_height = 700\n"
FRACTIONS = (METRES + 200) / 900


def save(path, values, driver="GTiff", place=None, epsg=None, no_data=None, options=()):
    bands = values.reshape(-1, *values.shape[-2:])
    kind = gdal.GetDataTypeByName(values.dtype.name.replace("uint8", "byte"))
    image = gdal.GetDriverByName("MEM").Create("", *bands.shape[:0:-1], len(bands), kind)
    for number, band in enumerate(bands, 1):
        image.GetRasterBand(number).WriteRaster(0, 0, *band.shape[::-1], band.tobytes())
    if no_data is not None:
        image.GetRasterBand(1).SetNoDataValue(no_data)
    if place:
        image.SetGeoTransform(place)
    if epsg:
        system = osr.SpatialReference()
        system.ImportFromEPSG(epsg)
        image.SetSpatialRef(system)
    gdal.GetDriverByName(driver).CreateCopy(str(path), image, options=list(options))


def as_colours(codes):
    codes = np.rint(codes).astype("u4")
    return np.array([codes >> 16, codes >> 8, codes]).astype("u1")


def config_for(path, keys=""):
    return f"[world]\nsource = heightmap\n[heightmap]\nfile = {path}\n{keys}"


def heights_of(start, path, keys=""):
    client = start(config_for(path, keys + "spacing = 8\n")).client()
    rays = [[8 * x, 2e4, 8 * z, 0, -1, 0, 4e4] for z in range(65) for x in range(97)]
    results = client.call("rays", rays=rays, surface="field")["results"]
    return np.reshape([each["hit"]["position"][1] for each in results], METRES.shape)


def check(path, keys="", status=0, **run):
    config = path.with_name("check.ini")
    config.write_text(config_for(path.name, keys))
    command = [TERRAIND, "--config", config, "--check"]
    done = subprocess.run(command, text=True, **dict(capture_output=not run, **run))
    assert done.returncode == status, done.stderr
    assert not config.with_suffix(".data").exists()
    return done.stderr if status else done.stdout


def ground(path, keys=""):
    """What a world on the map would be stored as: its spacing, and a hash of its heights."""
    return re.findall(r"^\[heightmap\].*", check(path, keys), re.MULTILINE)


def spacing_of(path, keys=""):
    return [float(each) for each in re.search(r"spacing: (.*)", check(path, keys))[1].split()]


def range_of(path, keys=""):
    return [
        float(each) for each in re.search(r"heights: (.*) to (.*) m", check(path, keys)).groups()
    ]
