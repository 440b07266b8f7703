from pathlib import Path

import pytest
from daemon import Daemon
from fleet import Postgres, shared


@pytest.fixture(autouse=True)
def private_home(tmp_path, monkeypatch):
    """Keeps tests away from the default world and the settings of whoever runs them."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("TERRAIN_TOKEN", raising=False)
    monkeypatch.delenv("TERRAIN_SERVER", raising=False)


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


class SqliteStore:
    is_shared = False

    def configure(self, config, name):
        return config

    def sql(self, daemon, statement):
        return daemon.tamper(statement)


class PostgresStore:
    """A database for the test, with a world for each data folder."""

    is_shared = True

    def __init__(self, server, tokens):
        self.server, self.database, self.tokens = server, server.new_database(), tokens

    def configure(self, config, name):
        text = config.read_text() if isinstance(config, Path) else config
        address = self.server.address(self.database)
        return shared(text, address, self.tokens / name / "world.data", name)

    def sql(self, daemon, statement):
        return self.server.sql(f"SET search_path = terraind; {statement}", self.database)


@pytest.fixture(params=["sqlite", "postgres"])
def store(request, tmp_path):
    """A test that uses this runs once on each store: `start` then puts its worlds there."""
    if request.param == "sqlite":
        return SqliteStore()
    return PostgresStore(request.getfixturevalue("postgres"), tmp_path)


@pytest.fixture
def start(request, tmp_path):
    """Starts daemons. Each that the test leaves running must then exit cleanly, with no leak."""
    daemons = []
    store = request.getfixturevalue("store") if "store" in request.fixturenames else SqliteStore()

    def start_one(config, *flags, name="world", **popen):
        daemon = Daemon(tmp_path / name, store.configure(config, name), *flags, **popen)
        daemons.append(daemon)
        return daemon

    yield start_one
    try:
        for daemon in daemons:
            if daemon.process.returncode is None:
                daemon.stop()
    finally:
        for daemon in daemons:
            daemon.kill()
