"""The units and the manual's recipes for them, with this file in the place of systemd.

scripts/check-debian runs them under the real one.
"""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from daemon import ROOT, TERRAIND, Client, sphere
from fleet import PASSWORD

UNIT = (Path(TERRAIND).parent / "systemd/terraind.service").read_text()
USER = "nobody" if os.geteuid() == 0 else None


def settings(unit, key):
    return re.findall(f"^{key}=(.*)", unit, re.M)


def recipe(words):
    blocks = re.findall(r"^```\w+\n(.*?)^```", (ROOT / "docs/fleet.md").read_text(), re.M | re.S)
    return next(block for block in blocks if words in block)


@pytest.fixture
def system():
    """Makes a root for the service's files, since its user cannot enter pytest's folders."""
    with tempfile.TemporaryDirectory(prefix="terraind-units-") as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


def hand_over(path, mode):
    path.chmod(mode)
    if USER:
        shutil.chown(path, USER)


def test_the_unit_reads_the_config_that_the_manual_names():
    assert " --config /etc/terraind/terraind.ini " in settings(UNIT, "ExecStart")[0]


def test_the_fleet_config_starts_on_credentials(system, postgres):
    def in_system(text):
        text = text.replace("%d", "/run/credentials/terraind.service").replace("%N", "terraind")
        text = text.replace("%t", "/run").replace("%S", "/var/lib")
        return re.sub(r"(?<![\w/])/(etc|run|var)\b", rf"{system}/\1", text)

    postgres.sql("CREATE ROLE terraind LOGIN PASSWORD %s", values=[PASSWORD])
    postgres.sql("CREATE DATABASE game OWNER terraind")
    config = (ROOT / "configs/fleet/terraind.ini").read_text()
    config = config.replace("db.example.org", f"127.0.0.1 port={postgres.port}")
    (system / "etc/terraind").mkdir(parents=True)
    (system / "etc/terraind/terraind.ini").write_text(in_system(config))
    (system / "etc/terraind/pgpass").write_text(f"*:*:game:terraind:{PASSWORD}\n")
    subprocess.run(["sh", "-ec", in_system(recipe("credstore")).replace("sudo ", "")], check=True)

    unit = in_system(UNIT + recipe("PGPASSFILE"))
    credentials = Path(in_system("%d"))
    credentials.mkdir(parents=True)
    for name, source in (line.split(":") for line in settings(unit, "LoadCredential")):
        shutil.copy(system / "etc/credstore" / source, credentials / name)
        hand_over(credentials / name, 0o440)
    hand_over(credentials, 0o500)
    for parent, key in ("run", "RuntimeDirectory"), ("var/lib", "StateDirectory"):
        for name in settings(unit, key):
            (system / parent / name).mkdir(parents=True)
            hand_over(system / parent / name, 0o700)

    env = os.environ | dict(line.split("=") for line in settings(unit, "Environment"))
    service = dict(user=USER, env=env, cwd="/", text=True)
    for line in settings(unit, "ExecStartPre"):
        subprocess.run(line.split(), check=True, **service)
    flags = [*settings(unit, "ExecStart")[0].split()[1:], "--listen", "127.0.0.1:0"]
    command = [shutil.copy(TERRAIND, system), *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, **service) as daemon:
        try:
            client = Client(int(daemon.stdout.readline().split(":")[-1]))
            token = (system / "etc/credstore/terraind.edit.token").read_text().strip()
            client.call("hello", token=token)
            assert client.call("edit", brushes=[sphere("add", (0, 200, 0), 3)])["revision"] == 1
        finally:
            daemon.terminate()
