import re
from pathlib import Path

TESTS = Path(__file__).parent


def test_every_test_that_the_scenarios_name_exists():
    named = set(re.findall(r"`(test_\w+)`", (TESTS / "SCENARIOS.md").read_text("utf-8")))
    code = "".join(path.read_text("utf-8") for path in TESTS.rglob("test_*.py"))
    assert named and named - set(re.findall(r"def (test_\w+)", code)) == set()
