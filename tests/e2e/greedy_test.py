"""Greedy clients: the daemon stays within its memory, and everyone else is still served."""

import contextlib
import random
import select
import time

import pytest
from daemon import SANITIZE, SEED, Client, Refused, eventually, fetch, sphere
from fleet import Balancer
from players import log_in, sign
from views import Viewer

CACHE_MIB, CLIENT_MIB, HISTORY_MIB, WORKERS = 16, 256, 16, 2
SMALL = f"""[server]
anonymous = view
cache = {CACHE_MIB}MiB
client_memory = {CLIENT_MIB}MiB
history_memory = {HISTORY_MIB}MiB
workers = {WORKERS}
"""
BOUND_MIB = CACHE_MIB * 1.1 + CLIENT_MIB + HISTORY_MIB + 40 + 8 * WORKERS
ETAGS = [f"{i + 1:016x}" for i in range(65536)]
SKY = dict(position=[0, 1e5, 0], radius=600, near=600)

LEAST_HELD = 20 << 20  # beside which the daemon's own needs are small

needs_jemalloc = pytest.mark.skipif(SANITIZE != "none", reason="a sanitizer has its own allocator")


class Ordinary:
    """A player who walks, and a backend that digs under them."""

    def __init__(self, daemon, connect=None):
        self.daemon, self.x = daemon, 0
        self.backend, player = ((connect or daemon.client)() for _ in range(2))
        self.backend.call("hello", token=daemon.token("edit"))
        player.call("hello", token=sign(daemon, "ordinary"))
        self.viewer = Viewer(player, radius=100, near=16)
        self.are_served()

    def are_served(self):
        self.x += 8
        height = self.backend.ground(self.x, 0)
        dig = sphere("subtract", (self.x, height, 0), 2)
        revision = self.backend.call("edit", brushes=[dig])["revision"]
        self.viewer.move(self.x, height, 0)
        self.viewer.settle(revision)
        assert fetch(self.daemon, "/healthz")[0] == 200
        assert SANITIZE != "none" or self.daemon.peak_mib() < BOUND_MIB


def ask_for_views(client, view_of, count=256):
    """Returns whether all were admitted."""
    try:
        for id in [client.send("view", id=id, **view_of(id)) for id in range(count)]:
            client.result(id)
    except (Refused, ConnectionError):
        return False
    return True


def assert_charged_truly(stats, at_rest):
    def outside_cache(stats):
        return stats["allocated_bytes"] - stats["cache_bytes"]

    charged = stats["client_bytes"] - at_rest["client_bytes"]
    allocated = outside_cache(stats) - outside_cache(at_rest)
    print(f"charged {charged >> 20} MiB; allocated {allocated >> 20} MiB")
    assert charged > LEAST_HELD and abs(charged - allocated) < allocated / 10


def stats_when_idle(backend):
    eventually(lambda: backend.call("stats")["jobs_pending"] == 0)
    return backend.call("stats")


FLOODS = {
    "large": (202, 1, lambda k, id: SKY),
    "large on few": (4, 256, lambda k, id: SKY),
    "slow": (
        2,
        256,
        lambda k, id: dict(position=[5e3 * id, 0, 5e3 * k], radius=32, max_rate=1, have=ETAGS[:8]),
    ),
    "ended": (
        1,
        40,
        lambda k, id: dict(position=[0, 0, 0], radius=0, min_revision=10**12, have=ETAGS),
    ),
    "tiny": (60, 256, lambda k, id: dict(position=[0, 131072, 0], radius=1, near=0)),
}


@pytest.mark.parametrize("name", FLOODS)
def test_a_flood_of_views_stops_nobody(start, name):
    daemon = start(SMALL)
    ordinary = Ordinary(daemon)
    connections, count, view_of = FLOODS[name]
    greedy = [daemon.client() for _ in range(connections)]
    admitted = [ask_for_views(c, lambda id: view_of(k, id), count) for k, c in enumerate(greedy)]
    ordinary.are_served()
    assert log_in(daemon, "newcomer").call("view", position=[0, 0, 0], radius=200)
    stats = ordinary.backend.call("stats")
    if name in ("slow", "ended"):
        assert all(admitted) and stats["client_bytes"] < 24 << 20
    else:
        assert stats["memory_refusals"] + stats["memory_disconnects"] > 0


