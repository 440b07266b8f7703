import contextlib
import os
import shutil
import zipfile
from pathlib import Path
from typing import Callable, Iterator

import pytest
from daemon import Daemon
from games import run_godot

# Anisotropic filtering is very slow in software.
PROJECT = """[application]
run/flush_stdout_on_print=true
[rendering]
textures/default_filters/anisotropic_filtering_level=0
"""


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory: pytest.TempPathFactory) -> None:
    """Keeps Godot away from the settings of whoever runs the tests."""
    home = tmp_path_factory.mktemp("home")
    os.environ.update({f"XDG_{name}_HOME": str(home) for name in ("CACHE", "CONFIG", "DATA")})
    os.environ.pop("TERRAIN_TOKEN", None)


@pytest.fixture(scope="session")
def imported(tmp_path_factory: pytest.TempPathFactory, private_home: None) -> Path:
    """An empty project with the package unpacked in it, after its first import."""
    folder = tmp_path_factory.mktemp("imported")
    (folder / "project.godot").write_text(PROJECT)
    with zipfile.ZipFile(os.environ["GODOT_PACKAGE"]) as package:
        package.extractall(folder)
    run_godot(folder, "--headless", "--quiet", "--import")
    return folder


@pytest.fixture
def project(imported: Path, tmp_path: Path) -> Path:
    folder = tmp_path / "project"
    shutil.copytree(imported, folder)
    shutil.copytree(Path(__file__).parent / "game", folder / "game")
    return folder


@pytest.fixture
def start(tmp_path: Path) -> Iterator[Callable[..., Daemon]]:
    with contextlib.ExitStack() as daemons:

        def start(config: str | Path, *flags: str, name: str = "daemon") -> Daemon:
            return daemons.enter_context(Daemon(tmp_path / name, config, *flags))

        yield start
