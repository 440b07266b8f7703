"""Time and peak memory to load large heightmaps, beside gdal_translate reading the same files."""

import subprocess
from pathlib import Path

import numpy as np

SIDES = [4097, 16385]
FLOATS = "-ot Float32 -scale 0 65535 0 3000 -co TILED=YES -co PREDICTOR=3 -co BIGTIFF=YES"
FORMATS = {
    "map.r16": None,
    "map.png": "-co ZLEVEL=1",
    "deflate.tif": f"{FLOATS} -co COMPRESS=DEFLATE -co ZLEVEL=1",
    "voids.tif": f"{FLOATS} -co COMPRESS=ZSTD -co ZSTD_LEVEL=1 -a_nodata 0",
}


def write_hills(path: Path, side: int) -> None:
    """Writes a RAW map, with a header for GDAL. The lowest valleys are cut off at 0."""
    rng = np.random.default_rng(1)
    x = np.arange(side)
    with path.open("wb") as file:
        for z in range(side):
            row = 26000 + 30000 * np.sin(x / 700) * np.cos(z / 900) + 900 * np.sin((x + z) / 31)
            file.write(np.clip(row + rng.integers(0, 16, side), 0, 65535).astype("<u2").tobytes())
    header = f"ENVI\nsamples = {side}\nlines = {side}\nbands = 1\ndata type = 12\nbyte order = 0\n"
    path.with_suffix(".hdr").write_text(header)


def measure(command: list[str | Path]) -> tuple[float, int]:
    """Runs a command, and returns its seconds and its peak memory in bytes."""
    done = subprocess.run(["time", "-f", "%e %M", *command], capture_output=True, check=True)
    seconds, kib = done.stderr.split()[-2:]
    return float(seconds), int(kib) * 1024


def run(build: Path, scratch: Path) -> None:
    print("| Side | File | Seconds | GDAL's | Ratio | Peak bytes a pixel | GDAL's |")
    print("|---|---|---|---|---|---|---|")
    raw, config = scratch / "map.r16", scratch / "world.ini"
    for side in SIDES:
        write_hills(raw, side)
        for name, options in FORMATS.items():
            file = scratch / name
            if options:
                subprocess.run(["gdal_translate", "-q", *options.split(), raw, file], check=True)
            config.write_text(f"[world]\nsource = heightmap\n[heightmap]\nfile = {name}\n")
            ours, our_peak = measure([build / "terraind", "--check", "--config", config])
            peer, peer_peak = measure(["gdal_translate", "-of", "MEM", "-ot", "Float32", file, ""])
            print(f"| {side} | `{name}` | {ours:.2f} | {peer:.2f} | {ours / peer:.2f} ", end="")
            print(f"| {our_peak / side**2:.2f} | {peer_peak / side**2:.2f} |", flush=True)
