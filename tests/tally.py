"""Counts the cases in each given JSON log of `meson test`, and names those skipped.

Meson itself counts whole programs.
"""

import collections
import json
import re
import sys
from pathlib import Path

# The totals that cmocka, pytest and Node print.
TOTALS = {
    "passed": r"^\[  PASSED  \] (\d+) test|(\d+) passed\b.* in \d|^\S pass (\d+)$",
    "failed": r"^\[  FAILED  \] (\d+) test|(\d+) failed\b.* in \d|^\S fail (\d+)$",
    "skipped": r"^\[  SKIPPED \] .*?(\d+) test\(s|(\d+) skipped\b.* in \d|^\S skipped (\d+)$",
}
SKIP_NOTICE = r"^(?:\[  SKIPPED \] \w+$|SKIPPED \[.*|.* # SKIP.*)"


def cases_of(result: str, output: str) -> collections.Counter[str]:
    cases: collections.Counter[str] = collections.Counter()
    for outcome, pattern in TOTALS.items():
        cases[outcome] = sum(int("".join(total)) for total in re.findall(pattern, output, re.M))
    # A program that crashed, leaked or prints no totals still counts.
    outcome = {"OK": "passed", "SKIP": "skipped"}.get(result, "failed")
    cases[outcome] = max(cases[outcome], 1)
    return cases


def main(logs: list[str]) -> None:
    cases: collections.Counter[str] = collections.Counter()
    for log in map(Path, logs):
        if not log.exists():
            print(f"{log}: no test ran")
            cases["failed"] += 1
            continue
        for test in map(json.loads, log.read_text().splitlines()):
            output = f"{test['stdout']}\n{test.get('stderr', '')}"
            cases += cases_of(test["result"], output)
            for notice in dict.fromkeys(re.findall(SKIP_NOTICE, output, re.M)):
                print(f"{test['name']}: {notice.strip()}")
    print(", ".join(f"{cases[outcome]} {outcome}" for outcome in TOTALS))


if __name__ == "__main__":
    main(sys.argv[1:])
