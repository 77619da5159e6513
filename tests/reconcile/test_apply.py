from itertools import permutations

import pytest

from support.models import item
from support.transcripts import Session

NPM, PNPM, BUN = "Install packages with npm.", "Install packages with pnpm.", "Install packages with bun."


@pytest.fixture
def said(repo, provider, cli):
    """Compile one session in which this was said, in this month of 2026."""
    provider.relations |= dict.fromkeys([(NPM, PNPM), (NPM, BUN), (PNPM, BUN)], "supersedes")

    def compile_one(text, month, role="user", **fields):
        provider.items = [item(text, **fields)]
        session = Session(repo, f"{text}{month}{role}", f"2026-{month:02}-01T10:00:00Z").user("Go on.")
        cli("run", getattr(session, role)(text).path)

    return compile_one


def statuses(cli):
    return {row["statement"]: row["status"] for row in cli("list", "--all", "--json")}


def id_of(cli, statement):
    return next(row["id"] for row in cli("list", "--all", "--json") if row["statement"] == statement)


@pytest.mark.slow
@pytest.mark.parametrize("order", list(permutations([(NPM, 1), (PNPM, 2), (BUN, 3)])))
def test_the_later_utterance_wins_in_any_order(said, cli, order):
    for text, month in order:
        said(text, month)
    assert statuses(cli) == {NPM: "superseded", PNPM: "superseded", BUN: "active"}


@pytest.mark.slow
@pytest.mark.parametrize("order", list(permutations([(NPM, 1), (PNPM, 2), (NPM, 3)])))
def test_going_back_to_an_old_rule_wins_in_any_order(said, cli, order):
    for text, month in order:
        said(text, month)
    assert statuses(cli) == {NPM: "active", PNPM: "superseded"}


@pytest.mark.slow
@pytest.mark.parametrize("order", list(permutations([(NPM, 1, "user"), (PNPM, 2, "assistant")])))
def test_a_later_claim_waits_instead_of_replacing_the_users_rule(said, cli, order):
    for utterance in order:
        said(*utterance)
    assert statuses(cli) == {NPM: "active", PNPM: "proposed"}
    cli("review", "--keep", id_of(cli, PNPM))
    assert statuses(cli) == {NPM: "superseded", PNPM: "active"}


def test_a_pin_outlasts_the_users_later_words(said, cli):
    said(NPM, 1)
    cli("pin", id_of(cli, NPM))
    said(PNPM, 2)
    assert statuses(cli) == {NPM: "active", PNPM: "proposed"}


@pytest.mark.slow
def test_five_wordings_make_one_learning_with_five_sources(said, provider, cli):
    wordings = [f"Install packages with pnpm {how}." for how in ("only", "always", "here", "please", "now")]
    provider.relations |= dict.fromkeys(permutations(wordings, 2), "same")
    scores = []
    for text in wordings:
        said(text, 1)
        (learning,) = cli("list", "--all", "--json")
        scores.append(learning["score"])
    assert len(learning["evidence"]) == 5
    assert scores == sorted(set(scores))


def test_an_assistants_echo_reinforces_nothing(said, cli):
    said(PNPM, 1, importance=5)
    before = cli("list", "--all", "--json")
    said(PNPM, 2, "assistant")
    assert cli("list", "--all", "--json") == before


def test_an_echo_of_the_profile_is_not_learned_for_the_project(said, cli):
    cli("remember", "--global", PNPM)
    said(PNPM, 2, "assistant")
    assert [row["global"] for row in cli("list", "--all", "--json")] == [True]


@pytest.mark.slow
def test_no_paraphrase_brings_back_what_was_forgotten_but_the_users_later_words_do(said, provider, cli, repo):
    paraphrase = "Packages install through pnpm."
    provider.relations[PNPM, paraphrase] = "same"
    said(PNPM, 1)
    cli("forget", id_of(cli, PNPM))
    said(paraphrase, 2)
    assert statuses(cli) == {PNPM: "retired"}
    Session(repo, "today", None).user(paraphrase)
    cli("run")
    assert statuses(cli) == {PNPM: "active"}


def test_a_refinement_keeps_the_id_and_takes_the_fuller_words(said, provider, cli):
    fuller = "Install packages with pnpm, from the repository root."
    provider.relations[PNPM, fuller] = "refines"
    said(PNPM, 1)
    id = id_of(cli, PNPM)
    said(fuller, 2)
    assert [(row["id"], row["statement"]) for row in cli("list", "--all", "--json")] == [(id, fuller)]


def test_a_judge_cannot_merge_a_plain_reversal(said, provider, cli):
    old, new = "Use pnpm, not npm.", "Use npm, not pnpm."
    provider.relations[old, new] = "same"
    said(old, 1)
    said(new, 2)
    assert statuses(cli) == {old: "superseded", new: "active"}


def test_with_no_verdict_a_suspected_reversal_waits_for_review(said, provider, cli):
    provider.replies["judge"] = {"verdicts": []}
    said(NPM, 1)
    said(PNPM, 2)
    assert statuses(cli) == {NPM: "active", PNPM: "proposed"}
    assert cli("review", "--json")[0]["replaces"] == id_of(cli, NPM)


@pytest.mark.slow
def test_scores_fade_with_the_projects_activity_but_a_proven_rule_does_not(said, cli):
    said("The cache lives in Redis.", 1, kind="fact")
    said(NPM, 1, importance=4)
    assert [row["score"] for row in cli("list", "--json")] == [3, 4]
    said("Deploy on Tuesdays.", 4)
    assert [row["score"] for row in cli("list", "--json")][:2] == [pytest.approx(3 * 0.4066, abs=0.001), 4]


def test_the_users_rule_is_not_lost_between_two_later_claims_that_were_compiled_first(said, cli):
    said(PNPM, 3, "assistant")
    said(NPM, 2, "assistant")
    said(NPM, 1)
    assert statuses(cli) == {NPM: "active", PNPM: "proposed"}


@pytest.mark.slow
def test_the_users_later_words_win_although_a_claim_closed_them_later_still(said, cli):
    for utterance in [(PNPM, 4, "assistant"), (NPM, 1, "assistant"), (PNPM, 2), (NPM, 3)]:
        said(*utterance)
    assert statuses(cli) == {NPM: "active", PNPM: "superseded"}


@pytest.mark.slow
def test_a_proposal_that_was_overtaken_does_not_unseat_a_pin(said, cli):
    said(NPM, 2)
    cli("pin", id_of(cli, NPM))
    said(PNPM, 3)
    said(BUN, 4)
    said(NPM, 1)
    assert statuses(cli) == {NPM: "active", PNPM: "superseded", BUN: "proposed"}


@pytest.mark.slow
@pytest.mark.parametrize(("reread_as", "status"), [(None, "proposed"), (BUN, "superseded")])
def test_a_rule_is_offered_again_when_a_redo_takes_back_what_replaced_it(
    said, provider, cli, repo, reread_as, status
):
    said(NPM, 1)
    provider.items = [item(PNPM)]
    session = Session(repo, "misread", "2026-02-01T10:00:00Z").user(PNPM)
    cli("run")
    provider.items = [item(PNPM, reread_as)] if reread_as else []
    cli("run", session.path, "--redo", "--model", "another")
    assert statuses(cli)[NPM] == status
