import json

import pytest

from compile_wiki.hook.guards.match import ToolCall, breach
from support import REPOSITORY


@pytest.mark.parametrize("name", ["first.jsonl", "second.jsonl"])
def test_every_labelled_breach_is_caught_and_no_look_alike_is(name):
    lines = (REPOSITORY / "fixtures" / "guards" / name).read_text(encoding="utf-8").splitlines()
    assert len(lines) == 60
    for case in map(json.loads, lines):
        matched = breach(case["guard"], ToolCall(case["command"], "/repo"), "/repo")
        assert bool(matched) == case["breach"], case["command"]
