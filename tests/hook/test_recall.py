"""The recall hooks, run as registered."""

import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from compile_wiki.core.text.dates import timestamp
from support.hooks import fire
from support.models import item
from support.transcripts import Session

ERROR = "Traceback (most recent call last):\n  File \"{file}\", line {line}, in <module>\nKeyError: '{name}'"
RULE = "Invoices round half up to whole cents in billing/invoice.py."


@pytest.fixture(autouse=True)
def hooks_installed(repo, init):
    init("--provider", "offline", "--yes")


def failure(name="SHOP_DB_URL", session="next"):
    error = "Exit code 1\n" + ERROR.format(file="/tmp/other/run.py", line=99, name=name)
    payload = {"session_id": session, "tool_input": {"command": "python run.py"}, "error": error}
    return fire("PostToolUseFailure", payload).context


def prompt(text, session="next"):
    return fire("UserPromptSubmit", {"session_id": session, "prompt": text}).context


def read(path, session="next", **fields):
    tool_input = {"file_path": str(path), **fields}
    return fire("PostToolUse", {"session_id": session, "tool_input": tool_input}).context


def fixed_session(repo):
    session = Session(repo).user("Seed it.")
    session.fail("python seed.py", ERROR.format(file=repo / "seed.py", line=4, name="SHOP_DB_URL"))
    return session.bash("SHOP_DB_URL=sqlite:// python seed.py")


def test_a_known_error_brings_its_fix_and_date_once_and_a_lookalike_nothing(repo, cli):
    fixed_session(repo)
    cli("run")
    assert failure("OTHER_URL") == ""
    context = failure()
    assert "2026-03-01" in context and "SHOP_DB_URL=sqlite://" in context
    assert failure() == ""
    fire("SessionStart", {"session_id": "next", "source": "compact"})
    assert failure() == context


def test_a_fix_that_a_person_rejected_or_has_yet_to_accept_is_not_told(repo, cli):
    fixed_session(repo)
    cli("config", "set", "review", "required")
    cli("run")
    assert failure() == ""
    (id,) = [row["id"] for row in cli("review", "--json")]
    cli("review", "--keep", id)
    assert "SHOP_DB_URL=sqlite://" in failure()
    cli("config", "set", "review", "optional")
    cli("forget", id)
    assert failure(session="later") == ""


def test_an_ordinary_red_test_is_recalled_only_with_its_error_until_it_is_forgotten(repo, cli):
    output = "FAILED tests/test_cart.py::test_total - AssertionError: assert 5 == 500"
    Session(repo).user("Go.").fail("pytest", output).edit("cart.py", "/ 100", "").bash("pytest", "1 passed")
    cli("run")
    payload = {"tool_input": {"command": "pytest -q"}, "error": f"Exit code 1\n{output}"}
    (learning,) = cli("list", "--all", "--json")
    told = fire("PostToolUseFailure", payload).context
    assert "cart.py" in told and f"[{learning['id']}]" in told
    assert "cart.py" not in cli("context") + read(repo / "cart.py")
    cli("forget", learning["id"])
    assert fire("PostToolUseFailure", payload | {"session_id": "later"}).context == ""


def test_a_file_brings_its_learnings_once_also_in_a_worktree(repo, cli, tmp_path):
    cli("remember", RULE)
    subprocess.run(["git", "worktree", "add", "-q", tmp_path / "tree"], check=True)
    assert read(repo / "billing/tax.py") == read(tmp_path / "billing/invoice.py") == ""
    assert RULE in read(repo / "billing/invoice.py")
    assert read(repo / "billing/invoice.py") == ""
    assert RULE in read(tmp_path / "tree/billing/invoice.py", "other")


def test_only_a_strong_match_brings_learnings_and_at_most_three(cli):
    for number in range(5):
        cli("remember", f"Invoices of region {number} round half up to whole cents.", "--kind", "fact")
    assert prompt("Please fix the tests and update the file.") == prompt("Show me an invoice.") == ""
    assert prompt("<task-notification>invoices round half up to whole cents") == ""
    assert prompt("Why is the invoice rounding off by a cent?").count("\n- [") == 3


def test_two_shared_words_bring_nothing(wiki):
    wiki.learn("The nightly export is slow.", kind="fact")
    assert prompt("Export the palette for the nightly theme as a stylesheet.") == ""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("statement", "report"),
    [
        ("`merge_records` keeps the fuller row.", "People show up twice. Fix merge_records."),
        ("under2camel keeps HTTP in capitals.", "Names come out mangled by strutils.under2camel()."),
        ("The fuller row wins.", "People show up twice. See crm/dedupe.py:14."),
        ("The fuller row wins.", "People show up twice. Fix merge_records."),
    ],
)
def test_a_bug_report_is_known_by_the_file_or_symbol_that_it_names(wiki, repo, statement, report):
    (repo / "crm").mkdir()
    (repo / "crm/dedupe.py").write_text("def merge_records(): ...\ndef split_names(): ...\n")
    wiki.learn(statement, kind="decision", files=["crm/dedupe.py"])
    (other,) = wiki.learn("`split_names` cuts at the last space.", kind="decision", files=["crm/names.py"])
    assert statement not in started()
    told = prompt(report)
    assert statement in told and other not in told


