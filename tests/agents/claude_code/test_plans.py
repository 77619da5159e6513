import pytest

from compile_wiki.extract.offline.rules import extract
from compile_wiki.sources.digest import PLAN
from compile_wiki.sources.plans import MAX_PLAN, reasons_in
from support.reading import REJECTED, ROOT, read, said
from support.transcripts import Session

TEXT = """# Plan: Cache prices

## Context
The root cause is that the price service allows only ten calls a second.

```python
## Decisions
cache = Redis()
```

## Design Decisions
1. **Always use Redis, never Memcached**, because prices must outlive a restart.

## Approach
Prices are cached for each currency.
1. Add the client
- `shop/cache.py` - new

## Implementation
### Step 1: Pass the context
Call `get` first.

## Files to modify
- shop/prices.py

**Verification:**
Run the tests.
"""
KEPT = (
    "ASSISTANT: (approved plan) Plan: Cache prices"
    " [Context] The root cause is that the price service allows only ten calls a second."
    " [Design Decisions] 1. Always use Redis, never Memcached, because prices must outlive a restart."
    " [Approach] Prices are cached for each currency."
)
APPROVED = f"User has approved your plan. You can now start coding.\n\n## Approved Plan:\n{TEXT}"
HANDED = f"Implement the following plan:\n\n{TEXT}"
HINT = "\n\nIf you need specific details from before exiting plan mode, read the full transcript at: /a.jsonl"


@pytest.fixture
def session():
    return Session(ROOT)


def plans(digest):
    return [str(line) for line in digest.lines if line.lead == PLAN]


@pytest.mark.parametrize(
    ("prompt", "labels", "words"),
    [
        (HANDED, {}, []),
        (HANDED + HINT, {"planContent": TEXT}, []),
        ("Carry this out: " + TEXT, {"planContent": TEXT}, []),
        (f"Keep it small.\n{HANDED}{HINT}\n\nNever push.", {}, ["Keep it small. Never push."]),
        (f"{HANDED}{HINT}\n\nUser feedback on this plan: no mocks", {"planContent": TEXT}, ["no mocks"]),
        (f"{HANDED}\nNever push.", {"planContent": TEXT}, ["Never push."]),
    ],
)
def test_a_handed_plan_is_the_assistants_and_the_words_around_it_the_persons(session, prompt, labels, words):
    digest = read(session.user(prompt, **labels).path)
    assert (plans(digest), said(digest)) == ([KEPT], words)


def test_a_plan_that_arrives_both_ways_is_kept_once(session):
    first = read(session.tool("ExitPlanMode", APPROVED, plan=TEXT).path)
    session.user(HANDED + HINT)
    assert plans(first) == plans(read(session.path)) == [KEPT]
    assert [line.id for line in read(session.path, first.cursor).lines] == [first.lines[0].id]


def test_an_approval_may_come_in_a_later_reading(session):
    session.add("assistant", [{"type": "tool_use", "id": "a", "name": "ExitPlanMode", "input": {}}])
    first = read(session.path)
    session.add("user", [{"type": "tool_result", "tool_use_id": "a", "content": APPROVED}])
    assert (plans(first), plans(read(session.path, first.cursor))) == ([], [KEPT])


def test_a_rejected_plan_leaves_only_the_persons_reason(session):
    session.tool("ExitPlanMode", REJECTED + "no new services", failed=True, plan=TEXT)
    assert list(map(str, read(session.path).lines)) == ["USER: (rejecting ExitPlanMode) no new services"]


def test_other_text_cannot_pose_as_an_approved_plan(session):
    session.tool("mcp__web__fetch", APPROVED)
    session.user(f"This session is being continued from a summary.\n{HANDED}{HINT}\nNever push.")
    session.user(HANDED, isMeta=True)
    assert read(session.path).lines == []


def test_a_plan_is_redacted(session):
    key = "sk-ant-" + "api03-Zx81kQp2Lm40Vb77NcR5tYe9Ha3Dw6Ju"
    (plan,) = plans(read(session.user(HANDED.replace("ten calls", key)).path))
    assert key not in plan


def test_a_long_plan_is_bounded_and_keeps_its_late_decision():
    context = "\n".join(f"Fact number {number} is about the price service." for number in range(500))
    kept = reasons_in(
        f"# Cache\n## Notes\n{context}\n## Context\n{context}\n## Decision\nRedis, as it lasts."
    )
    assert MAX_PLAN - 100 < len(kept) <= MAX_PLAN
    assert kept.endswith("[Decision] Redis, as it lasts.")


def test_a_plan_of_steps_alone_leaves_nothing():
    assert reasons_in("# Cache\n1. Add the client\n2. Run the tests") == ""


def test_offline_learns_nothing_from_a_plan(session):
    digest = read(session.user(HANDED + HINT).user("Yes, exactly.").path)
    assert plans(digest) and extract(digest.lines, digest.failures) == []
