"""The protocol as proto/ describes it."""

import math
import re
import socket

import msgpack
import pytest
from daemon import PLANE, ROOT, Refused

EXAMPLES = ROOT / "proto/examples"
CHUNK = dict(lod=1, x=0, y=0, z=0)
RAY = dict(origin=[0, 5, 0], direction=[0, -1, 0], t_max=10)
GRAZE = dict(origin=[0, 0.75, 0], direction=[1, 0, 0], t_max=1e7)


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.txt")), ids=lambda path: path.stem)
def test_examples_replay_byte_for_byte(start, path):
    connection = start(EXAMPLES / "world.ini").client("edit").socket
    replies = connection.makefile("rb")
    lines = re.findall(r"^([<>]) (.*)$", path.read_text(), re.M)
    assert lines
    for direction, digits in lines:
        message = bytes.fromhex(digits)
        if direction == ">":
            connection.sendall(message)
        else:
            assert replies.read(len(message)).hex(" ") == message.hex(" ")


def test_hello_describes_the_world(start):
    hello = start("[world]\ncell_size = 2\ntransition_width = 0.5\n").client().call("hello")
    assert (hello["protocol"], hello["revision"], hello["max_lod"]) == (1, 0, 12)
    assert repr((hello["cell_size"], hello["transition_width"])) == "(2.0, 0.5)"
    assert list(hello["materials"]) == ["rock", "dirt", "grass", "sand", "snow"]
    assert [material["id"] for material in hello["materials"].values()] == [0, 1, 2, 3, 4]


def test_the_docs_name_every_limit_and_counter(start):
    client = start(PLANE).client()
    limits, reference = (ROOT / "docs/limits.md").read_text(), (
        ROOT / "proto/README.md"
    ).read_text()
    assert [name for name in client.call("hello")["limits"] if f"`{name}`" not in limits] == []
    assert [name for name in client.call("stats") if f"`{name}`" not in reference] == []


def test_a_wrong_request_names_its_key(start):
    client = start(PLANE).client()
    wrong_chunks = dict(lod=13, x=2**18, y=0.5, z="0", mask=-1, format="obj", etag=5, msak=1)
    wrong_rays = dict(origin=[0, math.inf, 0], direction=[0, -0.0, 0], t_max=math.nan, t_min=11)
    wrong_rays |= dict(mode="all", surface=1, lod=True, tmax=1)
    for method, good, wrong in (("chunk", CHUNK, wrong_chunks), ("ray", RAY, wrong_rays)):
        for key, value in wrong.items():
            refused = client.refusal(method, **good | {key: value})
            assert refused.code == "bad_request" and key in refused.message
        for key in good:
            assert client.refusal(method, **good | {key: None}).message == f"{key} is missing"
    assert "rays[1]" in client.refusal("rays", rays=[[0, 1, 0, 0, 1, 0, 1], [0] * 7]).message
    assert "chunk" in client.refusal("chunks").message
    assert client.chunk(1, -(2**18), 0, 2**18 - 1)["triangles"]


def test_other_languages_encodings_are_accepted(start):
    client = start(PLANE).client()
    for message in (
        [0.0, 5.0, b"chunk", [{b"lod": 1.0, b"x": 0, b"y": 0, b"z": -0.0, b"format": b"packed"}]],
        [0, 5, "chunk", [CHUNK | {"etag": None}]],
        [0, 5, "stats", []],
        [0, 5, "stats", [[]]],
        [0, 5, "stats", {}],
        [0, 5, "stats", [None]],
    ):
        client.socket.sendall(msgpack.packb([2, "news", [1]]) + msgpack.packb(message))
        assert client.result(5)


def test_stray_bytes_in_a_name_come_back_as_text(start):
    client = start(PLANE).client()
    client.socket.sendall(msgpack.packb([0, 1, "chunk", [{b"\xff\n" * 500: 1}]]))
    with pytest.raises(Refused, match=r"xff"):
        client.result(1)


def test_an_etag_holds_across_daemons_and_names_one_mesh(start):
    chunk = start(PLANE).client().chunk(1, 0, 0, 0)
    client = start(PLANE + "[server]\nsimd = off\n", name="other").client()
    again = client.chunk(1, 0, 0, 0, etag=chunk["etag"])
    assert again["unchanged"] and "positions" not in again
    assert "unchanged" not in client.chunk(1, 1, 0, 0, etag=chunk["etag"])
    assert "unchanged" not in client.chunk(1, 0, 0, 0, mask=8, etag=chunk["etag"])


def test_requests_for_one_chunk_share_a_meshing_and_hits_skip_the_workers(start):
    daemon = start("", "--workers", "4")
    clients = [daemon.client() for _ in range(8)]
    for client in clients:
        requests = [client.request("chunk", **CHUNK, mask=i % 2) for i in range(10)]
        client.socket.sendall(b"".join(requests))
    assert len({client.result(i)["etag"] for client in clients for i in range(1, 11)}) == 2
    before = clients[0].call("stats")
    assert (before["primaries_made"], before["secondaries_made"]) == (1, 1)
    clients[0].chunk(1, 0, 0, 0)
    assert clients[0].call("stats")["chunk_hits"] == before["chunk_hits"] + 1


def test_cancel_ends_a_long_request_and_frees_its_worker(start):
    client = start(PLANE + "[server]\ncache = 1MiB\n", "--workers", "1").client()
    long = client.send("rays", rays=[[0, 0.75, 0, 1, 0, 0, 1e7]] * 10000)
    assert client.call("ray", **RAY)["hit"], "a long request holds up a short one"
    assert client.call("cancel", id=long) == {"cancelled": True}
    with pytest.raises(Refused, match="cancelled"):
        client.result(long)
    assert client.call("cancel", id=long) == {"cancelled": False}
    while client.call("stats")["jobs_pending"]:
        pass
    assert not client.replies


def test_a_ray_past_the_work_limit_is_an_error(start):
    client = start(PLANE).client()
    assert client.refusal("ray", **GRAZE).code == "too_large"
    rays = [[0, 0.75, 0, 1, 0, 0, 1e7], [0, 5, 0, 0, -1, 0, 10]]
    failed, answered = client.call("rays", rays=rays, mode="any")["results"]
    assert failed["error"][0] == "too_large" and answered == {"blocked": True}


def test_a_client_that_stops_sending_still_gets_every_reply(start):
    client = start("").client()
    requests = [client.request("chunk", lod=0, x=x, y=-1, z=0) for x in range(600)]
    client.socket.sendall(b"".join(requests))
    client.socket.shutdown(socket.SHUT_WR)
    assert client.is_closed() and len(client.replies) == 600
