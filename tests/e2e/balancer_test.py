"""The shipped HAProxy file, in front of real daemons."""

import contextlib
import select
import socket
import ssl
import time
from pathlib import Path

import pytest
from daemon import PATIENCE_S, PLANE, Client, eventually, fetch
from fleet import Balancer, Relay, shared


class Member:
    """A daemon that reaches the database through its own relay, which a test can cut."""

    def __init__(self, start, postgres, database, folder, name):
        self.relay = Relay(postgres.port)
        address = postgres.address(database, self.relay.port)
        self.daemon = start(shared(PLANE, address, folder), name=name)
        self.port = self.daemon.port

    def is_healthy(self):
        return fetch(self, "/healthz")[0] == 200

    def hellos(self):
        line = b'terraind_requests_total{method="hello"} '
        return int(fetch(self, "/metrics")[1].split(line)[1].split()[0])


@pytest.fixture
def fleet(start, postgres, tmp_path):
    database = postgres.new_database()
    members = [Member(start, postgres, database, tmp_path, name) for name in "abc"]
    with contextlib.ExitStack() as stack:
        for member in members:
            stack.enter_context(member.relay)
        yield members


def join(balancer, members):
    """A client, and the member that it reached; or no member, if the balancer had none."""
    before = [member.hellos() for member in members]
    client = Client(balancer.port)
    with contextlib.suppress(ConnectionError):
        client.call("hello")
    return client, next((m for m, count in zip(members, before) if m.hellos() > count), None)


def join_each(balancer, members):
    clients = {}

    def has_one_on_each():
        client, member = join(balancer, members)
        if member:
            clients.setdefault(member, client)
        return len(clients) == len(members)

    eventually(has_one_on_each)
    return [clients[member] for member in members]


def test_clients_from_an_outage_leave_a_daemon_that_freezes_or_stays_behind(fleet, tmp_path):
    a, b, c = fleet
    for member in fleet:
        member.relay.hang()
    eventually(lambda: not any(member.is_healthy() for member in fleet))
    with Balancer(tmp_path, fleet) as balancer:
        time.sleep(1.5)  # until HAProxy has checked each once
        on_a, on_b, on_c = join_each(balancer, fleet)

        with a.daemon.frozen():
            assert on_a.is_closed()
            assert on_b.call("hello") and on_c.call("hello")
            assert all(join(balancer, [b, c])[1] for _ in range(3))
        on_a, _, _ = join_each(balancer, fleet)

        # The outage ends for two of them. Then one of those freezes, while the third is behind.
        a.relay.heal()
        b.relay.heal()
        eventually(lambda: a.is_healthy() and b.is_healthy())
        assert on_a.call("hello")
        with a.daemon.frozen():
            assert on_c.is_closed() and on_a.is_closed()
            assert on_b.call("hello")
            assert all(join(balancer, [b, c])[1] is b for _ in range(3))


def test_a_silent_stranger_is_dropped_and_an_idle_player_is_not(start, tmp_path):
    daemon = start(PLANE)  # whose anonymous role lets a silent connection stay
    with Balancer(tmp_path, [daemon] * 3, TERRAIN_GREETING="500ms") as balancer:
        trust = ssl.create_default_context(cafile=balancer.certificate)

        def dial():
            return socket.create_connection(("127.0.0.1", balancer.tls_port), PATIENCE_S)

        player, backend = Client(balancer.tls_port), Client(balancer.port)
        player.socket = trust.wrap_socket(player.socket, server_hostname="localhost")
        player.call("hello")
        before_tls, after_tls = dial(), trust.wrap_socket(dial(), server_hostname="localhost")
        for stranger in (before_tls, after_tls):
            with contextlib.suppress(ConnectionResetError):
                assert stranger.recv(1) == b""
        assert not select.select([backend.socket], [], [], 1)[0]
        assert player.call("hello") and backend.call("hello")

        status = Path(f"/proc/{balancer.process.pid}/status").read_text().splitlines()
        ids = [line.split()[1:] for line in status if line.startswith(("Uid:", "Gid:"))]
        assert len(ids) == 2 and "0" not in ids[0] + ids[1]