def test_a_player_who_is_served_can_move_and_shrink_when_memory_is_short(start):
    daemon = start(SMALL)
    player = log_in(daemon, "hog", max_views=1000, max_near=999)
    assert not ask_for_views(player, lambda id: SKY)
    assert not ask_for_views(log_in(daemon, "hog", max_views=1000, max_near=999), lambda id: SKY, 1)
    # Small views take up what is left, which may be nearly enough for another large one.
    filler = log_in(daemon, "hog", max_views=1000, max_near=999)
    assert not ask_for_views(filler, lambda id: SKY | dict(radius=200), 32)
    player.call("view", **SKY | dict(position=[5000, 1e5, 0]))
    assert player.refusal("view", **SKY | dict(radius=620, near=620)).code == "busy"
    player.call("view", **SKY | dict(near=100))


def test_behind_the_balancer_greedy_clients_disconnect_nobody_else(start, tmp_path):
    daemon = start(SMALL)
    with Balancer(tmp_path, [daemon] * 3) as balancer:
        ordinary = Ordinary(daemon, lambda: Client(balancer.port))
        others = [Client(balancer.port) for _ in range(30)]
        assert all(ask_for_views(c, lambda id: SKY | dict(radius=99), 1) for c in others)
        greedy = [Client(balancer.port) for _ in range(60)]
        assert not all([ask_for_views(client, lambda id: SKY, 8) for client in greedy])
        time.sleep(4.5)  # HAProxy gives a daemon up after four checks, a second apart
        ordinary.are_served()
        assert all(client.call("hello") for client in others)


def test_editors_take_turns(start):
    daemon = start(SMALL)
    busy, other = daemon.client("edit"), daemon.client("edit")
    digs = [busy.send("edit", brushes=[sphere("subtract", (300 * i, 0, 0), 70)]) for i in range(12)]
    first = busy.result(digs[0])["revision"]
    small = other.call("edit", brushes=[sphere("subtract", (9e5, 0, 0), 3)])["revision"]
    revisions = [busy.result(dig)["revision"] for dig in digs[1:]]
    assert small - first <= 4 and revisions == sorted(revisions)


def test_a_player_with_many_connections_gets_one_share_of_the_workers(start):
    daemon = start(SMALL, "--workers", "1")
    hog, player = [log_in(daemon, "hog") for _ in range(20)], log_in(daemon, "ann")
    backend = daemon.client("read")

    def ask(client, z, count):
        chunks = [dict(lod=3, x=x, y=-1, z=z, format="meshopt", etag="") for x in range(count)]
        client.socket.sendall(b"".join(client.request("chunk", **chunk) for chunk in chunks))

    for z, client in enumerate(hog):
        ask(client, z, 120)
    eventually(lambda: backend.call("stats")["requests"] > 2400)
    before = backend.call("stats")["primaries_made"]
    ask(player, -1, 100)
    stats = player.send("hello")
    while len(player.replies) <= 100:
        player.receive()
    assert stats in player.replies and backend.call("stats")["primaries_made"] - before < 1000


def test_a_scan_of_the_sky_leaves_hot_meshes_cached(start):
    client = start(SMALL.replace("cache = 16", "cache = 4")).client("read")

    def fetch_all(keys):
        asked = [client.request("chunk", lod=0, x=x, y=y, z=z) for x, y, z in keys]
        client.socket.sendall(b"".join(asked))
        while len(client.replies) < len(asked):
            client.receive()
        client.replies.clear()
        return client.call("stats")

    hot = [(x, y, 0) for x in range(8) for y in (-1, 0)]
    fetch_all(hot), fetch_all(hot)
    for z in range(30):
        scanned = fetch_all([(x, 5000, z) for x in range(2000)])
    assert fetch_all(hot)["chunk_misses"] == scanned["chunk_misses"]


