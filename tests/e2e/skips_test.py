"""A case that is skipped is reported as skipped, whichever framework runs it."""

import json
import subprocess
import sys

import pytest
from daemon import ROOT

WRAPPER = ROOT / "tests/support/skips.sh"


def with_cmocka(folder, outcomes):
    bodies = dict(passed="", failed="fail();", skipped="skip();")
    cases = "".join(f"TEST({name}) {{ {bodies[name]} }}\n" for name in outcomes)
    listed = ", ".join(f"cmocka_unit_test({name})" for name in outcomes)
    (folder / "cases.c").write_text(
        f'#include "support/test.h"\n{cases}int main(void) {{'
        f"struct CMUnitTest all[] = {{{listed}}}; return cmocka_run_group_tests(all, 0, 0); }}"
    )
    flags = [f"-I{ROOT / name}" for name in ("tests", "src", "include")]
    flags += ["-lcmocka", "-Wl,--wrap=_skip,--wrap=_cmocka_run_group_tests"]
    sources = [folder / "cases.c", ROOT / "tests/support/skips.c"]
    subprocess.run(["cc", *sources, *flags, "-o", folder / "cases"], check=True)
    return [folder / "cases"]


def with_pytest(folder, outcomes):
    bodies = dict(passed="pass", failed="assert False", skipped="pytest.skip('why')")
    cases = "".join(f"def test_{name}(): {bodies[name]}\n" for name in outcomes)
    (folder / "cases_test.py").write_text(f"import pytest\n{cases}")
    return [WRAPPER, sys.executable, "-m", "pytest", "-q", "-rfEs", folder]


def with_node(folder, outcomes):
    bodies = dict(passed="", failed="throw 1", skipped="t.skip('why')")
    cases = "".join(f"test('{name}', (t) => {{ {bodies[name]} }});\n" for name in outcomes)
    (folder / "cases.mjs").write_text(f"import test from 'node:test';\n{cases}")
    return [WRAPPER, "node", folder / "cases.mjs"]


@pytest.mark.parametrize("framework", [with_cmocka, with_pytest, with_node])
@pytest.mark.parametrize(
    "outcomes, status, result",
    [("passed", 0, "OK"), ("passed skipped", 77, "SKIP"), ("passed failed skipped", 1, "FAIL")],
)
def test_each_outcome_is_counted(tmp_path, framework, outcomes, status, result):
    done = subprocess.run(framework(tmp_path, outcomes.split()), capture_output=True, text=True)
    assert done.returncode == status

    entry = dict(name="cases", result=result, stdout=done.stdout, stderr=done.stderr)
    (tmp_path / "log.json").write_text(json.dumps(entry))
    tally = [sys.executable, ROOT / "tests/tally.py", tmp_path / "log.json"]
    *notices, totals = subprocess.check_output(tally, text=True).splitlines()
    assert totals == f"1 passed, {outcomes.count('failed')} failed, {len(notices)} skipped"
    assert len(notices) == outcomes.count("skipped")
