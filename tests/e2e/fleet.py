"""Real PostgreSQL, PgBouncer and HAProxy on loopback, and a relay that makes a network fail."""

import contextlib
import grp
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
import time
from pathlib import Path

import psycopg2
from daemon import PATIENCE_S, READ_SIZE, ROOT, eventually, free_port
from tools import tool

PASSWORD = "s3cret;#word"


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Postgres:
    """A server in a temporary folder of its own, since PostgreSQL will not run as root."""

    def __init__(self, *settings, parent=None, port=None):
        self.folder = Path(tempfile.mkdtemp(prefix="terraind-postgres-", dir=parent))
        self.data, self.port, self.databases = self.folder / "data", port or free_port(), 0
        self.settings = [f"port={self.port}", "listen_addresses=127.0.0.1", *settings]
        self.settings.append("unix_socket_directories=")
        self.user = "nobody" if os.geteuid() == 0 else None
        (self.folder / "password").write_text(PASSWORD)
        if self.user:
            shutil.chown(self.folder, self.user)
        self.make_data()
        self.start()

    def make_data(self):
        init = "--no-sync --locale=C --username=terrain --auth=scram-sha-256 --pwfile=password data"
        assert self.spawn("initdb", *init.split()).wait() == 0

    def spawn(self, name, *args):
        with (self.folder / "log").open("ab") as log:
            command = [tool(name), *args]
            return subprocess.Popen(
                command, cwd=self.folder, user=self.user, stdout=log, stderr=log
            )

    def address(self, database="postgres", port=None):
        place = f"host=127.0.0.1 port={port or self.port} dbname={database}"
        return f"{place} user=terrain password={PASSWORD}"

    def sql(self, statement, database="postgres", values=None):
        with contextlib.closing(psycopg2.connect(self.address(database))) as connection:
            connection.autocommit = True
            cursor = connection.cursor()
            cursor.execute(statement, values)
            return cursor.fetchall() if cursor.description else None

    def is_ready(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with contextlib.suppress(psycopg2.OperationalError):
            return self.sql("SELECT 1")

    def start(self):
        self.process = self.spawn("postgres", "-D", "data", *(f"--{s}" for s in self.settings))
        eventually(self.is_ready)

    def crash(self):
        """Every process quits at once with no checkpoint, so the next start must recover."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait(PATIENCE_S)

    def new_database(self):
        self.databases += 1
        self.sql(f"CREATE DATABASE game{self.databases}")
        return f"game{self.databases}"

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.crash()
        shutil.rmtree(self.folder)


class Standby(Postgres):
    """A streaming copy of a server, through a relay that can stall it."""

    def __init__(self, primary, *settings, port=None):
        self.relay = Relay(primary.port)
        self.source = primary.address(port=self.relay.port)
        super().__init__(*settings, port=port)
        eventually(lambda: ("sync",) in primary.sql("SELECT sync_state FROM pg_stat_replication"))

    def make_data(self):
        copy = "--pgdata=data --checkpoint=fast --no-sync --no-manifest --write-recovery-conf"
        assert self.spawn("pg_basebackup", *copy.split(), "--dbname", self.source).wait() == 0

    def promote(self):
        self.sql("SELECT pg_promote(wait => false)")
        eventually(lambda: self.sql("SELECT pg_is_in_recovery()") == [(False,)])

    def __exit__(self, *failure):
        super().__exit__(*failure)
        self.relay.__exit__(*failure)


class Pooler:
    """PgBouncer in session mode, which gives the server process that was freed last."""

    def __init__(self, server):
        self.port = free_port()
        (server.folder / "users").write_text(f'"terrain" "{PASSWORD}"\n')
        (server.folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={server.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\n"
            "pool_mode = session\nauth_type = scram-sha-256\nauth_file = users\n"
        )
        self.process = server.spawn("pgbouncer", "pgbouncer.ini")
        eventually(lambda: self.process.poll() is not None or is_listening(self.port))
        assert self.process.poll() is None, (server.folder / "log").read_text()

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.process.kill()
        self.process.wait()


def shared(config, address, tokens, world="default"):
    """Returns the config with its world in PostgreSQL, and its secrets in `tokens`."""
    if "[server]\n" not in config:
        config += "[server]\n"
    secrets = f"edit_token_file = {tokens}/edit.token\nsigning_key_file = {tokens}/signing.key\n"
    config = config.replace("[server]\n", f"[server]\n{secrets}")
    return f"{config}[store]\npostgres = {address}\nworld = {world}\n"


class Relay:
    """Passes bytes to a port. It can delay them, or hold them as a dead network does."""

    def __init__(self, target):
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port, self.target, self.delay = self.listener.getsockname()[1], target, 0
        self.outward, self.back = threading.Event(), threading.Event()
        self.sockets, self.stranded = [], set()
        self.heal()
        threading.Thread(target=self.accept, daemon=True).start()

    def heal(self):
        self.outward.set()
        self.back.set()

    def hang(self):
        self.outward.clear()
        self.back.clear()

    def cut(self):
        """Closes the relay's connections, and drops the bytes that they hold."""
        while self.sockets:
            with contextlib.suppress(OSError):
                self.sockets.pop().shutdown(socket.SHUT_RDWR)

    def strand(self):
        """Closes only the clients' side, as a firewall does when it forgets a connection."""
        self.stranded.update(self.sockets[1::2])
        self.sockets = self.sockets[::2]
        self.cut()

    def accept(self):
        with contextlib.suppress(OSError):
            while near := self.listener.accept()[0]:
                far = socket.socket()
                if far.connect_ex(("127.0.0.1", self.target)):
                    near.close()
                    continue
                self.sockets += near, far
                for ends in ((near, far, self.outward), (far, near, self.back)):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self.carry, args=ends, daemon=True).start()

    def carry(self, source, sink, gate):
        with contextlib.suppress(OSError):
            while (data := source.recv(READ_SIZE)) and sink not in self.stranded:
                gate.wait()
                time.sleep(self.delay)
                sink.sendall(data)
            if sink not in self.stranded:
                sink.shutdown(socket.SHUT_WR)

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.heal()
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()


