import pytest

from compile_wiki.core.learning import Learning, make_id
from compile_wiki.core.project import Project
from compile_wiki.core.text.dates import timestamp
from compile_wiki.hook.shared.snapshot import length
from compile_wiki.pipeline import publish
from compile_wiki.store import open_store
from support.hooks import end, fire, wait_for_worker
from support.transcripts import Session


@pytest.fixture(autouse=True)
def installed(repo, init):
    init()


def start(source, session="session"):
    return fire("SessionStart", {"source": source, "session_id": session})


@pytest.mark.slow
def test_of_5000_learnings_the_best_are_injected_whole_and_within_the_limit(repo, home, cli):
    project, now = Project.at(repo, home), timestamp()
    with open_store(project) as store, publish.editing(project, store, "import"):
        for n in range(5000):
            text = f"Service {n} shows 🚀🚀🚀🚀 while it starts, and nothing else."
            learning = Learning(make_id(text), "convention", text, now, topic=f"t{n % 9}", trust="user")
            learning.pinned = n == 4321
            store.learnings.save(learning)
    assert 5800 < length(start("startup").context) <= 6000
    cli("config", "set", "context_chars", "50000")
    answer = start("startup")
    entries = answer.context.split("\n")[2:-1]
    assert 8000 < length(answer.context + answer.notice) <= 9000
    assert "Service 4321 " in entries[0]
    assert all(entry.endswith("and nothing else.") for entry in entries)


def test_a_resume_gets_only_what_is_new_and_a_compaction_gets_all_again(cli):
    cli("remember", "Use pnpm.")
    first = start("startup").context
    assert "Use pnpm." in first
    assert {start(source).context for source in ("resume", "clear", "compact")} == {first}
    cli("remember", "Deploy from main.")
    resumed = start("resume").context
    assert "Deploy from main." in resumed and "pnpm" not in resumed
    assert start("resume").context == ""
    assert start("compact").context == start("startup", "another").context
    assert "pnpm" in start("compact").context


@pytest.mark.slow
def test_the_user_hears_once_of_what_was_learned(repo):
    end(Session(repo).user("Always use pnpm in this repo, never npm."))
    notice = start("startup").notice
    assert "learned" in notice and "pnpm" in notice and "\n" not in notice
    assert start("startup").notice == ""


@pytest.mark.slow
def test_an_edited_entry_is_withheld_until_the_worker_has_read_the_edit(repo, home, cli):
    cli("remember", "Use pnpm.")
    cli("remember", "Deploy from main.")
    page = Project.at(repo, home).wiki / "wiki_general.md"
    page.write_text(page.read_text().replace("Use pnpm.", "Use yarn."))
    context = start("startup").context
    assert "Deploy from main." in context and "Use " not in context
    wait_for_worker()
    assert "Use yarn." in start("startup").context


def test_a_damaged_snapshot_is_made_anew(repo, home, cli):
    cli("remember", "Use pnpm.")
    (Project.at(repo, home).folder / "snapshot.json").write_text("{")
    assert start("startup").context == ""
    wait_for_worker()
    assert "Use pnpm." in start("startup").context
