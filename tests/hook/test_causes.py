import json

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from compile_wiki.hook.shared.causes import causes, reports
from compile_wiki.hook.shared.signature import signature
from compile_wiki.sources.errors import causes_of, error_of

CASES = [
    ("make", "a.go:3:1: G304: path (gosec)\nb.go:4:2: ctx (noctx)", ["rule gosec G304", "rule noctx"]),
    ("flake8", "a.py:3:80: E501 line too long (90 > 79 characters)", ["rule E501"]),
    ("ruff check", "F401 [*] `os` imported but unused\n --> a.py:1:8\n  |", ["rule F401"]),
    ("pylint a", "a.py:1:0: C0114: Missing docstring (missing-docstring)", ["rule missing-docstring C0114"]),
    ("eslint .", "/app/a.js\n  3:1  error  Unexpected var  no-var", ["rule no-var"]),
    ("rubocop", "a.rb:1:1: C: [Correctable] Style/StringLiterals: Prefer", ["rule Style/StringLiterals"]),
    ("make", "a.c:3:7: error: unused variable 'x' [-Wunused-variable]", ["rule -Wunused-variable"]),
    ("mise run lint", "[lint:go] a.go:4:2: ctx (noctx)", ["rule noctx"]),
    ("mise run lint | tail -1", "[lint:go] * dupl: 2", ["rule dupl"]),
    ("turbo lint", "web:lint: /app/a.js\nweb:lint:   3:1  error  Unexpected var  no-var", ["rule no-var"]),
    ("cd a && gh pr diff 8 --stat | head", "unknown flag: --stat", ["flag gh --stat"]),
    ("python -m pytest --cov=a", "pytest: error: unrecognized arguments: --cov=a", ["flag pytest --cov"]),
    ("cat -A f", "cat: illegal option -- A", ["flag cat -A"]),
    ("node a.js", "Error: Cannot find module 'zod'", ["module zod"]),
    ("./a.sh", "./a.sh: line 3: jq: command not found", ["program jq"]),
    ("jq .", "zsh: command not found: jq", ["program jq"]),
    ("ls *.x", "zsh: no matches found: *.x", ["shell no matches found"]),
    ("make", "unknown flag: --stat", []),
    ("node a.js", "Error: Cannot find module './util'", []),
    ("eslint .", "/app/a.js\n  3:1  error  'jq' is not defined  no-undef", []),
    ("go test", "a_test.go:12: got 3 items (expected)", []),
]  # fmt: skip


@pytest.mark.parametrize(("command", "output", "expected"), CASES)
def test_an_output_and_what_is_stored_of_it_have_these_causes(command, output, expected):
    assert list(causes(command, output)) == expected
    assert list(causes_of(command, error_of(output))) == expected


def test_a_report_gives_each_place():
    output = "/app/a.js\n  3:1  error  Unexpected var  no-var\nF401 unused\n --> b.py:7:8"
    assert [place for _, _, place in reports(output)] == ["/app/a.js:3", "b.py:7"]


@seed(1)
@settings(max_examples=200, deadline=None)
@given(st.text("ab -=|;", max_size=20), st.lists(st.sampled_from(" ".join(c[1] for c in CASES).split(" "))))
def test_any_output_can_be_read(command, words):
    assert all(cause.count(" ") >= 1 for cause in causes(command, " ".join(words)))


def test_labelled_recurrences_share_a_cause_or_a_signature_and_near_misses_do_not(data):
    matched = []
    for line in (data / "cases" / "errors.jsonl").read_text(encoding="utf-8").splitlines():
        case = json.loads(line)
        first, later = ((case[when]["command"], case[when]["error"]) for when in ("first", "later"))
        if {signature(*first), *causes(*first)} & {signature(*later), *causes(*later)} - {""}:
            matched.append(case["same"])
    assert matched.count(True) >= 29
    assert matched.count(False) == 0
