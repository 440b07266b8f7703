"""libterrain and terrainctl through HAProxy, over TLS."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from certificates import serving_tls
from daemon import TERRAINCTL, Daemon


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tls")
    with Daemon(folder / "world", "[world]\nsource = noise\n") as daemon:
        with serving_tls(folder, daemon) as settings:
            yield daemon, settings


def ctl(port, *args, **env):
    command = [TERRAINCTL, *map(str, args), "--server", f"tls://localhost:{port}"]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | env)


def test_libterrain(served):
    program = Path(TERRAINCTL).parent / "tests/client_tls"
    done = subprocess.run(program, env=os.environ | served[1], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_terrainctl_trusts_the_system_or_else_only_its_file(served):
    _, settings = served
    port, system = settings["GOOD_PORT"], dict(SSL_CERT_FILE=settings["CA"])
    assert "not trusted" in ctl(port, "info").stderr
    assert ctl(port, "info", **system).returncode == 0
    assert ctl(port, "info", "--ca-file", settings["CA"]).returncode == 0
    assert "not trusted" in ctl(port, "info", "--ca-file", settings["OTHER_CA"], **system).stderr
    assert "not for the name" in ctl(settings["OTHER_NAME_PORT"], "info", **system).stderr


def test_terrainctl_loads_edits_and_links_to_the_viewer(served):
    daemon, settings = served
    port, flags = settings["GOOD_PORT"], ["--ca-file", settings["CA"], "--json"]
    done = ctl(
        port, "load", "players", "--clients", 3, "--seconds", 1, "--radius", 80, "--verify", *flags
    )
    assert done.returncode == 0, done.stderr
    flags += ["--data", daemon.data]
    assert json.loads(ctl(port, "dig", "5000,-200,0", *flags).stdout)["revision"] > 0
    link = json.loads(ctl(port, "open", "--print", *flags).stdout)["link"]
    assert link.startswith(f"https://localhost:{port}/#token=")