class Balancer:
    """HAProxy with the shipped config, which takes its addresses from the environment."""

    def __init__(self, folder, daemons, only_tls_1_2=False, **more_settings):
        self.port, self.tls_port, self.certificate = free_port(), free_port(), folder / "tls.pem"
        request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost"
        self.certificate.write_bytes(
            subprocess.run(
                ["openssl", *request.split(), "-keyout", "-"], capture_output=True, check=True
            ).stdout
        )
        ports = dict(zip(("ONE", "TWO", "THREE"), (daemon.port for daemon in daemons)))
        ports |= dict(PRIVATE=self.port, PUBLIC=self.tls_port)
        settings = {f"TERRAIN_{name}": f"127.0.0.1:{port}" for name, port in ports.items()}
        settings["TERRAIN_CERTIFICATE"] = str(self.certificate)
        # Only root can become another user, and the user haproxy comes only with its package.
        user = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
        settings |= dict(TERRAIN_USER=user.pw_name, TERRAIN_GROUP=grp.getgrgid(user.pw_gid).gr_name)
        settings |= more_settings
        command = [tool("haproxy"), "-db", "-n", "500"]
        if only_tls_1_2:
            limit = folder / "tls-1.2.cfg"
            limit.write_text("global\n    ssl-default-bind-options ssl-max-ver TLSv1.2\n")
            command += ["-f", limit]
        self.process = subprocess.Popen(
            [*command, "-f", ROOT / "configs/fleet/haproxy.cfg"], env=settings
        )
        eventually(lambda: self.process.poll() is not None or is_listening(self.port))
        assert self.process.poll() is None

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.process.kill()
        self.process.wait()
