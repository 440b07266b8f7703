"""`copy`, `paste`, and the format of proto/prefab.md."""

import itertools
import random
import re
import shlex
import struct
import subprocess
import sys
import zlib

import pytest
from daemon import PLANE, ROOT, SEED, Refused, eventually, random_brush, sphere

EMPTY = "[world]\nsource = empty\n"
NOISE = "[world]\nsource = noise\n[noise]\namplitude = 8\nwavelength = 32\n"


def unpack(data):
    """Returns a prefab's size, and each sample's material or None, by its place."""
    assert data[:8] == b"TERRPFB1"
    plain = zlib.decompress(data[8:])
    *size, material_count, _ = struct.unpack_from("<4Id", plain)
    *names, samples = plain[24:].split(b"\0", material_count)
    count = size[0] * size[1] * size[2]
    assert len(samples) == 3 * count
    places = itertools.product(range(size[1]), range(size[2]), range(size[0]))
    found = zip(places, struct.unpack_from(f"<{count}h", samples), samples[2 * count :])
    return size, {(x, y, z): names[m].decode() if d < 0 else None for (y, z, x), d, m in found}


def pack(size, samples, names=b"rock\0", cell_size=1):
    head = struct.pack("<4Id", *size, names.count(0), cell_size)
    return b"TERRPFB1" + zlib.compress(head + names + samples, 1)


def paste(data, at=(0, 0, 0), **more):
    return dict(brushes=[dict(op="paste", data=data, at=list(at), **more)])


@pytest.mark.usefixtures("store")
def test_a_copy_has_each_samples_material_even_from_a_cold_cache(start):
    rng, daemon = random.Random(f"copy{SEED}"), start(NOISE)
    daemon.client("edit").call("edit", brushes=[random_brush(rng) for _ in range(20)])
    daemon.stop()
    editor, low = start(NOISE).client("edit"), (-11, -13, -9)
    size, samples = unpack(editor.call("copy", min=low, max=[10, 12, 9])["data"])
    assert size == [21, 25, 18] and editor.call("stats")["bricks_read"] > 0
    points = [[a + b for a, b in zip(low, place)] for place in samples]
    assert list(samples.values()) == editor.call("sample", points=points)["materials"]
    assert len(set(samples.values())) > 2


def test_a_copy_reads_a_past_revision(start):
    editor, box = start(PLANE).client("edit"), dict(min=[-4, -4, -4], max=[4, 4, 4])
    before = editor.call("copy", **box)
    editor.call("edit", brushes=[sphere("subtract", (0, 0, 0), 3)])
    assert editor.call("copy", **box, at_revision=0) == before
    assert editor.call("copy", **box)["data"] != before["data"]


def test_a_box_is_half_open_whatever_the_cell_size(start):
    editor = start(EMPTY + "cell_size = 0.1\n").client("edit")
    for low in range(-30, 30):
        box = dict(min=[low / 10, low / 10 + 0.05, 0], max=[(low + 3) / 10, low / 10 + 0.25, 0.01])
        assert unpack(editor.call("copy", **box)["data"])[0] == [3, 2, 1]
    voxel = pack((1, 1, 1), struct.pack("<hB", -2032, 0), cell_size=0.1)
    (single,) = struct.unpack("f", struct.pack("f", 1234.7))
    editor.call("edit", **paste(voxel, (0.3, -0.7, single)))
    assert editor.call("sample", points=[[0.3, -0.7, 1234.7]])["materials"] == ["rock"]


def test_a_wrong_box_is_refused(start):
    reader = start(PLANE).client("read")
    for high, code in (
        ([0, 1, 1], "bad_request"),
        ([-5, 1, 1], "bad_request"),
        ([1e300, 1, 1], "bad_request"),
        ([513, 1, 1], "too_large"),
        ([512, 512, 17], "too_large"),
    ):
        assert reader.refusal("copy", min=[0, 0, 0], max=high).code == code


