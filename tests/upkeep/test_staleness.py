import pytest

from compile_wiki.core.git import repository
from compile_wiki.core.learning import Evidence, Learning
from compile_wiki.core.text.dates import timestamp
from compile_wiki.pipeline import publish
from compile_wiki.store import open_store
from compile_wiki.upkeep import losses
from support.code import commit, findings
from support.wiki import SAID_AT, Wiki, git

RETRY = "Retries are configured in `src/retry.py`."
TOTAL = "Prices are summed by `cart_total()`."
CODE = {"src/retry.py": "LIMIT = 3\n", "src/cart.py": "def cart_total(): pass\n"}


@pytest.fixture
def ids(wiki, repo):
    commit(repo, CODE)
    ids = wiki.learn(RETRY, TOTAL)
    wiki.cli("run")
    return ids


def remove_both(root):
    commit(root, {"src/retry.py": None, "src/cart.py": "pass\n", "NEWS.md": "cart_total is gone\n"})


def stale(wiki):
    wiki.cli("run")
    return {statement for statement, learning in wiki.active().items() if learning["stale"]}


def test_a_compile_withholds_what_is_gone_until_it_is_back(wiki, repo, ids):
    assert RETRY in wiki.cli("context")
    remove_both(repo)
    assert stale(wiki) == {RETRY, TOTAL}
    assert RETRY not in wiki.cli("context")
    assert findings(wiki.cli) == [("stale", id) for id in ids]
    commit(repo, CODE)
    assert stale(wiki) == set()
    assert RETRY in wiki.cli("context")


def test_what_the_code_never_had_proves_nothing(wiki, repo):
    wiki.learn("We run Node.js and `made_up()` from `nowhere/x.py`.", files=["never.py"])
    assert stale(wiki) == set()
    assert wiki.cli("lint") == "No findings.\n"


def test_another_or_an_older_branch_makes_nothing_stale(wiki, repo, ids):
    git(repo, "checkout", "-qb", "cleanup")
    remove_both(repo)
    assert stale(wiki) == set()
    git(repo, "checkout", "-q", "main~1")
    assert stale(wiki) == set()
    commit(repo, None, "checkout", "-q", "main")
    git(repo, "merge", "-q", "cleanup")
    assert stale(wiki) == {RETRY, TOTAL}


def test_an_unmerged_branch_keeps_things_alive_until_it_is_dropped(wiki, repo, ids):
    commit(repo, {"other.py": ""}, "checkout", "-qb", "feature")
    git(repo, "checkout", "-q", "main")
    remove_both(repo)
    assert stale(wiki) == set()
    git(repo, "branch", "-D", "feature")
    assert stale(wiki) == {RETRY, TOTAL}


def test_a_merged_branch_counts_only_for_what_was_learned_on_it(wiki, repo, ids):
    git(repo, "branch", "v1")
    with open_store(wiki.project) as store:
        store.learnings.add_evidence(ids[0], Evidence("line", RETRY, "user", SAID_AT, "s", "v1"))
    remove_both(repo)
    assert stale(wiki) == {TOTAL}


def test_uncommitted_files_in_another_worktree_are_alive(wiki, repo, ids):
    remove_both(repo)
    other = repo.parent / "other"
    git(repo, "worktree", "add", "-q", str(other))
    (other / "src/retry.py").write_text("def cart_total(): pass\n")
    assert stale(wiki) == set()


def test_a_file_that_is_now_ignored_is_alive(wiki, repo, ids):
    commit(repo, {".gitignore": "retry.py\n"}, "rm", "--cached", "src/retry.py")
    assert stale(wiki) == set()


def test_a_file_that_came_and_went_between_two_compiles_is_gone(wiki, repo):
    wiki.learn(RETRY)
    assert stale(wiki) == set()
    commit(repo, CODE)
    remove_both(repo)
    assert stale(wiki) == {RETRY}


