"""proto/lattice.md is true: a decoder that follows it reads the vectors and the daemon's chunks."""

import json
import random
import struct
import zlib

import pytest
from daemon import ROOT, SEED, random_brush
from lattice_mesher import packed_mesh
from lattice_reader import Damaged, decode_chunk, decode_contour, decode_patch

FOLDER = ROOT / "proto/lattice"
VECTORS = json.loads((FOLDER / "vectors.json").read_text())


def summed_bytes(vector, data):
    if vector["kind"] == "chunk":
        return b"".join(packed_mesh(*decode_chunk(data)).values())
    if vector["kind"] == "patch":
        contour = decode_patch(data, decode_contour((FOLDER / vector["old"]).read_bytes()))
    else:
        contour = decode_contour(data)
    crossings = contour.crossings.values()
    parts = (struct.pack("<H2bB", each.step, *each.normal, each.material) for each in crossings)
    return bytes(contour.signs.values()) + b"".join(parts)


@pytest.mark.parametrize("vector", VECTORS, ids=lambda vector: vector["file"])
def test_the_vectors_decode(vector):
    data = (FOLDER / vector["file"]).read_bytes()
    assert zlib.crc32(summed_bytes(vector, data)) == vector["crc32"]
    with pytest.raises(Damaged):
        summed_bytes(vector, data[:-1])


@pytest.mark.parametrize("width", [0, 0.25])
def test_the_daemons_chunks_decode_to_its_packed_meshes(start, width):
    rng = random.Random(f"{SEED} {width}")
    client = start(f"[world]\nsource = noise\ntransition_width = {width}\n").client("edit")
    client.call("edit", brushes=[random_brush(rng) for _ in range(8)])
    ground = client.ground(1, 1)
    for lod, mask in (0, 0), (1, 63), (rng.randrange(2, 7), rng.randrange(1, 63)):
        key = lod, 0, int(ground // (32 << lod)), 0
        packed, chunk = (client.chunk(*key, mask=mask, format=f) for f in ("packed", "lattice"))
        mesh = packed_mesh(*decode_chunk(chunk.pop("data")))
        assert chunk | mesh == packed

    assert client.chunk(0, 0, 100, 0, format="lattice")["data"] == b""
