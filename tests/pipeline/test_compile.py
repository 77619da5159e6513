import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support.models import item
from support.provider import CutOff, Prose, Refusal, Status
from support.transcripts import Session

RULE = "Always run the linter before committing."


def wiki_state(cli):
    wiki = Path(cli("status", "--json")["wiki"])
    commits = subprocess.check_output(["git", "log", "--format=%H"], cwd=wiki)
    return commits, {path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in wiki.glob("*.md")}


def statements(cli):
    return [row["statement"] for row in cli("list", "--json")]


def long_session(repo, turns=120):
    session = Session(repo)
    for turn in range(turns):
        session.user(f"Please look at part {turn} of the report. " + "It needs more work. " * 12)
    return session.user(RULE)


def test_a_second_run_makes_no_call_no_write_and_no_commit(repo, provider, cli):
    provider.items = [item(RULE)]
    Session(repo).user(RULE)
    cli("run")
    before, calls = wiki_state(cli), len(provider.requests)
    assert "Nothing new" in cli("run")
    assert (wiki_state(cli), len(provider.requests)) == (before, calls)
    assert statements(cli) == [RULE]


def test_only_new_lines_are_sent_and_a_fork_adds_none(repo, provider, cli):
    session = Session(repo).user("The first request.")
    cli("run")
    shutil.copy(session.path, session.path.with_name("fork.jsonl"))
    session.user("The second request.")
    cli("run")
    digests = [request.text.partition("Digest:\n")[2] for request in provider.requests]
    assert digests == ["USER: The first request.", "USER: The second request."]


def test_an_invented_quote_is_dropped_and_counted(repo, provider, cli):
    provider.replies["extract"] = {"learnings": [item(RULE), item("We deploy on Fridays.")]}
    Session(repo).user(RULE)
    assert cli("run", "--json")["dropped"] == {"its quote is not in the transcript": 1}
    assert statements(cli) == [RULE]


def test_a_dry_run_shows_just_what_is_then_sent_and_saves_nothing(repo, provider, cli, home):
    long_session(repo)
    plan = cli("run", "--show-requests", "--json")
    assert not provider.requests and not home.exists()
    assert plan["calls"] > 1 and plan["cost_usd"] > 0
    cli("run")
    sent = sorted((request.system, request.text) for request in provider.requests)
    assert sorted((request["system"], request["text"]) for request in plan["requests"]) == sent


def test_a_large_job_asks_first(repo, provider, cli, monkeypatch):
    monkeypatch.setenv("COMPILE_WIKI_INPUT_PRICE", "1000")
    Session(repo).user(RULE)
    assert "--yes" in cli("run", status=2)
    assert "Go ahead?" in cli("run", input="n\n")
    assert not provider.requests and cli("status", "--json")["queued"] == 0


def test_a_key_in_the_shell_is_not_spent_unless_a_provider_was_chosen(repo, provider, cli, monkeypatch):
    monkeypatch.delenv("COMPILE_WIKI_PROVIDER")
    monkeypatch.setenv("GROQ_API_KEY", "dummy")
    Session(repo).user(RULE)
    cli("run")
    assert statements(cli) == [RULE] and not provider.requests


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "status", "cure"),
    [
        (Status(401), 1, "key"),
        (Status(404), 1, "config set model"),
        (Status(413), 1, "request_tokens"),
        (Status(429, headers={"retry-after": "3600"}), 3, "limit"),
        (Status(503), 1, "again"),
        (Refusal(), 1, "model"),
        (CutOff(), 1, "reply_tokens"),
        (Prose(), 1, "model"),
    ],
)
def test_a_failed_call_loses_nothing_even_if_the_transcript_expires(repo, provider, cli, fault, status, cure):
    provider.items, provider.replies["extract"] = [item(RULE)], fault
    session = Session(repo).user(RULE)
    assert cure in cli("run", status=status)
    report = cli("status", "--json")
    assert report["queued"] == 1 and cure in report["problems"][0]
    session.path.unlink()
    provider.replies.clear()
    cli("run")
    report = cli("status", "--json")
    assert (statements(cli), report["queued"], report["problems"]) == ([RULE], 0, [])


@pytest.mark.parametrize("fault", [Status(413), CutOff()])
def test_a_request_that_is_too_large_is_split(repo, provider, cli, fault):
    provider.items = [item(RULE)]
    provider.replies["extract"] = lambda r: fault if len(r.text) > 5000 else provider.extracted(r)
    long_session(repo, 50)
    cli("run")
    answered = "\n".join(request.text for request in provider.requests if len(request.text) <= 5000)
    assert all(f"part {turn} of" in answered for turn in range(50))
    assert statements(cli) == [RULE]


