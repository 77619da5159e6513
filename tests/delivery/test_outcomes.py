import re

import pytest

from support.hooks import fire, payload_of, wait_for_worker
from support.wiki import LINT, SECRETS

ERROR = "KeyError: 'DB_URL'"


def started(wiki):
    session = wiki.session(None)
    fire("SessionStart", payload_of(session, source="startup"))
    wait_for_worker()
    return session.now()


def totals(wiki):
    status = wiki.cli("status", "--json")
    return status["deliveries"], status["corrections_repeated"], status["errors_recurred"]


@pytest.mark.slow
def test_a_rule_that_is_repeated_after_its_delivery_rises_and_is_flagged(wiki, init):
    init()
    wiki.hear(LINT)
    wiki.hear(SECRETS)
    wiki.hear(LINT)  # Before any delivery, so it says nothing of whether the memory works.
    assert totals(wiki) == (0, 0, 0)
    for _ in range(2):
        started(wiki).user(LINT)
        wiki.cli("run")
    assert totals(wiki) == (4, 2, 0)
    repeated, heeded = (wiki.active()[text] for text in (LINT, SECRETS))
    assert [(one["deliveries"], one["relapses"]) for one in (repeated, heeded)] == [(2, 2), (2, 0)]
    assert wiki.cli("context").index(LINT) < wiki.cli("context").index(SECRETS)
    assert "reword" in wiki.cli("show", repeated["id"])
    wiki.replace("make lint", "make check")
    wiki.hear("Never deploy on Fridays.")
    assert wiki.get(repeated["id"], "relapses") == 0


@pytest.mark.slow
def test_a_fix_that_keeps_failing_sinks_and_then_falls_silent(wiki, init):
    init()
    wiki.session(None).user("Go.").fail("make seed", ERROR).bash("DB_URL=x make seed")
    wiki.cli("run")
    told, scores = [], []
    for tries in (1, 2, 2, 2, 1):
        scores.append(next(iter(wiki.active().values()))["score"])
        session = wiki.session(None).user("Go.").fail("make seed", ERROR)
        failed = payload_of(session, tool_input={"command": "make seed"}, error=f"Exit code 1\n{ERROR}")
        told.append(bool(fire("PostToolUseFailure", failed).context))
        if tries == 2:
            session.now().fail("DB_URL=x make seed", ERROR)
        wiki.cli("run")
    assert told == [True, True, True, True, False]
    assert scores[0] == scores[1] > scores[2] > scores[3] > scores[4]
    assert totals(wiki)[2] == 3


REWORDED = {
    LINT: "you forgot to run lint before the commit again",
    "Use pnpm, not npm.": "we're on pnpm here, remember?",
    "Never use floats for money.": "the money amounts are floats again, please fix that",
    "Always write a test for each bug fix.": "can you add a regression test for this bug?",
}
NO_REPEATS = ["Run make build.", "Publish the package to npm.", "Fix the failing test.", "Don't use pnpm."]


def repeat_in_other_words(wiki, messages):
    for message in messages:
        started(wiki).user(message).assistant("Done.")
        wiki.cli("run")


@pytest.mark.slow
def test_offline_counts_repeats_by_closeness_and_leaves_their_neighbours(wiki, init, embeddings):
    init()
    wiki.learn(*REWORDED)
    wiki.hear(REWORDED[LINT])  # Before any delivery.
    repeat_in_other_words(wiki, [" ".join(NO_REPEATS)])
    assert totals(wiki)[1] == 0
    repeat_in_other_words(wiki, REWORDED.values())
    assert totals(wiki)[1] == 4
    assert [wiki.active()[rule]["relapses"] for rule in REWORDED] == [1] * 4
    assert wiki.cli("repeats").count("already said it, and you said it again in 1 session") >= 1


@pytest.mark.slow
def test_a_model_counts_the_repeats_that_reflection_confirms(wiki, init, provider):
    init()
    ids = wiki.learn(*REWORDED)
    for id, (rule, quote) in zip(ids, REWORDED.items(), strict=True):
        provider.remarks = [{"quote": quote, "statement": f"{rule[:-1]}, unasked."}]

        def confirm(request, id=id):
            remarks = re.findall(r"(?m)^(\w+) \[remark", request.text)
            return {"operations": [{"type": "confirm", "ids": [id, *remarks]}]}

        provider.replies["reflect"] = confirm
        repeat_in_other_words(wiki, [quote])
    assert totals(wiki)[1] == 4


def test_before_any_delivery_it_is_too_early_to_tell(wiki, init):
    init()
    wiki.hear(LINT)
    assert "too early to tell" in wiki.cli("status")
    repeat_in_other_words(wiki, [REWORDED[LINT]])
    assert "you repeated 1 correction" in wiki.cli("status")
