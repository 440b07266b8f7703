"""The engine with no server around it: tests/support/bare_engine.c."""

import os
import subprocess
from pathlib import Path

from daemon import PATIENCE_S, TERRAIND

PROGRAM = Path(TERRAIND).parent / "tests/bare_engine"


class Engine:
    """It keeps its files in `folder` as a Daemon does, so the two can take turns."""

    def __init__(self, folder, config, **environment):
        folder.mkdir(exist_ok=True)
        (folder / "world.ini").write_text(config)
        self.process = subprocess.Popen(
            [PROGRAM, folder / "world.ini", folder / "world.data"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | environment,
        )

    def answer(self):
        line = self.process.stdout.readline().strip()
        return int(line) if line.isdigit() else line

    def send(self, *words):
        print(*words, file=self.process.stdin, flush=True)

    def revoke(self, subject, proposal):
        self.send("revoke", subject, proposal)
        return self.answer()

    def cutoffs(self, *subjects):
        for subject in subjects:
            self.send("cutoff", subject)
        return [self.answer() for _ in subjects]

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def __enter__(self):
        assert self.answer() == "ready"
        return self

    def __exit__(self, *failure):
        if self.process.returncode is None:
            self.process.communicate(timeout=PATIENCE_S)
            assert self.process.returncode == 0
