"""What a person does to a page holds through later compiles."""

import pytest

from support.wiki import LINT, SECRETS, TABS

SYMPTOM, FIX = "The build hangs on a cold cache.", "Warm the cache first."


def test_a_reworded_entry_keeps_its_words_when_the_old_ones_are_compiled_again(wiki):
    wiki.hear(LINT)
    id = wiki.active()[LINT]["id"]
    wiki.replace(LINT, "Lint every change.")
    wiki.hear(LINT)
    assert {text: one["id"] for text, one in wiki.active().items()} == {"Lint every change.": id}
    assert LINT not in wiki.read()


def test_a_deleted_entry_stays_away_until_its_line_is_put_back(wiki):
    wiki.hear(LINT)
    before = wiki.active()[LINT]
    line = wiki.cut(before["id"])
    wiki.hear(LINT)
    assert wiki.get(before["id"], "status") == "retired"
    wiki.append(f"\n{line}")
    assert wiki.get(before["id"], "status", "topic") == ("active", before["topic"])


def test_a_new_bullet_gets_an_id_and_keeps_its_markdown(wiki):
    wiki.learn(SYMPTOM, kind="pitfall")
    typed = "**Staging** is down, see [the notes](docs/staging.md) (Mar 2026)"
    wiki.append(f"- {typed}\n  - Fix: *wait*\n")
    [new] = [one for text, one in wiki.active().items() if text != SYMPTOM]
    assert (new["kind"], new["trust"]) == ("pitfall", "user")
    wiki.cli("pin", new["id"])
    assert f"- {typed} [APPROVED] <!-- {new['id']} -->\n  - Fix: *wait*\n" in wiki.read()


@pytest.mark.parametrize(("name", "topic"), [("style", "style"), ("Code_Style", "code-style")])
def test_a_new_page_takes_typed_and_moved_entries(wiki, name, topic):
    moved, _ = wiki.learn(LINT, SECRETS)
    wiki.write(f"# Mine\n\n- {TABS}\n{wiki.cut(moved)}", name)
    assert {text: one["topic"] for text, one in wiki.active().items()} == {
        LINT: topic,
        TABS: topic,
        SECRETS: "general",
    }
    assert set(wiki.files()) == {"MEMORY.md", "wiki_general.md", f"wiki_{name}.md"}
    assert f"(wiki_{name}.md)" in wiki.files()["MEMORY.md"].decode()


@pytest.mark.parametrize("page", ["general", "other"])
def test_a_line_that_is_copied_and_changed_is_a_new_learning(wiki, page):
    [id] = wiki.learn(LINT)
    copy = wiki.line(id).replace(LINT, TABS)
    wiki.write(wiki.read().replace("- ", f"{copy}- ", 1) if page == "general" else copy, page)
    active = wiki.active()
    assert (active[LINT]["id"], active[LINT]["topic"], active[TABS]["topic"]) == (id, "general", page)
    assert active[TABS]["id"] in wiki.line(TABS, page)


def test_a_known_statement_that_is_typed_on_another_page_moves_there(wiki):
    [id] = wiki.learn(SYMPTOM, kind="pitfall", fix=FIX)
    wiki.write(f"- {SYMPTOM}\n", "build")
    assert wiki.get(id, "topic", "fix") == ("build", FIX)


def test_an_entry_that_moves_to_another_section_changes_kind(wiki):
    id, _ = wiki.learn(LINT, SECRETS)
    wiki.append(f"\n## Decisions\n\n{wiki.cut(id)}")
    assert wiki.get(id, "kind", "status") == ("decision", "active")


def test_the_topic_of_an_entry_on_the_general_page_can_be_changed(wiki):
    [id] = wiki.learn(LINT, topic="git")
    wiki.replace("topic: git", "topic: style")
    assert wiki.get(id, "topic") == "style"


def test_a_renamed_page_is_not_restored(wiki):
    ids = wiki.learn(LINT, SECRETS, TABS, topic="git")
    wiki.path("git").rename(wiki.path("commits"))
    assert "restored" not in wiki.cli("run")
    assert (wiki.get(ids[0], "topic"), wiki.path("git").exists()) == ("commits", False)


def test_a_bullet_that_loses_its_id_is_still_the_same_learning(wiki):
    [id] = wiki.learn(LINT)
    wiki.replace(f" <!-- {id} -->", "")
    assert wiki.active()[LINT]["id"] == id
    assert id in wiki.read()