@pytest.mark.slow
@pytest.mark.parametrize("fault", [Prose(), Status(400), Status(422)])
def test_a_session_that_always_fails_is_parked_and_holds_up_no_other(fault, repo, provider, cli):
    provider.items = [item(RULE)]
    provider.replies["extract"] = lambda r: fault if "cursed" in r.text else provider.extracted(r)
    Session(repo, "empty").path.touch()
    Session(repo, "bad").user("A cursed request.")
    Session(repo, "good").user(RULE)
    for _ in range(3):
        cli("run", status=1)
    calls = len(provider.requests)
    assert "no usable reply" in cli("run")
    assert (statements(cli), len(provider.requests)) == ([RULE], calls)
    provider.replies.clear()
    cli("run", "--model", "another")
    assert cli("status", "--json")["problems"] == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "advice", "most_calls", "later_runs"),
    [
        (Status(400), "config set model", 2, 2),
        (CutOff("<think>Let me see"), "reply_tokens", 1, 2),
        (CutOff(), "reply_tokens", 7, 0),
    ],
)
def test_a_fault_of_every_request_is_named_and_parks_nothing(
    fault, advice, most_calls, later_runs, repo, provider, cli
):
    provider.items, provider.replies["extract"] = [item(RULE)], fault
    long_session(repo, 50)
    planned = cli("run", "--dry-run", "--json")["calls"]
    assert advice in cli("run", status=1)
    assert len(provider.requests) <= most_calls * planned
    for _ in range(later_runs):
        assert "no usable reply" not in cli("run", status=1)
    provider.replies.clear()
    cli("run")
    assert statements(cli) == [RULE]


def test_at_the_daily_cap_work_waits_and_no_chunk_is_paid_for_twice(repo, provider, cli, monkeypatch):
    provider.items = [item(RULE)]
    monkeypatch.setenv("COMPILE_WIKI_MODEL", "unpriced")
    monkeypatch.setenv("COMPILE_WIKI_DAILY_CALLS", "1")
    long_session(repo)
    assert "daily_calls" in cli("run", status=3)
    assert len(provider.requests) == cli("status", "--json")["calls_today"] == 1
    monkeypatch.setenv("COMPILE_WIKI_DAILY_CALLS", "99")
    cli("run")
    assert len({request.text for request in provider.requests}) == len(provider.requests) > 2
    assert statements(cli) == [RULE]


def test_a_diagnosis_that_a_later_chunk_disproves_is_not_active(repo, provider, cli):
    first, final = "The login test flakes because of DNS.", "The login test flakes because of the clock."
    provider.items, provider.relations[first, final] = [item(first), item(final)], "supersedes"
    session = Session(repo).user("Why does it flake?").assistant(first)
    for turn in range(80):
        session.user(f"Try idea {turn}. " + "It needs more work. " * 12)
    session.assistant(final)
    cli("run")
    assert len(provider.asked("extract")) > 1
    assert statements(cli) == [final]


def test_secrets_reach_neither_the_provider_nor_any_file_of_ours(repo, provider, cli, user_home, monkeypatch):
    key, private, own = "ghp_" + "Zx9" * 12, "the salary list", "ACME-448812"
    monkeypatch.setenv("COMPILE_WIKI_REDACT", r"ACME-\d+")
    text = f"{RULE} Use {key} for {own}. <private>{private}</private>"
    provider.items = [item(RULE)]
    session = Session(repo).user(text).assistant(text).fail(f"deploy {key}", f"Error: denied {text}")
    session.bash("deploy --fixed").fail("make", f"Error: {text}")
    cli("run")
    cli("remember", f"The token for {own} is {key}")
    session.path.unlink()
    everything = b"".join(path.read_bytes() for path in user_home.rglob("*") if path.is_file())
    everything += b"".join(request.raw for request in provider.requests)
    assert RULE.encode() in everything
    assert not [secret for secret in (key, private, own) if secret.encode() in everything]


def test_run_finds_subfolders_and_worktrees_but_not_a_lookalike_project(repo, cli, tmp_path):
    worktree, lookalike = tmp_path / "elsewhere", tmp_path / "shop.src"
    subprocess.run(["git", "worktree", "add", "-q", worktree], check=True)
    for folder in (repo / "src", lookalike):
        folder.mkdir()
    Session(repo / "src", "sub").user(RULE)
    Session(worktree, "tree").user("Never deploy on Fridays.")
    Session(lookalike, "other").user("Always indent with tabs.")
    cli("run")
    assert sorted(statements(cli)) == [RULE, "Never deploy on Fridays."]


