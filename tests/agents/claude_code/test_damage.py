"""Transcripts that are growing, damaged, or saved by something other than the client."""

import json
import os
import tracemalloc

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from compile_wiki.core.text.lines import one_line
from compile_wiki.extract.offline.rules import extract
from compile_wiki.sources import records
from support import REPOSITORY
from support.reading import CLIENT, REJECTED, ROOT, read, said
from support.transcripts import Session
from support.wiki import LINT

SAMPLES = sorted([*CLIENT.glob("*.jsonl"), *(REPOSITORY / "fixtures" / "demo").glob("*.jsonl")])
seeded = settings(
    max_examples=150, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "session.jsonl"


def prompt(text, **fields):
    return json.dumps({"type": "user", "uuid": text, "message": {"content": text}, **fields})


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: ("\ufeff" + text).encode("utf-16-be"),
        lambda text: text.encode("utf-16-le"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\n\n  \n").encode(),
        lambda text: text.rstrip().encode(),
        lambda text: text.replace("\n", "", 1).encode(),
        lambda text: text.replace('"type":"user"', '"type":"User"').encode(),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(path, save):
    clean = Session(ROOT).user("Dùng 制表符 \u0a0a 🙂").fail("make", "error: no cc").bash("CC=gcc make").path
    path.write_bytes(save(clean.read_text(encoding="utf-8")))
    digest, expected = read(path), read(clean)
    assert (digest.lines, digest.failures) == (expected.lines, expected.failures)
    assert len(digest.lines) == 3
    assert not digest.unreadable
    assert digest.cursor["offset"] == path.stat().st_size


@pytest.mark.parametrize(
    "spelling",
    ["2026-03-01T10:00:00Z", "2026-03-01t12:00:00+02:00", "2026/03/01 10:00:00", 1772359200, 1772359200000,
     "Sun, 01 Mar 2026 10:00:00 GMT"],
)  # fmt: skip
def test_times_get_one_spelling(path, spelling):
    path.write_text(prompt("a", timestamp=spelling))
    assert read(path).lines[0].at == "2026-03-01T10:00:00.000Z"


def test_a_line_with_no_time_takes_the_one_before_or_the_files(path):
    path.write_text("\n".join([prompt("a"), prompt("b", timestamp="2026-04-01"), prompt("c", timestamp="?")]))
    os.utime(path, (1772359200, 1772359200))
    assert [line.at[:10] for line in read(path).lines] == ["2026-03-01", "2026-04-01", "2026-04-01"]


def test_what_cannot_be_read_is_counted_and_costs_no_other_line(path, monkeypatch):
    monkeypatch.setattr(records, "MAX_LINE_BYTES", 300_000)
    bad = ["{oops", "[1]", "[" * 100_000, prompt("x" * 300_000), '{"type":"response_item"}', "{}"]
    path.write_text("\n".join([*bad, '{"type":"user","message":3}', '{"type":"mode"}', prompt("a\ud83db")]))
    digest = read(path)
    assert said(digest) == ["ab"]
    assert digest.unreadable == {
        records.NOT_JSON: 1,
        records.NOT_AN_OBJECT: 1,
        records.TOO_DEEP: 1,
        records.TOO_LONG: 1,
        "record with no type": 1,
        "message of an unknown shape": 1,
    }


def test_unknown_records_are_reported_if_the_file_has_nothing_else(path):
    path.write_text('{"type":"response_item"}\n' * 2)
    assert read(path).unreadable == {"unknown record type response_item": 2}


def test_half_a_line_waits_for_its_other_half(path):
    path.write_text(f"{prompt('a')}\n{prompt('b')[:20]}")
    first = read(path)
    path.write_text(f"{prompt('a')}\n{prompt('b')}\n")
    assert (said(first), said(read(path, first.cursor))) == (["a"], ["b"])
    assert not first.unreadable


@pytest.mark.parametrize("texts", [["c"], ["c", "d"], ["c", "d", "e"]])
def test_a_file_that_shrank_or_was_replaced_is_read_again(path, texts):
    path.write_text(f"{prompt('a')}\n{prompt('b')}\n")
    cursor = read(path).cursor
    path.write_text("".join(f"{prompt(text)}\n" for text in texts))
    assert said(read(path, cursor)) == texts


@pytest.mark.slow
@seeded
@given(st.sampled_from(SAMPLES), st.sampled_from(["utf-8", "utf-16"]), st.lists(st.floats(0, 1), max_size=12))
def test_reading_in_pieces_loses_and_repeats_nothing(path, sample, encoding, cuts):
    content = sample.read_text(encoding="utf-8").encode(encoding)
    lines, failures, cursor = [], [], {}
    for cut in [*sorted(cuts), 1]:
        path.write_bytes(content[: int(cut * len(content))])
        digest = read(path, cursor)
        lines = [line for line in lines if line.id not in digest.taken_back] + digest.lines
        failures += digest.failures
        cursor = json.loads(json.dumps(digest.cursor))
        assert not digest.unreadable
    whole = read(path)
    assert sorted(map(str, lines)) == sorted(map(str, whole.lines))  # A queued prompt may come sooner.
    assert len({line.id for line in lines}) == len(lines)
    assert [failure for failure in failures if failure.fix] == [f for f in whole.failures if f.fix]


WORDS = [
    "user",
    "text",
    "tool_use",
    "tool_result",
    "Bash",
    "Edit",
    "<private>",
    "```",
    "\ud800",
    "\0",
    REJECTED,
]
ANY_TEXT = st.lists(st.sampled_from(WORDS) | st.text(max_size=8), max_size=3).map("".join)
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | ANY_TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(ANY_TEXT, inner, max_size=3),
    max_leaves=4,
)


def fields(value):
    """Every (container, key) in a JSON value."""
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from fields(value[key])


@pytest.mark.slow
@seeded
@given(
    st.sampled_from(SAMPLES), st.randoms(use_true_random=False), st.lists(ANY_JSON, min_size=1, max_size=25)
)
def test_any_value_in_any_field_is_survived(path, sample, random, values):
    rows = [json.loads(row) for row in sample.read_text(encoding="utf-8").splitlines()]
    rows = [row for row in rows if row["type"] in ("user", "assistant", "queue-operation")]
    places = list(fields(rows))
    for value in values:
        container, key = random.choice(places)
        container[key] = value
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    digest = read(path)
    json.dumps(digest.cursor, ensure_ascii=False).encode()
    assert all(line.text == one_line(line.text) != "" for line in digest.lines)
    texts = {line.id: line.text for line in digest.lines}
    for candidate in extract(digest.lines, digest.failures):
        assert candidate.evidence.quote in texts[candidate.evidence.line]


@pytest.mark.slow
@seeded
@given(st.binary(max_size=200))
def test_any_bytes_are_survived(path, content):
    path.write_bytes(content)
    assert read(path).cursor["offset"] <= len(content)


def test_a_huge_transcript_is_streamed_and_its_unknown_records_are_passed_over(wiki):
    session = wiki.session().user("Hello.")
    with session.path.open("a") as file:
        file.writelines([json.dumps({"type": "hologram", "data": "x" * 10**5}) + "\n"] * 500)
    session.user(LINT)
    tracemalloc.start()
    read(session.path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < session.path.stat().st_size / 10
    assert "Could not read" not in wiki.cli("run")
    assert list(wiki.active()) == [LINT]


@pytest.mark.parametrize(("encoding", "newline"), [("utf-16", "\r\n"), ("utf-8", "\r"), ("utf-8", "")])
def test_a_transcript_is_found_however_it_was_saved_and_as_one_line(wiki, encoding, newline):
    path = wiki.session().user("Hello.").user(LINT).path
    path.write_bytes(path.read_text().replace("\n", newline).encode(encoding))
    wiki.cli("run")
    assert list(wiki.active()) == [LINT]


def test_a_transcript_with_no_readable_line_is_reported(wiki, monkeypatch):
    monkeypatch.setattr(records, "MAX_LINE_BYTES", 1000)
    wiki.session().path.write_text(prompt("x" * 2000))
    wiki.session().path.write_text(f"[{prompt('a')}]\n")
    report = wiki.cli("run")
    assert records.TOO_LONG in report and records.NOT_AN_OBJECT in report
