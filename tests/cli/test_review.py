import pytest

from support.wiki import LINT, SECRETS, TABS


def test_an_entry_is_shown_beside_its_quote_and_what_it_replaces(wiki, cli):
    [old] = wiki.learn(SECRETS)
    opposite = SECRETS.replace("Never", "Always")
    wiki.hear(opposite)
    shown = cli("review")
    assert f"Replaces {old}: {SECRETS}" in shown
    assert f'"{opposite}" (user, 2026-03-01' in shown


@pytest.mark.slow
@pytest.mark.parametrize("is_typed", [True, False])
def test_keys_and_flags_do_the_same(wiki, cli, home, is_typed):
    statements = [LINT, SECRETS, TABS, "Tag releases.", "Answer briefly.", "Squash merges."]
    keep, edit, reject, pin, everywhere, skip = wiki.learn(*statements, trust="assistant")
    if is_typed:
        cli("review", input="?\nk\ne\nNo keys in git.\nr\np\ng\ns\n")
    else:
        flags = "--keep", keep, "--reject", reject, "--pin", pin, "--global", everywhere
        cli("review", *flags, "--edit", edit, "No keys in git.")
    assert {text: (one["trust"], one["pinned"], one["global"]) for text, one in wiki.active().items()} == {
        LINT: ("user", False, False),
        "No keys in git.": ("user", False, False),
        "Tag releases.": ("user", True, False),
        "Answer briefly.": ("user", False, True),
        "Squash merges.": ("assistant", False, False),
    }
    assert [one["id"] for one in cli("review", "--json")] == [skip]
    assert "Answer briefly." not in wiki.read()


def test_quitting_keeps_the_answers_so_far(wiki, cli):
    _, second = wiki.learn(LINT, TABS)
    cli("review", input="k\nq\n")
    assert [one["id"] for one in cli("review", "--json")] == [second]


def test_a_mistyped_id_changes_nothing(wiki, cli):
    [id] = wiki.learn(LINT)
    assert "no learning" in cli("review", "--reject", id, "--pin", "nosuchid", status=1)
    assert wiki.get(id, "status") == "active"


@pytest.mark.parametrize("flag", ["--keep", "--global"])
def test_accepting_a_conflict_replaces_the_other_side(wiki, cli, flag):
    [old] = wiki.learn(SECRETS)
    [new] = wiki.learn(TABS, status="proposed", replaces=old)
    cli("review", flag, new)
    assert list(wiki.active()) == [TABS]


def test_where_review_is_required_nothing_reaches_the_agent_before_it(wiki, cli, monkeypatch):
    monkeypatch.setenv("COMPILE_WIKI_REVIEW", "required")
    wiki.hear(LINT)
    with monkeypatch.context() as agent:
        agent.setenv("CLAUDECODE", "1")
        cli("remember", TABS)
        assert "Only a person" in cli("review", "--keep-all", status=2)
        cli("review", input="k\nk\n")
    assert (wiki.files(), cli("context", "--json")) == ({}, {"context": ""})
    cli("review", "--keep-all")
    for statement in (LINT, TABS):
        assert statement in wiki.read() and statement in cli("context")
    assert cli("review") == "Nothing to review.\n"
