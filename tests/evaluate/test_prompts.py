import shlex
import sys

import pytest

from compile_wiki.core.templates import SAMPLES, Template, places
from support.models import item
from support.transcripts import Session

RULE = "Always run the linter first."


@pytest.fixture
def typed(monkeypatch):
    """Make the editor replace its file with this text."""

    def use(text):
        script = f"import sys; open(sys.argv[1], 'w').write({text!r})"
        monkeypatch.setenv("EDITOR", shlex.join([sys.executable, "-c", script]))

    return use


def test_an_edited_prompt_is_sent_recorded_shown_and_reset(repo, provider, cli, typed):
    provider.items = [item(RULE)]
    typed("For everyone.")
    cli("prompts", "edit", "extract", "--global")
    typed("Mine: {{ topics[0] }}.")
    cli("prompts", "edit", "extract")
    Session(repo).user(RULE)
    cli("run")
    (listed,), (learning,) = cli("prompts", "list", "extract", "--json"), cli("list", "--json")
    assert provider.requests[0].system == "Mine: architecture."
    assert (learning["prompt_version"], learning["model"]) == (listed["version"], "groq/openai/gpt-oss-20b")
    assert "+Mine:" in cli("prompts", "diff")
    cli("prompts", "reset", "extract")
    assert cli("prompts", "show", "extract") == "For everyone.\n"


@pytest.mark.parametrize(
    ("file", "text", "line"),
    [
        ("prompts/extract.md.j2", "One\n{% if %}", 2),
        ("prompts/judge.md.j2", "One\nTwo\n{% if false %}{{ nothing }}{% endif %}", 3),
        ("prompts/overview.md.j2", "One\n{{ 1 / 0 }}", 2),
        ("wiki_templates/entry.md.j2", "- {{ statement }}", 1),
    ],
)
def test_a_broken_override_is_refused_before_anything_is_spent(repo, provider, cli, home, file, text, line):
    (home / file).parent.mkdir(parents=True)
    (home / file).write_text(text)
    Session(repo).user(RULE)
    assert f"{home / file}:{line}:" in cli("run", status=1)
    assert not provider.requests


def test_a_broken_edit_is_kept_as_a_draft_and_not_used(repo, cli, typed, home):
    typed("{% oops %}")
    cli("prompts", "edit", "extract", status=1)
    assert cli("prompts", "list", "extract", "--json")[0]["source"] == "built in"
    assert next(home.rglob("draft-*")).read_text() == "{% oops %}"


def test_redo_replaces_what_nobody_touched_and_keeps_what_people_decided(repo, provider, cli):
    said = ["Always lint first.", "Never deploy on Fridays.", "Always squash commits.", "Never use tabs."]
    session = Session(repo)
    for text in said:
        session.user(text)
    cli("run", "--provider", "offline")
    ids = {row["statement"]: row["id"] for row in cli("list", "--json")}
    cli("pin", ids[said[1]])
    cli("forget", ids[said[2]])
    better = ["Run the linter before anything else.", "Deploy on no Friday.", "Squash your commits.", said[3]]
    provider.items = list(map(item, said, better))
    provider.relations = dict.fromkeys(zip(said, better, strict=True), "same")
    cli("run", "--redo")
    active = {row["statement"]: row["id"] for row in cli("list", "--json")}
    assert sorted(active) == sorted([better[0], said[1], said[3]])
    assert active[said[3]] == ids[said[3]]


def test_an_override_reads_the_same_with_trailing_spaces_and_as_windows_saves_it(wiki):
    own, _, shipped = places(wiki.project, "entry")
    own.parent.mkdir(parents=True)
    own.write_bytes(shipped.read_text().replace("\n", "  \r\n").encode("utf-16"))
    values = SAMPLES["entry"][1]
    assert Template.of(wiki.project, "entry").render(**values) == Template(shipped).render(**values)
