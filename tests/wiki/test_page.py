import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from compile_wiki.core.learning import Learning
from compile_wiki.core.text.lines import one_line
from compile_wiki.core.text.markdown import escape, unescape
from compile_wiki.store import open_store
from compile_wiki.store.pages import PageRecord, Summary
from compile_wiki.wiki.page import parse
from compile_wiki.wiki.render import Renderer
from support.wiki import SAID_AT

FRAGMENTS = [
    *("<!-- k3f9x2ab -->", "<!--", "-->", "<!-- compile-wiki:end -->", "<!-- topic: x -->", "<script>"),
    *("[APPROVED]", "\\[approved\\]", "(unconfirmed)", " (Feb 2026)", "Fix: ", "Why: ", "![a](b)", "[[x]]"),
    *("---", "```", "~~~", "`", "``", "\\", "*", "**", "_", "- ", "1. ", "## ", "> ", "|", "&amp;"),
    *("\n", "\n  ", "\r", "\t", " ", "\x1b[2J", "\u2028", "word", "é"),
]
hostile = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=2), max_size=10).map("".join)
examples = settings(
    max_examples=200, deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck)
)


@pytest.mark.slow
def test_any_text_comes_back_from_a_page_as_it_went_in(wiki):
    renderer = Renderer(wiki.project)
    head = renderer.head("wiki_general", Summary(), set(), "")

    @examples
    @given(hostile.map(one_line).filter(bool), hostile.map(one_line), st.sampled_from(["decision", "fact"]))
    @example("Mark it `[APPROVED]` or `(unconfirmed)`", "`[APPROVED]`", "fact")
    def check(statement, detail, kind):
        learnings = [
            Learning(id, kind, statement, SAID_AT, detail, detail, trust="user") for id in ("a" * 8, "b" * 8)
        ]
        with open_store(wiki.project, create=False) as store:
            text = renderer.page(store, PageRecord("wiki_general"), head, learnings, {}, False)
        read = [
            (e.id, e.statement, e.why, e.fix, e.pinned, e.unconfirmed, e.topic) for e in parse(text).entries
        ]
        assert read == [(one.id, statement, detail, detail, False, False, "") for one in learnings]
        assert text.count("<!--") == 2

    check()


@pytest.mark.slow
@examples
@given(hostile, hostile)
def test_any_page_parses_with_every_word_kept(one, other):
    text = f"# Title\n{one}\n- Entry <!-- k3f9x2ab -->\n{other}"
    assert parse(text).text().split() == text.split()


@pytest.mark.slow
@pytest.mark.parametrize(
    "unit", [" ", "\n", "`", "` ``", "<!-- ", "\n<!--", "\n```a", "\n- a", "\n  b", "*", "\\"]
)
def test_a_huge_repetitive_page_parses(unit):
    """A parser that was quadratic in any of these would run for minutes."""
    text = f"- First <!-- k3f9x2ab -->\n\n- {unit * 30_000}\n\n- Last <!-- p81mqa7c -->\n"
    assert [entry.id for entry in parse(text).entries if entry.id] == ["k3f9x2ab", "p81mqa7c"]


@pytest.mark.parametrize(
    "text",
    [
        "* Use `a_b` and *care*. <!-- k3f9x2ab -->\n    * Fix: Do it now.",
        "1. Use `a_b` and _care_. <!-- k3f9x2ab -->\n   - **Fix:** Do it now.",
        "-   Use `a_b`\n    and *care*.\n    <!-- k3f9x2ab -->\n\n    -   Fix: Do it\n        now.",
        "- Use `a_b` and\n  *care*.\n      <!-- k3f9x2ab -->\n  - Fix: Do it now.",
        "- Use `a_b` and *care*. <!--\n  k3f9x2ab -->\n  - Fix: Do it now.",
        "- Use `a_b`\nand *care*. <!-- k3f9x2ab -->\n\t- Fix: Do it\nnow.",
        "+ Use `a_b` and \\*care\\*. <!--k3f9x2ab-->\n  + Fix: Do it now.\nProse with no gap.",
    ],
)
def test_an_entry_reads_the_same_however_it_is_laid_out(text):
    [entry] = parse(f"## Rules\n\n{text}\n").entries
    assert (entry.id, entry.notes) == ("k3f9x2ab", [])
    assert entry.says("Use `a_b` and *care*.", "", "Do it now.")


def test_what_mdformat_and_prettier_make_of_long_lines_reads_the_same():
    text = """______________________________________________________________________

## name: wiki_general description: "General" metadata: type: project

- Pipe \\[all\\] of C:\\\\logs
  | head, or use
  \\- or
  ---x. (Feb 2026)
  [APPROVED] <!-- k3f9x2ab -->
      <!-- topic: shell -->
    - Why: It keeps \\_\\_init\\_\\_.py
      short.
"""
    [entry] = parse(text).entries
    assert (entry.id, entry.topic, entry.pinned, entry.notes) == ("k3f9x2ab", "shell", True, [])
    assert entry.statement == "Pipe [all] of C:\\logs | head, or use - or ---x."
    assert entry.why == "It keeps __init__.py short."


@pytest.mark.parametrize(
    "text",
    [
        "```yaml\n- name: x\n```",
        "````\n```\n- name: x\n```\n````",
        "~~~\n- name: x\n~~~",
        "Like this:\n\n    - name: x",
        "<!--\n- name: x\n-->",
        "> - name: x",
        "* * *",
        "```\nleft open",
    ],
)
def test_code_comments_and_quotes_hold_no_entries(text):
    assert [entry.statement for entry in parse(f"{text}\n\n- Real. <!-- k3f9x2ab -->\n").entries] == ["Real."]


def test_no_break_spaces_from_a_paste_hide_no_entry():
    text = "## Known issues\n\n- It fails. <!-- k3f9x2ab -->\n  - Fix: Try again.\n".replace(" ", "\xa0")
    (entry,) = parse(text).entries
    assert (entry.id, entry.section) == ("k3f9x2ab", "Known issues")
    assert entry.says("It fails.", "", "Try again.")


@pytest.mark.parametrize("text", ["[home]: /elsewhere", "[x] is the default."])
def test_text_is_no_link_definition_or_checkbox(text):
    assert (escape(text), unescape(escape(text))) == (f"\\{text}", text)
