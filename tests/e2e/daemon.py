"""Real daemons on loopback, and a client made of nothing but msgpack."""

import collections
import contextlib
import http.client
import itertools
import os
import re
import signal
import socket
import sqlite3
import subprocess
import time
from pathlib import Path

import msgpack

ROOT = Path(__file__).resolve().parents[2]
TERRAIND = os.environ.get("TERRAIND", ROOT / "build/terraind")
TERRAINCTL = os.environ.get("TERRAINCTL", ROOT / "build/terrainctl")
SANITIZE = os.environ.get("SANITIZE", "none")
SEED = os.environ.get("TEST_SEED", "")
PATIENCE_S = 60
# Meson has malloc fill every buffer, so a larger one would slow each read.
READ_SIZE = 1 << 15
PLANE = "[world]\nsource = plane\n[plane]\nheight = 0.5\n"


def sphere(op, center, radius, **more):
    return dict(op=op, kind="sphere", center=list(center), radius=radius, **more)


def random_brush(rng, spread=12):
    op = rng.choice(["add", "add", "subtract", "subtract", "paint", "smooth", "flatten"])
    center = [rng.uniform(-spread, spread) for _ in range(3)]
    return sphere(op, center, rng.uniform(1, 6), material=rng.choice(["sand", "snow"]))


def eventually(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.01)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def cpu_seconds(pid):
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


def fetch(daemon, path, method="GET", **headers):
    connection = http.client.HTTPConnection("127.0.0.1", daemon.port, timeout=PATIENCE_S)
    connection.request(method, path, headers=headers)
    response = connection.getresponse()
    return response.status, response.read()


class Refused(Exception):
    def __init__(self, code, message):
        super().__init__(code, message)
        self.code, self.message = code, message


class Client:
    def __init__(self, port, host="127.0.0.1"):
        self.socket = socket.create_connection((host, port), PATIENCE_S)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.unpacker = msgpack.Unpacker(read_size=READ_SIZE)
        self.replies = {}
        self.notifications = collections.deque()
        self.last_id = 0

    def request(self, method, **args):
        self.last_id += 1
        return msgpack.packb([0, self.last_id, method, [args]])

    def send(self, method, **args):
        self.socket.sendall(self.request(method, **args))
        return self.last_id

    def receive(self):
        data = self.socket.recv(READ_SIZE)
        if not data:
            raise ConnectionError("closed")
        self.unpacker.feed(data)
        for message in self.unpacker:
            if message[0] == 1:
                assert message[1] not in self.replies, "answered twice"
                self.replies[message[1]] = message[2:]
            else:
                self.notifications.append((message[1], message[2][0]))

    def result(self, request_id):
        while request_id not in self.replies:
            self.receive()
        error, result = self.replies.pop(request_id)
        if error:
            raise Refused(*error)
        return result

    def call(self, method, **args):
        return self.result(self.send(method, **args))

    def refusal(self, method, **args):
        try:
            result = self.call(method, **args)
        except Refused as refused:
            return refused
        raise AssertionError(f"accepted: {result}")

    def notification(self):
        while not self.notifications:
            self.receive()
        return self.notifications.popleft()[1]

    def ground(self, x, z, **args):
        ray = dict(origin=[x, 1000, z], direction=[0, -1, 0], t_max=2000)
        return self.call("ray", **ray, **args)["hit"]["position"][1]

    def etags(self, levels=4, **args):
        """Returns the etags of the chunks that meet at the origin, with and without masks."""
        keys = itertools.product(range(levels), (-1, 0), (-1, 0), (-1, 0), (0, 63))
        asked = [
            self.send("chunk", lod=lod, x=x, y=y, z=z, mask=mask if lod else 0, **args)
            for lod, x, y, z, mask in keys
        ]
        return [self.result(each)["etag"] for each in asked]

    def chunk(self, lod, x, y, z, **args):
        return self.call("chunk", lod=lod, x=x, y=y, z=z, **args)

    def is_closed(self):
        """Waits for the daemon to close the connection."""
        try:
            while True:
                self.receive()
        except ConnectionError:
            return True


class DidNotStart(Exception):
    pass


class Daemon:
    def __init__(self, folder, config, *flags, program=TERRAIND, **popen):
        """`config` is the file's text, or its Path."""
        folder.mkdir(exist_ok=True)
        self.config = config if isinstance(config, Path) else folder / "world.ini"
        if self.config != config:
            self.config.write_text(config)
        self.data, self.log = folder / "world.data", folder / "log"
        command = [program, "--config", self.config, "--data", self.data]
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [*command, "--listen", "127.0.0.1:0", *flags],
                stdout=subprocess.PIPE,
                stderr=log,
                **popen,
            )
        with self.process.stdout as output:
            line = output.readline().decode()
        if not line.startswith("listening on "):
            assert self.process.wait() == 1, self.log.read_text()
            raise DidNotStart(self.log.read_text().splitlines()[-1])
        self.port = int(line.rsplit(":", 1)[1])

    def secret(self, key, default):
        named = re.search(f"^{key} = (.*)", self.config.read_text(), re.MULTILINE)
        return (self.config.parent / named[1] if named else self.data / default).read_text().strip()

    def token(self, role):
        return self.secret(f"{role}_token_file", f"{role}.token")

    def signing_key(self):
        return self.secret("signing_key_file", "signing.key").encode()

    def client(self, role=None):
        client = Client(self.port)
        if role:
            client.call("hello", token=self.token(role))
        return client

    def ctl_command(self, *args):
        return [TERRAINCTL, *map(str, args), "--server", f"127.0.0.1:{self.port}"]

    def ctl(self, *args, status=0, **run):
        done = subprocess.run(self.ctl_command(*args), capture_output=True, text=True, **run)
        assert done.returncode == status, done.stderr
        return done

    def run_terraind(self, *flags):
        """Runs another terraind with this one's config and folder."""
        command = [TERRAIND, "--config", self.config, "--data", self.data, *flags]
        return subprocess.run(command, capture_output=True, text=True)

    def tamper(self, statement, file="world.sqlite"):
        with contextlib.closing(sqlite3.connect(self.data / file)) as store, store:
            return store.execute(statement).fetchall()

    def peak_mib(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) / 1024

    def cpu_seconds(self):
        return cpu_seconds(self.process.pid)

    @contextlib.contextmanager
    def frozen(self):
        self.process.send_signal(signal.SIGSTOP)
        try:
            # The other threads run on until one of them has taken the signal.
            assert os.WIFSTOPPED(os.waitpid(self.process.pid, os.WUNTRACED)[1])
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.stop()

    def stop(self):
        self.process.terminate()
        assert self.process.wait(PATIENCE_S) == 0, self.log.read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()
