import pytest
from daemon import Daemon


@pytest.fixture
def start(tmp_path):
    """Starts daemons. Each that the test leaves running must then exit cleanly, with no leak."""
    daemons = []

    def start_one(config, *flags, name="world", **popen):
        (tmp_path / name).mkdir(exist_ok=True)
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
