"""A numbered list is one entry, which stays on its page as it was typed."""

import pytest

from compile_wiki.wiki.page import parse
from support.wiki import LINT, TABS

STEPS = "1. Bump the version.\n2. Run `make dist`.\n3. Push the tag.\n"
IN_ORDER = "1. Bump the version. 2. Run `make dist`. 3. Push the tag."
ID = "<!-- k3f9x2ab -->"


@pytest.mark.slow
def test_a_procedure_stays_as_typed_and_reaches_the_agent_in_order(wiki):
    wiki.learn(LINT)
    wiki.append(f"\n## Release\n\n{STEPS}")
    id = wiki.active()[f"Release: {IN_ORDER}"]["id"]
    wiki.learn(TABS)
    assert f"{STEPS}<!-- {id} -->\n" in wiki.read()
    assert f"Release: {IN_ORDER}" in wiki.cli("context")
    wiki.cli("pin", id)
    assert f"{STEPS}<!-- {id} --> [APPROVED]\n" in wiki.read()
    wiki.append("4. Tell the team.\n")
    assert wiki.get(id, "statement", "pinned") == (f"Release: {IN_ORDER} 4. Tell the team.", True)
    wiki.cli("forget", id)
    assert "Bump" not in wiki.read()


def test_a_numbered_entry_keeps_its_number_when_it_is_rewritten(wiki):
    [id] = wiki.learn(LINT, why="It is quick.")
    wiki.replace(f"- {LINT}", f"1. {LINT}")
    wiki.cli("pin", id)
    assert f"1. {LINT} [APPROVED] <!-- {id} -->\n   - Why: It is quick.\n" in wiki.read()


@pytest.mark.parametrize(
    ("text", "statements"),
    [
        (f"{STEPS}{ID}", [IN_ORDER]),
        (f"{STEPS}\n{ID}\n- Other.", [IN_ORDER, "Other."]),
        (f"To release:\n\n{STEPS}{ID}\nProse.", [f"To release: {IN_ORDER}"]),
        (f"1) One.\n\n1) Two,\n   wrapped.\n{ID}", ["1. One. 2. Two, wrapped."]),
        (f"1. Run:\n```\nmake\n```\n2. Check:\n   - logs\n{ID}", ["1. Run: ``` make ``` 2. Check: - logs"]),
        (f"{STEPS}{ID}\n\n1. One.\n2. Two.", [IN_ORDER, "1. One. 2. Two."]),
        (f"1. One. {ID}\n2. Two. <!-- p81mqa7c -->", ["One.", "Two."]),
        (f"1. One.\n   {ID}\n2. Two.\n   <!-- p81mqa7c -->", ["One.", "Two."]),
        (f"1. One.\n{ID}", ["One."]),
        (f"{STEPS}{ID}\n\n```\nother\n```", [IN_ORDER]),
    ],
)
def test_where_a_procedure_starts_and_ends(text, statements):
    page = parse(f"## Rules\n\n{text}\n")
    assert [entry.statement for entry in page.entries] == statements
    assert page.entries[0].id == "k3f9x2ab"
    assert page.text() == f"## Rules\n\n{text}\n"