@pytest.fixture
def hub(wiki, repo):
    """A file of six long functions, with a learning about each and one about none."""
    jobs = ["tax", "refund", "invoice", "coupon", "ledger", "payout"]
    bodies = [f"def make_{job}():\n    {job} = 1\n" + "    pass\n" * 48 for job in jobs]
    (repo / "shop.py").write_text("".join(bodies))
    statements = [f"`make_{job}` must be idempotent." for job in jobs]
    wiki.learn(*statements, "Webhooks arrive twice on Sundays.", kind="fact", files=["shop.py"])
    return repo / "shop.py"


def test_a_hub_file_brings_only_what_bears_on_the_part_that_is_changed(hub):
    assert read(hub) == read(hub, offset=51, limit=40) == ""
    told = read(hub, old_string="ledger = 0", new_string="ledger = 1")
    assert "make_ledger" in told and told.count("\n- [") == 1


def test_a_fact_about_a_large_file_waits_for_a_task_that_it_bears_on_and_so_is_told_at_the_start(wiki, repo):
    file = repo / "shop.py"
    file.write_text("pass\n" * 2000)
    wiki.learn("Webhooks arrive twice on Sundays.", kind="fact", files=["shop.py"])
    assert read(file) == read(file, old_string="a", new_string="b") == ""
    assert "Webhooks" in started(session="third")
    assert prompt("Look into the Sunday webhook backlog, please.", "other") == ""
    assert "Webhooks" in read(file, "other")


def test_a_large_file_brings_one_pitfall_with_any_change(wiki, repo):
    file = repo / "shop.py"
    file.write_text("pass\n" * 2000)
    wiki.learn("Webhooks arrive twice on Sundays.", "Totals overflow.", kind="pitfall", files=["shop.py"])
    assert read(file) == started() == ""
    assert read(file, old_string="a", new_string="b").count("\n- [") == 1
    assert read(file, old_string="b", new_string="c") == ""


def test_a_file_that_does_many_things_is_not_enough(wiki, repo):
    (repo / "crm.py").write_text("".join(f"def step_{number}(): ...\n" for number in range(20)))
    wiki.learn("The fuller row wins.", kind="decision", files=["crm.py"])
    assert prompt("Can you tidy the imports of crm.py?") == ""
    assert "fuller row" in prompt("crm.py drops the fuller row.")


@pytest.mark.parametrize(("files", "comes_on_reading"), [(3, True), (30, False)])
def test_a_crowded_folders_learning_waits_for_a_change(wiki, repo, files, comes_on_reading):
    (repo / "billing").mkdir()
    for number in range(files):
        (repo / f"billing/part{number}.py").write_text("pass\n")
    wiki.learn("Amounts are whole cents.", kind="fact", files=["billing"])
    assert ("whole cents" in read(repo / "billing/part0.py")) == comes_on_reading
    assert "whole cents" in read(repo / "billing/part0.py", "other", old_string="a", new_string="b")


def test_a_name_that_is_all_over_the_project_brings_nothing(wiki, repo):
    for number in range(40):
        (repo / f"part{number}.py").write_text("print(tenant_key)\n")
    subprocess.run(["git", "add", "."], check=True)
    wiki.learn("`tenant_key` is hashed by `mask_label`.", kind="fact")
    assert prompt("Log the tenant_key too.") == ""
    assert "is hashed" in prompt("Log the mask_label too.")


def test_a_name_that_only_starts_like_one_in_the_file_brings_nothing(wiki, repo):
    (repo / "crm.py").write_text("class CustomerMerger: ...\n")
    wiki.learn("The fuller row wins.", kind="decision", files=["crm.py"])
    assert prompt("Rename CustomerAddress.") == ""
    assert "fuller row" in prompt("Fix CustomerMerger.")


def test_one_of_a_files_many_functions_is_not_enough(wiki, repo):
    (repo / "crm.py").write_text("".join(f"def step_{number}(): ...\n" for number in range(20)))
    wiki.learn("The fuller row wins.", kind="decision", files=["crm.py"])
    assert prompt("Where is step_7 called?") == ""
    assert "fuller row" in prompt("step_7 drops the fuller row.")


def test_a_hub_file_brings_what_bears_on_the_task_and_the_prompt_is_not_stored(hub, wiki):
    assert prompt("Look into the Sunday webhook backlog, please.") == ""
    told = read(hub)
    assert "Webhooks arrive twice" in told and told.count("\n- [") == 1
    assert "webhook" not in "".join(path.read_text() for path in wiki.project.folder.glob("deliveries/*"))


