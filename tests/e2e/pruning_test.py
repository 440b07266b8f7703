"""What a store forgets: pruned entries and records, replaced bricks, and restored ground."""

import os
import subprocess
from pathlib import Path

from daemon import TERRAIND


def test_the_stores_own_calls_work_on_postgres(postgres):
    address = postgres.address(postgres.new_database())
    program = Path(TERRAIND).parent / "tests/engine_store_records"
    subprocess.run([program], env=os.environ | dict(TEST_POSTGRES=address), check=True)