@pytest.mark.slow
@pytest.mark.parametrize(
    "marked", ["[APPROVED] {} {}", "{} **[Approved]** {}", "{} {} [APPROVED]", "{} {}\n  [APPROVED]"]
)
def test_approved_pins_an_entry(wiki, marked):
    [id] = wiki.learn(LINT, trust="assistant")
    wiki.replace(wiki.line(id), f"- {marked.format(LINT, f'<!-- {id} -->')}\n")
    assert wiki.get(id, "statement", "pinned", "trust") == (LINT, True, "user")


def test_taking_a_mark_off_unpins_or_confirms(wiki):
    [pinned], [claim] = wiki.learn(LINT, pinned=True), wiki.learn(TABS, trust="assistant")
    wiki.replace(" [APPROVED]", "")
    wiki.replace(" (unconfirmed)", "")
    assert (wiki.get(pinned, "pinned"), wiki.get(claim, "trust")) == (False, "user")


@pytest.mark.slow
@pytest.mark.parametrize("position", [0, 1])
@pytest.mark.parametrize("moved", [False, True])
def test_a_fix_that_is_left_behind_goes_with_its_own_entry(wiki, position, moved):
    fixes = {SYMPTOM: FIX, "Uploads time out.": "Raise the limit."}
    ids = [wiki.learn(symptom, kind="pitfall", fix=fix)[0] for symptom, fix in fixes.items()]
    line = wiki.cut(ids[position])
    if moved:
        wiki.write(line, "other")
    else:
        del fixes[list(fixes)[position]]
    assert {text: one["fix"] for text, one in wiki.active().items()} == fixes
    assert wiki.read().count("Fix:") == 1


def test_prose_headings_code_and_frontmatter_stay_as_typed(wiki):
    wiki.learn(LINT)
    own = "\n## Our notes\n\nAsk *before* changing.\n\n```yaml\n- run: make\n\n## no heading\n```\n"
    wiki.append(own)
    wiki.replace("# General\n", "# Our handbook\n\nRead me first.\n")
    wiki.replace("metadata:", "draft: true # for now\nmetadata:")
    wiki.learn(TABS, kind="fact")
    wiki.hear(SECRETS)
    assert set(wiki.active()) == {LINT, TABS, SECRETS}
    for text in (own, "# Our handbook\n\nRead me first.\n", "draft: true # for now\n"):
        assert text in wiki.read()


NOTES = ["  - Agreed in March.\n", "  Agreed in March.\n", "\n  Agreed:\n\n  ```sh\n  - a\n\n    b\n  ```\n"]


@pytest.mark.slow
@pytest.mark.parametrize("note", NOTES)
def test_notes_follow_their_entry_when_it_is_rewritten_and_gets_its_own_page(wiki, note):
    [id] = wiki.learn(LINT, topic="git")
    wiki.append(note)
    wiki.cli("pin", id)
    wiki.learn(SECRETS, TABS, topic="git")
    assert note in wiki.read("git").partition(id)[2]
    assert set(wiki.active()) == {LINT, SECRETS, TABS}


@pytest.mark.slow
def test_notes_outlive_their_entry_without_joining_another(wiki):
    [first], [second] = wiki.learn(LINT, why="It is quick"), wiki.learn(TABS)
    wiki.append("  - Agreed in March.\n")
    wiki.cli("forget", second)
    wiki.cli("pin", first)
    assert "Agreed in March." in wiki.read()
    assert {text: one["why"] for text, one in wiki.active().items()} == {LINT: "It is quick"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\r\n"), ("utf-8-sig", "\n"), ("utf-16", "\r\n"), ("utf-16-be", "\n")]
)
def test_a_page_reads_the_same_however_it_is_saved(wiki, encoding, newline):
    wiki.learn("Prices are in €.", trust="assistant", why="The café is in Köln.")
    before = wiki.active()
    wiki.path().write_text(wiki.read(), encoding=encoding, newline=newline)
    assert wiki.active() == before
    saved = wiki.path().read_bytes()
    wiki.learn(LINT)
    assert LINT in wiki.read()
    assert wiki.path().read_bytes().startswith(saved) or "16" in encoding


def test_a_formatter_that_drops_our_escapes_pins_nothing(wiki):
    statement = "Reviews end with [APPROVED] or (unconfirmed)"
    [id] = wiki.learn(statement, trust="assistant")
    wiki.write(wiki.read().replace("\\", ""))
    assert wiki.get(id, "statement", "pinned", "trust") == (statement, False, "assistant")


def test_a_page_in_another_encoding_is_named_and_left_alone(wiki):
    wiki.learn(LINT)
    data = wiki.path().read_bytes() + "- Café\n".encode("latin-1")
    wiki.path().write_bytes(data)
    assert "Save the file as UTF-8" in wiki.cli("run", status=1)
    assert wiki.path().read_bytes() == data