def test_a_rule_for_a_hub_file_comes_with_any_change_to_it(hub, wiki):
    wiki.learn("Keep the functions in alphabetical order.", files=["shop.py"])
    assert read(hub) == ""
    assert "alphabetical" in read(hub, edits=[{"old_string": "a", "new_string": "b"}])


def test_writing_a_symbol_brings_what_is_known_of_it(wiki, repo):
    wiki.learn("`load_prices` returns cents.", kind="fact")
    assert read(repo / "new.py", content="load_stock()") == ""
    assert "returns cents" in read(repo / "new.py", content="total = shop.load_prices()")


def test_what_was_deleted_on_its_page_or_superseded_is_never_delivered(cli):
    cli("remember", "Serve thumbnails from Cloudflare, not Fastly.")
    cli("remember", "Serve thumbnails from Fastly, not Cloudflare.")
    context = prompt("Where do we serve thumbnails from, Fastly or Cloudflare?")
    assert "from Fastly, not" in context and "from Cloudflare, not" not in context
    page = Path(cli("status", "--json")["wiki"], "wiki_general.md")
    page.write_text(page.read_text().partition("- Serve")[0])
    assert prompt("Where do we serve thumbnails from, Fastly or Cloudflare?", "other") == ""


def test_a_rule_compiled_since_the_session_began_arrives_with_the_next_prompt(cli):
    cli("remember", "Never deploy on Fridays.")
    fire("SessionStart", {"session_id": "next", "source": "startup"})
    assert prompt("Go on.") == prompt("Can we deploy on Fridays?") == ""
    cli("remember", RULE)
    assert RULE in prompt("Go on.")
    assert prompt("Go on.") == ""


def test_each_subagent_gets_the_rules_and_no_facts(cli):
    cli("remember", RULE)
    cli("remember", "The cache lives in Redis.", "--kind", "fact")
    fire("SessionStart", {"session_id": "next", "source": "startup"})
    for agent in ("first", "second"):
        context = fire("SubagentStart", {"session_id": "next", "agent_id": agent}).context
        assert RULE in context and "Redis" not in context


def started(source="startup", session="next"):
    return fire("SessionStart", {"session_id": session, "source": source}).context


def test_the_latest_unfinished_handoff_of_the_branch_starts_the_next_session(repo, cli):
    def worked_on(name, **where):
        session = Session(repo, name, **where).user(f"Build {name}.").edit(f"{name}.py")
        return session.assistant(f"Half of {name} is in place. The next step is its tests.")

    worked_on("stale", at="2026-01-01T10:00:00Z")
    cli("run")
    assert started() == ""
    worked_on("refunds", at=None)
    elsewhere = worked_on("search", at=None, branch="other")
    Session(repo, "done", None).user("Fix the typo.").edit("README.md").assistant("The typo is fixed.")
    cli("run")
    context = started()
    assert "unverified" in context and "Goal: Build refunds." in context and "Changed: refunds.py" in context
    assert "search" not in context and "typo" not in context
    assert "Goal: Build search." in started("compact", elsewhere.id)
    folder = Path(cli("status", "--json")["store"]).parent
    assert (folder / "handoff.md").read_text().count("\n## ") == 4
    assert "- The typo is fixed. (README.md)" in (folder / "changelog.md").read_text()


def test_a_handoff_is_stale_once_a_later_session_has_taken_its_work_up(repo, cli):
    earlier = timestamp(datetime.now(UTC) - timedelta(hours=5))
    first = Session(repo, "first", earlier).user("Build refunds.").edit("refunds.py")
    first.assistant("The next step is its tests.")
    cli("run")
    assert "Goal: Build refunds." in started()
    Session(repo, "second", None).user("Finish it.").edit("refunds.py").assistant("It is done.")
    cli("run")
    assert started() == ""


def test_a_handoff_arrives_on_a_detached_head(repo, cli):
    subprocess.run(["git", "checkout", "-q", "--detach"], check=True)
    Session(repo, at=None, branch="HEAD").user("Build refunds.").assistant("The next step is its tests.")
    cli("run")
    assert "Goal: Build refunds." in started()


@pytest.mark.slow
def test_a_model_writes_the_handoff_in_the_extraction_call(repo, cli, provider):
    summary = {
        "goal": "Ship refunds.",
        "state": "API done.",
        "next_steps": "Add the UI.",
        "blockers": "No design.",
    }
    provider.replies["extract"] = {"learnings": [item(RULE)], "handoff": summary}
    Session(repo, at=None).user(RULE).edit("refunds.py")
    cli("run")
    assert all(text in started() for text in [*summary.values(), "refunds.py"])
    assert len(provider.requests) == 1