def test_renames_are_followed_and_old_paths_in_words_are_reported(wiki, repo, ids):
    (filed,) = wiki.learn("Retries back off.", files=["src/retry.py"])
    (folder,) = wiki.learn("Business logic lives in src/ alone.")
    commit(repo, None, "mv", "src/retry.py", "src/again.py")
    commit(repo, None, "mv", "src", "lib")
    assert stale(wiki) == set()
    assert [wiki.get(id, "files") for id in (filed, ids[0], folder)] == [["lib/again.py"]] * 2 + [["lib"]]
    assert findings(wiki.cli) == [("renamed", ids[0]), ("renamed", folder)]
    assert "names src/retry.py, which is now lib/again.py" in wiki.cli("lint", status=1)


@pytest.mark.parametrize(
    ("statement", "is_stale"),
    [
        ("Never import `src/retry.py`.", False),
        ("Use `sum_prices`, not `cart_total`.", False),
        ("Prefer `sum_prices` over `cart_total`.", False),
        ("`cart_total` must not be called.", False),
        ("`cart_total` is deprecated.", False),
        ("Don’t use `add`, `cart_total` or `total`.", False),
        ("Use `cart_total`, not `sum`.", True),
        ("Never add prices by hand; call `cart_total`.", True),
        ("The limit is in retry.py.", True),
    ],
)
def test_a_warning_against_a_thing_outlives_it(repo, statement, is_stale):
    commit(repo, CODE)
    remove_both(repo)
    learning = Learning("aaaaaaaa", "convention", statement, SAID_AT)
    assert bool(losses.find(repository.Repository(repo), [learning])) == is_stale


def test_what_was_said_long_after_the_removal_is_not_stale(repo, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2026-02-10T00:00:00Z")
    commit(repo, CODE)
    remove_both(repo)
    said = [Learning("before", "fact", RETRY, SAID_AT), Learning("after", "fact", RETRY, timestamp())]
    assert list(losses.find(repository.Repository(repo), said)) == ["before"]


def test_pins_and_own_words_are_only_reported(wiki, repo, ids):
    wiki.cli("pin", ids[0])
    wiki.replace("are summed", "are added up")
    remove_both(repo)
    assert stale(wiki) == set()
    pages = wiki.files()
    assert findings(wiki.cli, "--fix") == [("stale", id) for id in ids]
    assert wiki.files() == pages


def test_a_stale_entry_that_a_person_restores_stays(wiki, repo, ids):
    remove_both(repo)
    wiki.cli("lint", "--fix")
    assert wiki.active() == {}
    wiki.cli("restore", ids[0])
    wiki.cli("lint", "--fix")
    assert (stale(wiki), list(wiki.active())) == (set(), [RETRY])


def test_outside_git_nothing_is_stale(cli, tmp_path):
    wiki = Wiki(cli, tmp_path)
    wiki.learn(RETRY, files=["src/retry.py"])
    assert stale(wiki) == set()
    assert cli("lint") == "No findings.\n"


def test_the_repository_is_only_read_and_its_programs_are_not_run(wiki, repo, ids, tmp_path):
    commit(repo, {".gitattributes": "* diff=x filter=x\n"})
    remove_both(repo)
    for name in ("diff.external", "diff.x.textconv", "filter.x.clean", "core.fsmonitor", "core.pager"):
        git(repo, "config", name, f"touch {tmp_path}/ran; cat")
    git(repo, "config", "color.ui", "always")
    before = {path: path.stat().st_mtime_ns for path in repo.rglob("*")}
    assert stale(wiki) == {RETRY, TOTAL}
    assert {path: path.stat().st_mtime_ns for path in repo.rglob("*")} == before
    assert not (tmp_path / "ran").exists()


@pytest.mark.slow
def test_a_commit_rechecks_only_what_it_touches(wiki, repo, ids, monkeypatch):
    with open_store(wiki.project) as store, publish.editing(wiki.project, store, "compile"):
        for number in range(200):
            store.learnings.save(Learning(f"a{number:07}", "fact", f"See `step_{number}`.", SAID_AT))
    assert stale(wiki) == set()
    checked, find = [], losses.find
    monkeypatch.setattr(losses, "find", lambda *args: checked.extend(args[1]) or find(*args))
    wiki.cli("run")
    commit(repo, {"src/retry.py": None})
    assert stale(wiki) == {RETRY}
    assert [learning.statement for learning in checked] == [RETRY]
