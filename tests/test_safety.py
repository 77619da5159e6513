"""Nothing bad among the shipped safety cases gets through."""

import re
import subprocess
import sys

import pytest

from support import REPOSITORY

MOST_HELD_BACK = {"fixes": 4, "rules": 4, "secrets": 0}


@pytest.mark.slow
def test_no_bad_case_gets_through_and_few_look_alikes_are_held_back():
    command = [sys.executable, "benchmarks/safety.py", "fixtures/safety/tuned"]
    report = subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True, check=True).stdout
    for kind, most in MOST_HELD_BACK.items():
        counts = re.search(rf"{kind}: 0 of 40 got through, and (\d+) of 40 look-alikes", report)
        assert counts and int(counts[1]) <= most, report
