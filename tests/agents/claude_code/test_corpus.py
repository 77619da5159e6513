"""The reader and the offline rules on public transcripts, against model-labelled learnings."""

import json

from compile_wiki.extract.offline.rules import extract
from support.reading import read


def labelled(data):
    for row in map(json.loads, (data / "sessions" / "gold.jsonl").read_text(encoding="utf-8").splitlines()):
        yield read(data / "sessions" / row["transcript"]), row["learnings"]


def matches(gold, learning):
    text = f"{learning.statement} {learning.fix}".lower()
    return all(any(term in text for term in group) for group in gold["must_mention"])


def test_every_line_is_read_and_little_is_kept(data):
    paths = list((data / "sessions" / "claude-code").rglob("*.jsonl"))
    digests = [read(path) for path in paths]
    assert not any(digest.unreadable for digest in digests)
    kept = sum(len(f"{line}\n".encode()) for digest in digests for line in digest.lines)
    assert 0 < kept <= 0.024 * sum(path.stat().st_size for path in paths)


def test_the_digests_hold_the_gold_quotes(data):
    held = 0
    for digest, learnings in labelled(data):
        text = "".join("".join(map(str, digest.lines)).split())
        held += sum("".join(gold["evidence_quote"].split()) in text for gold in learnings)
    assert held >= 40


def test_another_agents_transcript_is_counted_as_unreadable(data):
    path = min((data / "sessions" / "codex").rglob("*.jsonl"))
    digest = read(path)
    assert digest.lines == []
    assert digest.unreadable.total() == len(path.read_bytes().splitlines())


def test_the_offline_rules_find_much_and_activate_only_what_is_sure(data):
    found, activated = [], []
    for digest, golds in labelled(data):
        learnings = [candidate.learning for candidate in extract(digest.lines, digest.failures)]
        active = [learning for learning in learnings if learning.status == "active"]
        assert golds or not active
        found += [any(matches(gold, learning) for learning in learnings) for gold in golds]
        activated += [any(matches(gold, learning) for gold in golds) for learning in active]
    assert sum(found) / len(found) >= 0.4
    assert sum(activated) / len(activated) >= 0.7
