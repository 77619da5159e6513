"""Seeded property tests for the parsers that have none beside their other tests, and their limits."""

import json
import re
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from compile_wiki.agents.claude_code import speech
from compile_wiki.agents.claude_code.settings import ClaudeSettings
from compile_wiki.core import config, files
from compile_wiki.core.errors import CompileWikiError
from compile_wiki.core.learning import topic_name
from compile_wiki.evaluate import cases
from compile_wiki.exchange import markdown_file, memory_log, records
from compile_wiki.hook import switches
from compile_wiki.hook.shell.steps import steps
from compile_wiki.wiki.memory_index import END, START, around_block, write_block
from support.hooks import settings_path
from support.wiki import LINT

LOG_FIELDS = ("key", "value", "context", "type", "ts", "importance")
seeded = settings(
    max_examples=100, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)


def made_of(*pieces):
    return st.lists(st.sampled_from(pieces) | st.text(max_size=3), max_size=20).map("".join)


def json_with(*keys):
    leaves = st.none() | st.booleans() | st.integers() | st.text(max_size=5)
    return st.recursive(
        leaves,
        lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(keys), inner),
        max_leaves=6,
    )


@seeded
@given(
    st.text(st.characters(codec="utf-8", exclude_characters="\0\r\ufeff")).map("a{}".format),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_any_text_reads_the_same_however_it_was_saved(tmp_path, text, encoding, newline):
    (tmp_path / "file").write_bytes(text.replace("\n", newline).encode(encoding))
    assert files.read_text(tmp_path / "file") == text


@seeded
@given(
    st.sampled_from(list(config.FIELDS)), made_of("true", "1", "-", ".5", "nan", '["', '"]', "(", "{9", "}")
)
@example("daily_calls", "9" * 400)
@example("sync_name", "notes")
@example("redact", "a{99999999999999999999}")
def test_any_setting_is_refused_or_means_the_same_to_commands_and_hooks(home, name, text):
    try:
        value = config.parse(name, text)
    except CompileWikiError:
        return
    for path in (home / "config.toml", home / "config.cache"):
        path.unlink(missing_ok=True)
    project = home.parent / "shop"
    config.save(home, {name: value}, project if name == "sync_name" else None)  # It is never shared.
    assert getattr(config.load(home, project), name) == value
    for_hooks = switches.saved_settings(str(home), str(project))
    assert for_hooks[name] == (list(value) if type(value) is tuple else value)


@seeded
@given(json_with("hooks", "permissions", "allow", "Stop", "model"))
def test_any_settings_file_is_refused_or_keeps_its_meaning(value):
    settings_path().write_text(json.dumps(value))
    with suppress(CompileWikiError):
        claude = ClaudeSettings()
        claude.data["added"] = 1
        claude.save()
        value = {**value, "added": 1}
    assert json.loads(settings_path().read_bytes()) == value


@seeded
@given(
    st.sampled_from([cases.GOLD, cases.PAIRS]), json_with("transcript", "learnings", "old", "new", "relation")
)
@example(cases.GOLD, {"transcript": "a\0", "learnings": []})
def test_any_label_is_taken_or_refused_with_its_line(tmp_path, name, value):
    (tmp_path / name).write_text(f"\n{json.dumps(value)}")
    try:
        assert cases.load(tmp_path).pairs
    except CompileWikiError as error:
        assert f"{name}:2" in str(error)
    (tmp_path / name).unlink()


def test_any_value_in_an_export_is_taken_or_refused_with_its_line(wiki, tmp_path):
    wiki.hear(LINT)
    rows, path = [json.loads(line) for line in wiki.cli("export").splitlines()], tmp_path / "export.jsonl"

    @seeded
    @given(
        st.sampled_from([(at, key) for at, row in enumerate(rows) for key in row]), json_with("type", "at")
    )
    def check(place, value):
        at, key = place
        path.write_text("\n".join(map(json.dumps, [*rows[:at], rows[at] | {key: value}, *rows[at + 1 :]])))
        try:
            assert len(records.read(path, str)[1]) == len(rows) - 1
        except CompileWikiError as error:
            assert f"export.jsonl:{at + 1}" in str(error)

    check()


@seeded
@given(
    made_of(START, END, "\n", "\n", "- line", " ", "---").filter(
        lambda text: not re.search("[\0\r\ufeff]", text)
    )
)
def test_any_index_is_refused_or_keeps_the_words_around_our_block(tmp_path, text):
    path = tmp_path / "MEMORY.md"
    path.write_bytes(text.encode())
    try:
        before, _, after = around_block(path)
    except CompileWikiError:
        assert START in text or END in text
        return
    write_block(path, "ours")
    above, block, below = around_block(path)
    assert (above.split(), block, below) == (before.split(), "ours\n", after)


@seeded
@given(
    made_of(
        "&&", "|", ";", "\n", "'", '"', "<<EOF", "EOF", "A=1 ", "uv run ", "sudo ", "export ", "2>&1", " "
    )
)
def test_any_shell_command_splits_into_steps_that_repeat_themselves(command):
    assert all(step.text and step.repeats(step) == bool(step.words) for step in steps(command))


@seeded
@given(made_of("<system-reminder>", "</system-reminder>", "<compiled-memory>", "\n", "<", "<command-name>"))
def test_what_we_injected_never_passes_for_typed_words(text):
    prompt = f"<compiled-memory>\nINJECTED\n</compiled-memory>{text}"
    assert "INJECTED" not in speech.typed(prompt)[1] + speech.without_ours(prompt)


@seeded
@given(made_of("..", "/", "\\", "İ", "ǅ", "ﬃ", "-", "_", "\u0301", "𠀀" * 10))
def test_any_topic_makes_a_file_name_that_gives_the_topic_back(text):
    name = topic_name(text)
    assert re.fullmatch(r"\w[\w-]{0,39}", name) and topic_name(name) == name


@seeded
@given(st.dictionaries(st.sampled_from(LOG_FIELDS), json_with("text"), max_size=2))
def test_any_row_of_a_memory_log_is_taken_or_refused_with_its_line(row):
    try:
        assert (
            len(memory_log.read([("log:1", {"key": "lint", "value": LINT, "ts": "2026-03-01"} | row)], str))
            <= 1
        )
    except CompileWikiError as error:
        assert str(error).startswith("log:1: ")


@seeded
@given(
    made_of("name: ", "type: ", "metadata:", "\n", "\n  ", "[", "{", '"', "*a", "&a ", "!!x ", "2026-13-45")
)
def test_a_memory_file_keeps_its_words_under_any_frontmatter(tmp_path, frontmatter):
    (tmp_path / "note.md").touch()
    notes = markdown_file.read(tmp_path / "note.md", f"---\n{frontmatter}\n---\n\n{LINT}\n")
    assert any(LINT in note.text for note in notes)


def test_a_file_over_the_limit_is_refused_unread_and_deep_nesting_by_its_line(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(files.MAX_TEXT_BYTES + 1)
    with pytest.raises(CompileWikiError, match="over the limit of 256 MB"):
        files.read_text(tmp_path / "huge")
    (tmp_path / "deep").write_text("{}\n" + "[" * 10**6)
    with pytest.raises(CompileWikiError, match="deep:2 is nested too deeply"):
        list(files.read_jsonl(tmp_path / "deep"))
