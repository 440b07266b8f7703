"""scripts/check_layers.py finds each kind of violation of the real src/layers.toml."""

import json
import shutil
import subprocess
import sys

import pytest
from daemon import ROOT


def check(folder, files, flags=()):
    """Returns what the check says of a tree of these files, whose sources it compiles."""
    src, build = folder / "src", folder / "build"
    for name, text in files.items():
        (src / name).parent.mkdir(parents=True, exist_ok=True)
        (src / name).write_text(text)
    shutil.copy(ROOT / "src/layers.toml", src)
    build.mkdir()
    sources = [name for name in files if name.endswith(".c")]
    commands = [dict(file=f"../src/{name}", output=f"{i}.o") for i, name in enumerate(sources)]
    for each in commands:
        command = ["cc", *flags, "-I../src", "-c", each["file"], "-o", each["output"]]
        subprocess.run(command, cwd=build, check=True)
    (build / "compile_commands.json").write_text(json.dumps(commands))
    command = [sys.executable, ROOT / "scripts/check_layers.py", src, build]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == (1 if done.stderr else 0)
    return done.stderr


def test_includes_of_lower_layers_pass(tmp_path):
    files = {
        "core/a.h": "#include <stdint.h>\n",
        "engine/internal.h": '#include "core/a.h"\n',
        "engine/world.c": '#include "engine/internal.h"\n',
        "config/token.h": '#include "core/a.h"\n',
        "cli/a.h": '#include "config/token.h"\n',
        "server/net/a.h": "#include <sys/socket.h>\nint a(void);\n",
        "server/net/a.c": '#include "server/net/a.h"\nint a(void) { return 0; }\n',
        "server/b.c": '#include "server/net/a.h"\nint b(void) { return a(); }\n',
    }
    assert check(tmp_path, files) == ""


@pytest.mark.parametrize(
    "file, header, objection",
    [
        ("core/a.h", "base/b.h", "core may not use base"),
        ("engine/cache/a.h", "engine/query/b.h", "engine/cache may not use engine/query"),
        ("engine/jobs/a.h", "engine/edit/b.h", "engine/jobs may not use engine/edit"),
        ("engine/view/a.h", "engine/world.h", "engine/view may not use engine"),
        ("server/session/a.h", "server/b.h", "server/session may not use server"),
        ("server/net/a.h", "engine/world.h", "server/net may not use engine"),
        ("client/a.h", "formats/b.h", "client may not use formats"),
        ("server/a.h", "engine/internal.h", "that header is private to engine"),
    ],
)
def test_an_include_against_the_order_fails(tmp_path, file, header, objection):
    said = check(tmp_path, {file: f'\n#include "{header}"\n', header: ""})
    assert said == f"src/{file}:2: includes {header}, but {objection}\n"


@pytest.mark.parametrize(
    "file, header, objection",
    [
        ("core/a.h", "msgpack.h", "core may use only the C standard library"),
        ("engine/a.h", "uv.h", "engine may not use that header"),
        ("engine/store/postgres/a.h", "netinet/in.h", "engine/store may not use that header"),
    ],
)
def test_a_forbidden_system_header_fails(tmp_path, file, header, objection):
    said = check(tmp_path, {file: f"#  include <{header}>\n"})
    assert said == f"src/{file}:1: includes {header}, but {objection}\n"


def test_a_relative_path_hides_nothing(tmp_path):
    said = check(tmp_path, {"base/a.h": '#include "../wire/b.h"\n', "wire/b.h": ""})
    assert said == "src/base/a.h:1: includes wire/b.h, but base may not use wire\n"


def test_an_include_through_another_header_fails(tmp_path):
    files = {
        "cli/a.h": '#include "config/b.h"\n',
        "config/b.h": '#include "engine/c.h"\n',
        "engine/c.h": "",
    }
    expected = "src/cli/a.h:1: includes config/b.h, and so engine/c.h, but cli may not use engine\n"
    assert check(tmp_path, files) == expected


def test_a_folder_in_no_layer_fails(tmp_path):
    assert "src/new/a.h:1: is in no layer" in check(tmp_path, {"new/a.h": ""})


def test_a_cycle_of_includes_fails(tmp_path):
    files = {
        "server/net/a.h": "",
        "server/net/a.c": '\n#include "server/net/b.h"\n',
        "server/net/b.h": '#include "server/net/c.h"\n',
        "server/net/c.h": '#include "server/net/a.h"\n',
    }
    head, *steps = check(tmp_path, files).splitlines()
    assert "server/net/a -> server/net/b" in head
    assert sorted(step.strip() for step in steps) == [
        "src/server/net/a.c:2: includes server/net/b.h",
        "src/server/net/b.h:1: includes server/net/c.h",
        "src/server/net/c.h:1: includes server/net/a.h",
    ]


@pytest.mark.parametrize("folder, flags", [("client", []), ("server", ["-flto"])])
def test_a_cycle_of_symbols_behind_one_header_fails(tmp_path, folder, flags):
    files = {
        f"{folder}/all.h": "int ping(void);\nint pong(void);\n",
        f"{folder}/a.c": '#include "all.h"\nint ping(void) { return pong(); }\n',
        f"{folder}/b.c": '#include "all.h"\n\nint pong(void) { return ping(); }\n',
    }
    said = check(tmp_path, files, flags)
    assert f"src/{folder}/a.c:2: uses pong from {folder}/b.c" in said
    assert f"src/{folder}/b.c:3: uses ping from {folder}/a.c" in said
