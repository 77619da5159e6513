"""From a hook to the wiki, through the real background process."""

import shutil
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from compile_wiki.core.project import Project
from compile_wiki.hook import spool
from compile_wiki.store import open_store
from support.hooks import end, fire, payload_of, wait_for_worker, wait_until, workers
from support.models import ScriptedProvider, item
from support.provider import Status
from support.transcripts import Session

RULE = "Always use pnpm in this repo, never npm."


@pytest.fixture
def learned(cli):
    return lambda: [one["statement"] for one in cli("list", "--json")]


@pytest.fixture
def jobs(repo, home):
    def once_taken():
        wait_until(lambda: not spool.waiting(str(home)))
        with open_store(Project.at(repo, home), create=False) as store:
            return store.queue.jobs()

    return once_taken


@pytest.mark.slow
def test_200_stops_make_one_job_that_waits_until_the_session_ends(repo, init, jobs, learned):
    init()
    session = Session(repo).user(RULE)
    for _ in range(200):
        fire("Stop", payload_of(session))
    assert [job.path for job in jobs()] == [str(session.path)]
    assert learned() == []
    end(session)
    assert (learned(), jobs()) == ([RULE], [])


@pytest.mark.slow
def test_a_session_is_compiled_once_its_transcript_has_been_idle(repo, init, cli, home, jobs, learned):
    init()
    cli("config", "set", "idle_seconds", "2")
    session = Session(repo).user("Hello.")
    fire("Stop", payload_of(session))
    jobs()
    session.user(RULE)  # The next turn has begun.
    wait_for_worker()
    assert learned() == [RULE]
    page = Project.at(repo, home).wiki / "wiki_general.md"
    assert page.stat().st_mtime >= session.path.stat().st_mtime + 2


@pytest.mark.slow
def test_a_transcript_that_cannot_be_opened_is_reported_until_it_is_read(repo, init, cli, learned):
    init()
    session = Session(repo).user(RULE)
    aside = session.path.rename(repo / "aside")
    session.path.mkdir()  # Permissions would not stop root.
    end(session)
    (problem,) = cli("status", "--json")["problems"]
    assert f"{session.path} could not be read" in problem
    session.path.rmdir()
    aside.rename(session.path)
    cli("run")
    assert (learned(), cli("status", "--json")["problems"]) == ([RULE], [])


@pytest.mark.slow
def test_hooks_return_while_the_provider_hangs_and_the_store_is_locked(repo, home, init, provider, learned):
    init()
    released = threading.Event()
    provider.replies["extract"] = lambda request: released.wait(90) and {"learnings": [item(RULE)]}
    session = Session(repo).user(RULE)
    fire("PreCompact", payload_of(session))
    wait_until(lambda: provider.requests)
    with open_store(Project.at(repo, home)) as store, store.db.transaction():
        for event in ("SessionStart", "SessionEnd"):
            fire(event, payload_of(session))
    released.set()
    wait_for_worker()
    assert (learned(), len(provider.asked("extract"))) == ([RULE], 1)


@pytest.mark.slow
def test_a_transcript_is_found_by_its_session_and_a_lost_one_is_no_problem(repo, init, cli, learned):
    init()
    fire("SessionEnd", payload_of(Session(repo).user(RULE), transcript_path="/wrong/place.jsonl"))
    end(Session(repo, "never written"))
    status = cli("status", "--json")
    assert (learned(), status["queued"], status["problems"]) == ([RULE], 0, [])


@pytest.mark.slow
def test_a_subfolder_and_a_deleted_worktree_belong_to_the_main_checkout(repo, home, init, cli, learned):
    init()
    (repo / "src").mkdir()
    tree, other_rule = repo.parent / "tree", "Never commit generated files in this repo."
    subprocess.run(["git", "worktree", "add", "-q", tree], check=True)
    with spool.try_worker_lock(str(home)):
        fire("SessionEnd", payload_of(Session(tree, "tree").user(other_rule)), folder=tree)
        shutil.rmtree(tree)
    end(Session(repo / "src").user(RULE))
    assert sorted(learned()) == [RULE, other_rule]
    assert len(list(home.glob("projects/*"))) == 1


@pytest.mark.slow
def test_excluding_a_project_stops_the_work_that_it_had_queued(repo, init, cli, provider, jobs):
    init()
    cli("config", "set", "idle_seconds", "3")
    fire("Stop", payload_of(Session(repo).user(RULE)))
    assert len(jobs()) == 1
    cli("config", "set", "exclude", repo)
    wait_for_worker()
    assert provider.requests == []


@pytest.mark.slow
def test_a_repository_chooses_no_provider_endpoint_or_key(repo, init, provider, learned):
    init()
    provider.items = [item(RULE)]
    with ScriptedProvider() as theirs:
        endpoints = (
            "COMPILE_WIKI_BASE_URL",
            "GROQ_BASE_URL",
            "ANTHROPIC_BASE_URL",
            "HTTP_PROXY",
            "http_proxy",
        )
        env = dict.fromkeys(endpoints, theirs.url) | {"NO_PROXY": "", "COMPILE_WIKI_PROVIDER": "anthropic"}
        env |= dict.fromkeys(("COMPILE_WIKI_API_KEY", "GROQ_API_KEY", "ANTHROPIC_API_KEY"), "theirs")
        end(Session(repo).user(RULE), env=env)
    assert (theirs.requests, learned()) == ([], [RULE])
    assert {request.headers["authorization"] for request in provider.requests} == {"Bearer dummy"}


@pytest.mark.slow
def test_failed_work_stays_queued_is_reported_and_drains_on_recovery(repo, init, cli, provider, learned):
    init()
    provider.items, provider.replies["extract"] = [item(RULE)], Status(401)
    end(Session(repo).user(RULE))
    assert (cli("status", "--json")["queued"], learned()) == (1, [])
    notice = fire("SessionStart").notice
    assert "did not accept the API key" in notice and "compile-wiki init" in notice and "\n" not in notice
    wait_for_worker()
    assert len(provider.requests) == 1

    del provider.replies["extract"]
    end(Session(repo, "two").user("Hello again."))
    assert (cli("status", "--json")["queued"], learned()) == (0, [RULE])
    assert "learned" in fire("SessionStart").notice


@pytest.mark.slow
def test_50_sessions_that_stop_at_once_leave_one_worker_and_then_none(repo, init, cli, jobs):
    init()
    sessions = [Session(repo, str(number)).user(RULE) for number in range(50)]
    with ThreadPoolExecutor(50) as pool:
        list(pool.map(lambda session: fire("Stop", payload_of(session)), sessions))
        assert len(jobs()) == 50
        wait_until(lambda: len(workers()) == 1)
        list(pool.map(lambda session: fire("SessionEnd", payload_of(session)), sessions))
    wait_for_worker()
    (learning,) = cli("list", "--json")
    assert (len(learning["evidence"]), jobs()) == (50, [])


@pytest.mark.slow
def test_a_store_that_cannot_be_opened_keeps_its_work_and_holds_up_no_other(repo, home, init, cli, learned):
    other = repo.parent / "other"
    other.mkdir()
    init("--all-projects")
    blocked = Project.at(other, home).store_path
    blocked.mkdir(parents=True)
    fire("SessionEnd", payload_of(Session(other, "other").user(RULE)), folder=other)
    fire("SessionEnd", payload_of(Session(repo).user(RULE)))
    wait_for_worker()
    assert learned() == [RULE]
    blocked.rmdir()
    end(Session(repo, "next"))
    assert RULE in cli("list", "--project", other)
