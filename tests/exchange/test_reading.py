from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from compile_wiki.core.text.dates import read_date
from compile_wiki.core.text.lines import one_line
from compile_wiki.exchange import condense, markdown_file
from compile_wiki.exchange.passages import passages


@pytest.mark.parametrize(
    "spelling",
    [
        "2026-03-14T09:30:00Z",
        "2026-03-14 11:30+02:00",
        "2026/03/14 09:30",
        "14.03.2026 09:30",
        "3/14/2026 9:30 AM",
        "March 14th, 2026 09:30 UTC",
        "Sat, 14 Mar 2026 01:30:00 PST",
        "Sat Mar 14 2026 10:30:00 GMT+0100 (Central European Time)",
        1773480600,
        "1773480600000",
    ],
)
def test_common_spellings_give_the_same_moment(spelling):
    assert read_date(spelling) == "2026-03-14T09:30:00.000Z"


@pytest.mark.parametrize(
    "spelling", ["01/02/2026", "March 2026", "14 March", "12", "2026-03-14 9:30 IST", ""]
)
def test_a_date_is_never_guessed(spelling):
    with pytest.raises(ValueError, match="Write it as"):
        read_date(spelling)


def statements(markdown):
    groups = condense.grouped(passages(markdown))
    return [draft.statement for group in groups for draft in condense.drafts(group, "", "fact", 3, False)]


def test_a_long_list_is_split_with_its_lead_and_loses_no_value():
    found = statements(
        "Map the codes:\n\n" + "".join(f"- `E{n}` means that step {n} failed\n" for n in range(40))
    )
    assert len(found) > 1 and all(text.startswith("Map the codes: ") and len(text) <= 360 for text in found)
    assert all(f"`E{n}`" in " ".join(found) for n in range(40))


def test_tables_links_and_short_code_read_as_text():
    assert statements("| Env | Port |\n|---|---|\n| dev | 81 |\n") == ["Env: dev, Port: 81."]
    assert statements("Read [`a.md`](../a.md) and [the guide](https://x.test/g).") == [
        "Read `a.md` and the guide (https://x.test/g)."
    ]
    assert statements("Open it so:\n```py\nwith db():\n    go()\n```") == ["Open it so: `with db(): ⏎ go()`."]


MARKS = [
    "\n",
    "\n\n",
    "- ",
    "  ",
    "1. ",
    "# ",
    "```",
    "`",
    "**Why:** ",
    "**",
    "> ",
    "|",
    "<!--",
    "[[",
    "a b.",
    ":",
]


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(MARKS) | st.text(max_size=4), max_size=30).map("".join))
def test_any_text_gives_one_line_statements(text):
    assert all(statement and statement == one_line(statement) for statement in statements(text))
    with suppress(ValueError):
        assert read_date(text).endswith("Z")


@pytest.mark.parametrize("gap", ["", "\n"])
@pytest.mark.parametrize("first", ['name: ""\nmetadata:\n  node_type: memory\n', "name: Linting\n", ""])
def test_a_second_frontmatter_block_is_frontmatter_too(tmp_path, first, gap):
    clean = "---\nname: Linting\ndescription: How to lint\ntype: feedback\n---\n\nLint before each commit.\n"
    (path := tmp_path / "note.md").touch()
    assert markdown_file.read(path, f"---\n{first}---\n{gap}{clean}") == markdown_file.read(path, clean)


def test_prose_between_two_rules_is_no_frontmatter(tmp_path):
    (path := tmp_path / "note.md").touch()
    [note] = markdown_file.read(
        path, "---\nname: Linting\n---\n\n---\nNote: lint before each commit.\n\n---\n"
    )
    assert "lint before each commit" in note.text
