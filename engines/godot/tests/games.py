"""Runs real Godot, and the games in game/."""

import json
import re
import subprocess
from pathlib import Path
from typing import Any, Callable

PATIENCE_S = 180
# With a fixed step, a game runs as fast as it can.
HEADLESS = ["--headless", "--fixed-fps", "60"]
DRAWN = ["--rendering-driver", "opengl3", "--audio-driver", "Dummy", "--fixed-fps", "30"]
# Xvfb has no V-Sync, and Jolt warns when a busy machine starves its threads.
COMPLAINT = re.compile(r"^(SCRIPT |SHADER )?(ERROR|WARNING)(?!.*(V-Sync|number of jobs))", re.M)


def run_godot(folder: Path, *arguments: str, **functions: Callable[..., Any]) -> str:
    """Returns its output, which must have no complaint. The game may ask for the functions."""
    command = ["timeout", "--kill-after=5", str(PATIENCE_S), "godot", *arguments]
    if "--headless" not in arguments:
        command = ["xvfb-run", "--auto-servernum", *command]
    pipe = subprocess.PIPE
    output = ""
    with subprocess.Popen(
        command, cwd=folder, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, text=True
    ) as godot:
        assert godot.stdin and godot.stdout
        for line in godot.stdout:
            output += line
            if line.startswith("ASK "):
                name, given = json.loads(line[4:])
                print(json.dumps(functions[name](*given)), file=godot.stdin, flush=True)
            elif line.startswith("SCRIPT ERROR") and "--headless" in arguments:
                godot.terminate()
    print(output)
    complaint = COMPLAINT.search(output)
    assert not complaint, complaint and output[complaint.start() :][:1000]
    assert godot.returncode == 0
    return output


def play(
    folder: Path,
    game: str,
    settings: dict[str, Any],
    flags: list[str] = HEADLESS,
    **functions: Callable[..., Any],
) -> str:
    script = ["--script", f"res://game/{game}.gd", "--", json.dumps(settings)]
    output = run_godot(folder, *flags, *script, **functions)
    assert "FINISHED" in output
    return output