def test_the_largest_box_is_copied_and_its_memory_is_charged(start):
    daemon = start(PLANE)
    reader, editor = daemon.client("read"), daemon.client("edit")
    copying = reader.send("copy", min=[0, -8, 0], max=[512, 8, 512], min_revision=1)
    eventually(lambda: editor.call("stats")["client_reserved_bytes"] > 9 << 22)
    editor.call("edit", brushes=[sphere("subtract", (0, 0, 0), 3)])
    data = reader.result(copying)["data"]
    assert editor.call("stats")["work_bytes"] == 0
    assert struct.unpack_from("<3I", zlib.decompress(data[8:])) == (512, 16, 512)


def test_turns_are_counter_clockwise_from_above(start):
    editor = start(EMPTY).client("edit")
    rod = pack((2, 1, 1), struct.pack("<2h2B", -2032, -2032, 0, 1), b"rock\0snow\0")
    # Seen from above, +x turns to -z. The snow starts at the +x end.
    for turns, snow in ((0, [1, 0, 0]), (1, [0, 0, 0]), (-2, [0, 0, 0]), (7, [0, 0, 1])):
        editor.call("edit", **paste(rod, (0, 10 * turns, 0), turns=turns))
        snow[1] = 10 * turns
        assert editor.call("sample", points=[snow])["materials"] == ["snow"]


def test_each_paste_of_an_edit_has_its_own_data(start):
    editor, names = start(EMPTY).client("edit"), ["sand", "snow", "sand", "dirt"]
    voxels = [pack((1, 1, 1), struct.pack("<hB", -2032, 0), f"{n}\0".encode()) for n in names]
    brushes = [dict(op="paste", data=data, at=[9 * i, 0, 0]) for i, data in enumerate(voxels)]
    editor.call("edit", brushes=brushes)
    assert editor.call("sample", points=[b["at"] for b in brushes])["materials"] == names
    assert [b["data"] for b in editor.call("log")["entries"][0]["brushes"]] == voxels


def test_a_prefab_that_does_not_suit_the_world_says_why(start):
    editor, solid = start(EMPTY).client("edit"), struct.pack("<hB", -1, 0)
    for data, cause in (
        (pack((1, 1, 1), solid, cell_size=0.5), "cells of 0.5 m"),
        (pack((1, 1, 1), solid, b"gold\0"), "gold"),
        (pack((1, 1, 1), solid, b""), "does not list its material"),
        (pack((0, 1, 1), b""), "at least one cell"),
        (pack((513, 1, 1), solid * 513), "512 cells"),
        (pack((1, 1, 1), solid + b"\0"), "damaged"),
        (pack((1, 1, 1), solid) + b"\0", "damaged"),
    ):
        refused = editor.refusal("edit", **paste(data))
        assert (refused.code, cause in refused.message) == ("bad_request", True), refused.message


def test_damaged_data_is_refused_or_is_the_same_prefab(start):
    editor, box = start(PLANE).client("edit"), dict(min=[-2, -4, -2], max=[2, 2, 2])
    editor.call("edit", brushes=[sphere("subtract", (0, 0, 0), 1.7)])
    data = editor.call("copy", **box)["data"]

    def pasted(damaged, x):
        """Returns a copy of what the data put in the air, or None if it was refused."""
        try:
            editor.call("edit", **paste(damaged, (x, 100, 0)))
        except Refused as refused:
            assert refused.code == "bad_request", refused.message
            return None
        return editor.call("copy", min=[x, 100, 0], max=[x + 4, 106, 4])["data"]

    whole = pasted(data, 0)
    assert "dirt" in unpack(whole)[1].values()
    for size in range(len(data)):
        assert pasted(data[:size], 0) is None
    for bit in range(8 * len(data)):
        flipped = bytearray(data)
        flipped[bit // 8] ^= 1 << bit % 8
        assert pasted(bytes(flipped), 16 * (bit + 1)) in (None, whole)


def test_the_formats_example_makes_a_ball(start, tmp_path):
    page, daemon = (ROOT / "proto/prefab.md").read_text(), start(PLANE)
    program, command = re.findall(r"```\w+\n(.*?)```", page, re.DOTALL)
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    daemon.ctl(*shlex.split(command)[1:], "--data", daemon.data, cwd=tmp_path)
    client = daemon.client()
    assert client.ground(8, 8) == pytest.approx(23, abs=0.01)
    assert client.call("sample", points=[[8, 18, 8]])["materials"] == ["sand"]
