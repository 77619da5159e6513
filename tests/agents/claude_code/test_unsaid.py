"""Text that no person said to the agent, or that they took back, is not theirs."""

import pytest

from support.models import item
from support.provider import Status
from support.reading import ROOT, read
from support.transcripts import Session
from support.wiki import LINT, SECRETS

SDK = {"entrypoint": "sdk-py", "promptSource": "sdk"}
SCHEDULED = {"isMeta": True, "promptSource": "system"}
RESULT = {"type": "tool_result", "tool_use_id": "call", "content": "Done."}


def allowed(text):
    return [RESULT, {"type": "text", "text": text}]


CASES = {
    "words with parallel results": (lambda s: s.user("a").user(allowed("b")).rewind(1).user("c"), "abc"),
    "taken back": (lambda s: s.user("a").queue("enqueue", "b").queue("popAll", "b"), "a"),
    "two taken back": (lambda s: s.queue("enqueue", "a").queue("enqueue", "b").queue("popAll", "a\nb"), ""),
    "sent again": (lambda s: s.queue("enqueue", "a").queue("popAll", "a").queue("enqueue", "a"), "a"),
    "sent mid-turn": (lambda s: s.user("a").queue("enqueue", "b").queue("remove"), "ab"),
    "scheduled": (lambda s: s.user("a").queue("enqueue", "b").queue("dequeue").user("b", **SCHEDULED), "a"),
    "scheduled task": (lambda s: s.user('<scheduled-task name="x">\na\n</scheduled-task>\nb'), ""),
    "rewound": (lambda s: s.user("a").bash("ls").user("b").bash("ls").user("c").rewind(4).user("d"), "ad"),
    "rewound to the start": (lambda s: s.user("a").assistant("Yes.").rewind(2).user("b"), "b"),
    "rewound with a queued prompt": (
        lambda s: s.user("a").user("b").queue("enqueue", "c").queue("remove").rewind(1).user("d"),
        "ad",
    ),
    "rewound by a resume": (lambda s: s.user("a").user("b").rewind(1).add("attachment", "").user("c"), "ac"),
    "rewound past a compaction": (
        lambda s: s.user("a").user("b").add("system", "", parentUuid=None).user("c").rewind(3).user("d"),
        "ad",
    ),
    "two terminals": (lambda s: s.user("a").user("b").rewind(1).user("c").rewind(1).user("d"), "abcd"),
    "parallel results": (lambda s: s.user("a").bash("ls").bash("pwd").rewind(2).user("b"), "ab"),
    "compaction": (lambda s: s.user("a").bash("ls").add("system", "", parentUuid=None).user("b"), "ab"),
    "gaps": (lambda s: s.user("a").user("b", parentUuid="x").user("c", parentUuid="y"), "abc"),
    "no links": (lambda s: s.user("a", parentUuid=None).user("b", parentUuid=None), "ab"),
    "one-shot SDK": (lambda s: s.queue("enqueue", "a").queue("dequeue").user("a", **SDK).bash("ls"), ""),
    "one-shot SDK, then a person": (lambda s: s.user("a", **SDK).user("b", entrypoint="cli"), "b"),
    "SDK front end": (lambda s: s.user("a", **SDK).bash("ls").user("b", **SDK).user("c", **SDK), "abc"),
    "claude -p": (lambda s: s.user("a", entrypoint="sdk-cli", promptSource="sdk"), "a"),
}


@pytest.mark.parametrize("case", CASES)
def test_only_what_a_person_said_stands_however_the_file_is_read(case):
    write, expected = CASES[case]
    path = write(Session(ROOT)).path
    records = path.read_text().splitlines(True)
    for step in (len(records), 2, 1):
        cursor, standing = {}, {}
        for end in range(step, len(records) + step, step):
            path.write_text("".join(records[:end]))
            digest = read(path, cursor)
            cursor = digest.cursor
            standing |= {line.id: line.text for line in digest.lines if line.role == "user"}
            standing = {id: text for id, text in standing.items() if id not in digest.taken_back}
        assert "".join(sorted(standing.values())) == expected


def test_a_cursor_from_before_turns_were_followed_still_finds_a_rewind():
    session = Session(ROOT).user("a").user("b")
    cursor = read(session.path).cursor
    for name in ("last_record", "sdk_prompts", "folder", "has_moved"):
        del cursor["state"][name]
    digest = read(session.rewind(1).user("c").path, cursor)
    assert ([line.text for line in digest.lines], digest.taken_back) == (["c"], [session.uuid(2)])


@pytest.mark.slow
def test_a_rewind_after_a_compile_withdraws_the_rule_and_brings_back_what_it_replaced(wiki):
    rule, reversal = "Always squash commits before merging.", "Never squash commits before merging."
    session = wiki.session().user(rule).assistant("Yes.")
    wiki.cli("run")
    session.user(reversal).assistant("Yes.")
    wiki.cli("run")
    assert list(wiki.active()) == [reversal]
    session.rewind(2).user(LINT)
    wiki.cli("run")
    assert set(wiki.active()) == {rule, LINT}


@pytest.mark.slow
def test_what_is_taken_back_while_the_provider_is_down_is_never_sent(wiki, provider):
    provider.items, provider.replies["extract"] = [item(LINT), item(SECRETS)], Status(401)
    session = wiki.session().user(LINT).queue("enqueue", SECRETS)
    wiki.cli("run", status=1)
    provider.replies.clear()
    provider.requests.clear()
    session.queue("popAll", SECRETS)
    wiki.cli("run")
    assert list(wiki.active()) == [LINT]
    assert not any(SECRETS in sent.text for sent in provider.requests)
