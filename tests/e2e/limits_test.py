"""Clients that are greedy, slow or wrong cost the others nothing."""

import resource
import socket
import struct

import msgpack
import pytest
from daemon import PLANE, SANITIZE


@pytest.mark.parametrize(
    "data",
    [
        b"SSH-2.0-client\r\n",
        b"\x94\x00\x01\xa5chunk\x91\xdd\x00\x10\x00\x00",
        b"\x94\x00\x01\xa5chunk\x91\xc6\x00\x80\x00\x00",
        b"\x94\x00\x01\xa5chunk" + b"\x91" * 16,
        msgpack.packb([1, 1, None, None]),
        msgpack.packb([0, -1, "hello", []]),
        msgpack.packb([0, 1, 2, []]),
        msgpack.packb([3, "hello", []]),
    ],
)
def test_foreign_or_oversized_bytes_close_that_connection_alone(start, data):
    daemon = start(PLANE)
    bystander, client = daemon.client(), daemon.client()
    client.socket.sendall(client.request("hello") + data)
    assert client.is_closed() and list(client.replies) == [1]
    assert bystander.call("stats")["protocol_errors"] == 1


def test_a_batch_may_be_as_large_as_the_limit_and_no_larger(start):
    client = start(PLANE).client()
    most = client.call("hello")["limits"]["rays"]
    ray = [0.1, 5.1, 0.1, 0.1, -1.1, 0.1, 10.1]
    assert len(client.call("rays", rays=[ray] * most, mode="any")["results"]) == most
    assert client.refusal("rays", rays=[ray] * (most + 1)).code == "too_large"


def test_a_client_that_never_reads_is_not_read_either(start):
    daemon = start("[server]\ncache = 16MiB\n")
    greedy, polite = daemon.client(), daemon.client()
    requests = [greedy.request("chunk", lod=1, x=i % 200, y=-1, z=i // 200) for i in range(52000)]
    greedy.socket.setblocking(False)
    assert greedy.socket.send(b"".join(requests)) > 65536
    for x in range(100):
        assert polite.chunk(3, x, -1, 0)["triangles"]
    stats = polite.call("stats")
    assert stats["primaries_made"] < 2000 and stats["requests"] < 8192 + 2000
    assert stats["cache_bytes"] <= 16 << 20
    assert SANITIZE != "none" or daemon.peak_mib() < 80

    greedy.socket.setblocking(True)
    assert greedy.result(2000)["triangles"], "reading did not resume"
    greedy.socket.close()


def test_clients_may_vanish_with_work_under_way(start):
    daemon = start("")
    for x in range(30):
        client = daemon.client()
        for z in range(20):
            client.send("chunk", lod=1, x=x, y=-1, z=z)
        reset = struct.pack("ii", x % 2, 0)
        client.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, reset)
        client.socket.close()
    client = daemon.client()
    while client.call("stats")["connections_open"] > 1:
        pass
    assert client.call("stats")["jobs_pending"] == 0


def test_connections_stay_below_the_descriptor_limit(start):
    daemon = start(PLANE, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)))
    first = daemon.client()
    others = [daemon.client() for _ in range(first.call("hello")["limits"]["connections"])]
    assert others.pop().is_closed()
    assert others[-1].call("stats")["connections_refused"] == 1


def test_sigterm_sends_the_replies_that_are_owed_and_outwaits_no_one(start):
    daemon = start(PLANE + "[server]\ncache = 1MiB\n")
    reader, stuck = daemon.client(), daemon.client()
    stuck.send("rays", rays=[[0, 0.75, 0, 1, 0, 0, 1e7]] * 10000)
    owed = reader.send("ray", origin=[0, 0.75, 0], direction=[1, 0, 0], t_max=1000)
    reader.call("hello")
    daemon.stop()
    assert reader.result(owed)["hit"] is None and reader.is_closed()


def test_a_warm_ray_overtakes_the_cold_chunks_before_it_and_all_are_answered(start):
    client = start("", "--workers", "1").client()
    client.ground(0, 0)
    asked = [client.request("chunk", lod=0, x=x, y=-1, z=99) for x in range(1500)]
    last = client.last_id
    client.socket.sendall(b"".join(asked) + client.request("cancel", id=last))
    client.ground(0, 0)
    assert len(client.replies) < len(asked) - 300
    while len(client.replies) <= len(asked):
        client.receive()
    assert [error[0] for error, _ in client.replies.values() if error] == ["cancelled"]
