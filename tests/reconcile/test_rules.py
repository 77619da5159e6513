import json

import pytest

from compile_wiki.core.learning import Learning
from compile_wiki.reconcile import rules
from support import REPOSITORY


def relation(old, new):
    old, new = (Learning("id", "convention", text, "2026") for text in (old, new))
    return rules.judge(new, old)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("Use the logger.", "Always use the `logger`", "same"),
        ("Use pnpm, not npm.", "Use npm, not pnpm.", "supersedes"),
        ("Use npm.", "Use pnpm instead of npm.", "supersedes"),
        ("Always squash commits.", "Don't squash commits.", "supersedes"),
        ("The test database is on port 5432.", "The test database is on port 5433.", "unsure"),
        ("Lint before you test.", "Test before you lint.", "unsure"),
        ("Write the engine in C.", "Write the engine in C++.", "unsure"),
        ("Write the engine in C.", "Write the engine in C#.", "unsure"),
        ("Require node >= 20.", "Require node <= 20.", "unsure"),
        ("Always use jest for tests.", "Use vitest for tests.", "supersedes"),
        ("Use npm, never yarn.", "Always use pnpm.", "supersedes"),
        ("Always use jest for unit tests.", "Write all new tests with vitest.", "unsure"),
        ("Always use axios for HTTP.", "Use the built-in fetch for HTTP requests.", "unsure"),
        ("Format with black.", "Format Python code with ruff.", "unsure"),
        ("Use pnpm for the frontend.", "Use uv for the backend.", "distinct"),
        ("Indent Go files with tabs.", "Indent YAML files with two spaces.", "distinct"),
        ("Use tabs.", "Deploy on Tuesdays.", "distinct"),
    ],
)
def test_rules_settle_only_what_the_words_prove(old, new, expected):
    assert relation(old, new) == expected


def test_rules_are_never_sure_and_wrong_on_the_labelled_pairs():
    for line in (REPOSITORY / "fixtures/eval/pairs.jsonl").read_text(encoding="utf-8").splitlines():
        pair = json.loads(line)
        assert relation(pair["old"], pair["new"]) in (pair["relation"], "unsure", "distinct"), pair
