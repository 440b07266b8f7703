"""What the built programs import and export."""

import re
import subprocess
from pathlib import Path

from daemon import ROOT, TERRAINCTL

LIBTERRAIN = Path(TERRAINCTL).with_name("libterrain.so")
TOOLCHAIN = re.compile(r"ld-.*|lib(c|m|dl|rt|pthread|atomic|resolv|gcc_s|[a-z]+san)")


def output(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def needed_libraries(path):
    names = re.findall(r"\(NEEDED\).*\[(.+?)\.so", output("readelf", "--dynamic", path))
    return {name.replace("-", "") for name in names if not TOOLCHAIN.fullmatch(name)}


def test_terrainctl_links_no_database_or_heightmap_reader():
    assert needed_libraries(TERRAINCTL) == {
        "libcjson",
        "libcrypto",
        "libmsgpackc",
        "libpng16",  # `terrainctl map` writes a PNG file
        "libssl",
        "libunistring",
        "libxxhash",
    }


def test_libterrain_links_only_msgpack_and_openssl():
    assert needed_libraries(LIBTERRAIN) == {"libmsgpackc", "libssl", "libcrypto"}


def test_every_call_that_libterrain_exports_has_a_test():
    symbols = output("nm", "--dynamic", "--defined-only", LIBTERRAIN)
    exported = set(re.findall(r"\bterrain_\w+", symbols))
    sources = "".join(path.read_text() for path in (ROOT / "tests/client").glob("*_test.c"))
    code = re.sub(r"/\*.*?\*/", "", sources, flags=re.DOTALL)
    assert "terrain_connect" in exported
    assert exported - set(re.findall(r"\b(terrain_\w+)\(", code)) == set()
