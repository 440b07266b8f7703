import pytest
from daemon import Daemon


@pytest.fixture(autouse=True)
def private_home(tmp_path, monkeypatch):
    """So that no test meets the default world, or the settings, of whoever runs it."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("TERRAIN_TOKEN", raising=False)
    monkeypatch.delenv("TERRAIN_SERVER", raising=False)


@pytest.fixture
def start(tmp_path):
    """Starts daemons. Each that the test leaves running must then exit cleanly, with no leak."""
    daemons = []

    def start_one(config, *flags, name="world", **popen):
        daemons.append(Daemon(tmp_path / name, config, *flags, **popen))
        return daemons[-1]

    yield start_one
    try:
        for daemon in daemons:
            if daemon.process.returncode is None:
                daemon.stop()
    finally:
        for daemon in daemons:
            daemon.kill()