def random_request(rng, client):
    def far():
        return rng.choice([0, 5000, 1e5, 131072]) * rng.choice([1, rng.uniform(-1, 1)])

    def some(most):
        return int(most ** rng.random())

    later = rng.choice([{}, {}, {}, dict(min_revision=10**9)])
    beads = [sphere("add", (x, 900, 0), 0.25) for x in range(some(1024))]
    view = dict(position=[far(), far(), far()], radius=some(1e5) - 1, near=some(600) - 1)
    view |= rng.choice([{}, dict(max_rate=some(1e7))]) | rng.choice(
        [{}, dict(have=ETAGS[: some(65536)])]
    )
    ray = [0, 900, 0, 1, 0, 0, 2000]
    method, args, copies = rng.choice(
        [
            ("view", view | later | dict(format=rng.choice(["packed", "agk"])), some(256)),
            ("view", view | later, some(256)),
            ("chunk", later | dict(lod=0, x=some(99), y=-1, z=0, format="agk"), some(4000)),
            ("rays", later | dict(rays=[ray] * some(65536), shapes=beads, mode="spans"), some(256)),
            ("sample", later | dict(points=[[0, 9, 0]] * some(131072)), some(256)),
            ("watch", dict(min=[-1e4] * 3, max=[1e4] * 3, since=rng.choice([0, 99])), some(1024)),
        ]
    )
    requests = []
    while len(requests) < copies and sum(map(len, requests)) < 2 << 20:
        id = dict(id=len(requests)) if method in ("view", "watch") else {}
        requests.append(client.request(method, **args, **id))
    return b"".join(requests)


class Greedy:
    """Sends what the socket takes, and reads as much as it pleases."""

    def __init__(self, daemon, rng):
        self.client, self.rng, self.unsent = daemon.client(), rng, b""
        self.read_bytes = rng.choice([0, 0, 1000, 1 << 20])
        claims = dict(role=rng.choice(["view", "read"]), max_views=999, max_near=999)
        claims["max_rate"] = rng.choice([None, None, 5000])
        tokens = [
            daemon.token("view"),
            daemon.token("read"),
            sign(daemon, rng.choice("ab"), **claims),
        ]
        if rng.random() < 0.8:
            self.client.send("hello", token=rng.choice(tokens))
        self.client.socket.setblocking(False)

    def act(self):
        """Returns whether it is still connected."""
        socket = self.client.socket
        self.unsent = self.unsent or random_request(self.rng, self.client)
        try:
            with contextlib.suppress(BlockingIOError):
                self.unsent = self.unsent[socket.send(self.unsent) :]
            if self.read_bytes and select.select([socket], [], [], 0)[0]:
                return bool(socket.recv(self.read_bytes))
        except ConnectionError:
            return False
        return True


def test_random_greedy_clients_stay_within_the_bound_and_stop_nobody(start):
    rng = random.Random(f"greedy{SEED}")
    daemon = start(SMALL)
    ordinary = Ordinary(daemon)
    crowd = []
    for _ in range(6):
        crowd += [Greedy(daemon, rng) for _ in range(12)]
        crowd = [each for each in crowd if each.act() and rng.random() < 0.95]
        ordinary.are_served()
        assert ordinary.backend.call("stats")["client_bytes"] <= CLIENT_MIB << 20
    print(f"peak: {daemon.peak_mib():.0f} MiB of {BOUND_MIB:.0f}")
    for each in crowd:
        each.client.socket.close()


WAITING = dict(min_revision=10**9)
ORIGIN = dict(position=[0, 0, 0])

# How many connections each send how many requests.
HOLDINGS = {
    "tiny views": (8, 256, "view", dict(position=[0, 131072, 0], radius=1, near=0)),
    "large views": (60, 1, "view", dict(ORIGIN, radius=9e3, near=200, max_rate=1, have=ETAGS[:8])),
    "etags": (1, 200, "view", dict(ORIGIN, radius=1, have=ETAGS[:20000], **WAITING)),
    "requests": (16, 30, "sample", dict(points=[[0, 9, 0]] * 4000, **WAITING)),
    "replies": (60, 256, "chunk", dict(lod=0, x=0, y=-1, z=0, format="agk")),
}


@needs_jemalloc
@pytest.mark.parametrize("name", HOLDINGS)
def test_what_is_charged_is_what_the_allocator_reports(start, name):
    daemon = start(SMALL.replace("256MiB", "2GiB"))
    backend = daemon.client("edit")
    backend.chunk(0, 0, -1, 0)
    at_rest = stats_when_idle(backend)
    connections, count, method, args = HOLDINGS[name]
    clients = [daemon.client("read") for _ in range(connections)]
    for client in clients:
        ids = [dict(id=id) if method == "view" else {} for id in range(count)]
        client.socket.sendall(b"".join(client.request(method, **args, **id) for id in ids))
    eventually(lambda: backend.call("stats")["client_bytes"] > at_rest["client_bytes"] + LEAST_HELD)
    assert_charged_truly(stats_when_idle(backend), at_rest)
    for client in clients:
        client.socket.close()
