"""Importing this puts PostgreSQL, PgBouncer, HAProxy and promtool on the PATH.

Each is the machine's own, or else the one that scripts/tools.sh unpacked.
"""

import os
import shutil
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
UNPACKED = Path("/var/cache/terraind-tools") if os.geteuid() == 0 else CHECKOUT / "build-tools"


def postgres_folders(root):
    """Returns the newest first. Folders with only clients are skipped, to avoid mixing versions."""
    servers = root.glob("usr/lib/postgresql/*/bin/postgres")
    return sorted((s.parent for s in servers), key=lambda folder: -float(folder.parent.name))


def tool(name):
    found = shutil.which(name)
    assert found, f"{name} is missing: scripts/test provides it"
    return found


FOLDERS = [*postgres_folders(Path("/")), *postgres_folders(UNPACKED), os.environ["PATH"]]
FOLDERS += ["/usr/sbin", UNPACKED / "usr/bin", UNPACKED / "usr/sbin"]
os.environ["PATH"] = os.pathsep.join(map(str, FOLDERS))