def test_since_leaves_older_sessions_for_later(repo, cli):
    Session(repo, "old", "2026-01-01T10:00:00Z").user("Never deploy on Fridays.")
    Session(repo, "new", "2026-06-01T10:00:00Z").user(RULE)
    cli("run", "--since", "2026-03-01")
    assert statements(cli) == [RULE]
    cli("run")
    assert len(statements(cli)) == 2
    assert "2026-03-01" in cli("run", "--since", "01/03/2026", status=2)


def test_the_demo_shows_repeats_a_page_a_diff_the_context_and_a_guard_and_leaves_nothing(cli, user_home):
    output = cli("demo")
    assert "## Known issues" in output and "\n+- " in output and "\n-- " in output
    assert "Use uv add, never pip.\n  3 sessions" in output
    assert "<compiled-memory>" in output
    assert re.search(r"breaks a rule of the user's.\n.*never pip.*\n.*Found: pip install stripe", output)
    assert "[†](#^" in output and "from recorded replies of a large Claude model" in output
    assert re.search(r"(?m)^\+.*requests.*\[†\]", output), "Record the demo's replies again."
    assert [path.name for path in user_home.rglob("*")] == [".claude"]


@pytest.mark.slow
@pytest.mark.parametrize("is_cured", [True, False])
def test_after_three_runs_of_prose_the_backlog_gets_a_last_chance_on_recovery(repo, provider, cli, is_cured):
    provider.items, provider.replies["extract"] = [item(RULE)], Prose()
    Session(repo).user(RULE)
    for _ in range(3):
        cli("run", status=1)
    provider.replies["extract"] = lambda r: (
        provider.extracted(r) if is_cured or RULE not in r.text else Prose()
    )
    Session(repo, "two").user("Hello again.")
    cli("run", status=0 if is_cured else 1)
    assert (statements(cli), cli("status", "--json")["queued"]) == (([RULE], 0) if is_cured else ([], 1))
    calls = len(provider.requests)
    Session(repo, "three").user("Hello once more.")
    cli("run")
    assert len(provider.requests) == calls + 1


@pytest.mark.slow
def test_one_new_learning_costs_no_more_in_a_large_store(wiki, provider):
    def sent_with(size, rule):
        wiki.learn(*(f"Always run check {size}-{n} before a commit." for n in range(size)), topic=f"t{size}")
        provider.items = [item(rule)]
        provider.requests.clear()
        wiki.hear(rule)
        assert provider.asked("judge")
        return len(provider.requests), sum(len(request.text) for request in provider.requests)

    few_calls, few_chars = sent_with(20, "Always run the linter before a commit.")
    calls, chars = sent_with(1000, "Always run the speller before a commit.")
    assert calls == few_calls and chars <= few_chars * 1.2


def test_large_tool_output_is_clipped_before_it_is_sent(repo, provider, cli):
    noise = "".join(f"error: step {number} went wrong\n" for number in range(20_000))
    Session(repo).user(RULE).bash("cat build.log", noise).fail("make", noise)
    cli("run")
    (request,) = provider.requests
    assert "error: step" in request.text and len(request.text) < 1000


@pytest.mark.slow
def test_projects_with_names_alike_keep_apart_under_a_custom_config_folder(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "custom"))
    roots = [tmp_path.resolve() / name for name in ("work/api", "play/api", "商店", "博客")]
    for number, root in enumerate(roots):
        root.mkdir(parents=True)
        Session(root, str(number)).user(f"Always use port 800{number} in this repo.")
    for number, root in enumerate(roots):
        cli("run", "--project", root)
        (learning,) = cli("list", "--project", root, "--json")
        assert f"800{number}" in learning["statement"]
    wikis = [Path(cli("status", "--project", root, "--json")["wiki"]) for root in roots]
    assert len(set(wikis)) == 4 and wikis[0].is_relative_to(tmp_path / "custom")


def test_a_new_model_retries_what_was_parked_whichever_session_it_compiles(repo, provider, cli):
    provider.items, provider.replies["extract"] = [item(RULE)], Prose()
    Session(repo).user(RULE)
    for _ in range(3):
        cli("run", status=1)
    provider.replies.clear()
    cli("run", Session(repo, "two").user("Hello again.").path, "--model", "another")
    assert (statements(cli), cli("status", "--json")["queued"]) == ([RULE], 0)
