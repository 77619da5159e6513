import pytest

from compile_wiki.core.git.repository import Repository
from compile_wiki.core.learning import Learning
from compile_wiki.core.text.dates import timestamp
from compile_wiki.store import open_store
from compile_wiki.upkeep import losses, values
from support.code import commit, findings
from support.wiki import SAID_AT, git

OLD, NEW = "Requests give up after `TIMEOUT`, 30 seconds.", "Requests give up after `TIMEOUT`, 60 seconds."
BECAME = "config.py: `TIMEOUT = 30` became `TIMEOUT = 60`"


def set_timeout(repo, seconds, *command):
    commit(repo, {"config.py": f"RETRIES = 3\nTIMEOUT = {seconds}\n"}, *command)


def is_changed(repo, statement, said_at=SAID_AT):
    found = losses.find(Repository(repo), [Learning("a", "fact", statement, said_at)])
    return bool(found and found["a"].changed)


def recorded(wiki):
    with open_store(wiki.project) as store:
        return store.state.changed_in_code


@pytest.fixture
def id(wiki, repo):
    set_timeout(repo, 30)
    (id,) = wiki.learn(OLD, kind="fact")
    wiki.cli("run")
    return id


def test_offline_withholds_and_reports_the_old_value_until_it_is_back(wiki, repo, id):
    assert OLD in wiki.cli("context")
    set_timeout(repo, 60)
    wiki.cli("run")
    assert OLD not in wiki.cli("context")
    assert recorded(wiki) == {id: BECAME}
    assert "the code has changed: TIMEOUT in config.py" in wiki.cli("lint", status=1)
    set_timeout(repo, 30)
    wiki.cli("run")
    assert OLD in wiki.cli("context")
    assert (recorded(wiki), wiki.cli("lint")) == ({}, "No findings.\n")


def test_the_compile_that_sees_the_commit_amends_the_entry(wiki, repo, provider, id):
    provider.replies["reflect"] = lambda _: {"operations": [{"type": "amend", "ids": [id], "statement": NEW}]}
    set_timeout(repo, 60)
    wiki.cli("run")
    (request,) = provider.asked("reflect")
    assert BECAME in request.text
    assert NEW in wiki.cli("context")
    assert (recorded(wiki), wiki.cli("run", "--json")["calls"]) == ({}, 0)


def test_a_model_is_asked_once_for_each_change(wiki, repo, provider, id):
    provider.replies["reflect"] = lambda _: {"operations": []}
    set_timeout(repo, 60)
    wiki.cli("run")
    commit(repo, {"client.py": "get(TIMEOUT)\n"})
    wiki.cli("run")
    assert (len(provider.asked("reflect")), wiki.get(id, "stale")) == (1, True)
    set_timeout(repo, 90)
    wiki.cli("run")
    assert "became `TIMEOUT = 90`" in provider.asked("reflect")[1].text


def test_a_commit_rechecks_only_the_values_that_it_touches(wiki, repo, id, monkeypatch):
    wiki.learn("`RETRIES` is 3.", kind="fact")
    wiki.cli("run")
    checked, find = [], values.find
    monkeypatch.setattr(values, "find", lambda *args: checked.extend(args[1]) or find(*args))
    set_timeout(repo, 60)
    wiki.cli("run")
    assert [learning.id for learning in checked] == [id]


def test_the_users_rule_is_only_reported(wiki, repo):
    set_timeout(repo, 30)
    (id,) = wiki.learn("Keep `TIMEOUT` at 30.")
    set_timeout(repo, 60)
    wiki.cli("run")
    assert (wiki.get(id, "stale"), recorded(wiki), findings(wiki.cli)) == (False, {}, [("stale", id)])


def test_an_entry_that_a_person_restores_stays(wiki, repo, id):
    set_timeout(repo, 60)
    wiki.cli("lint", "--fix")
    assert wiki.active() == {}
    wiki.cli("restore", id)
    wiki.cli("run")
    assert OLD in wiki.cli("context")
    assert recorded(wiki) == {}


def test_the_new_line_is_redacted(wiki, repo):
    key = "sk-ant-" + "api03-Zx81kQp2Lm40Vb77NcR5tYe9Ha3Dw6Ju"
    commit(repo, {"config.py": 'CLIENT = "demo"\n'})
    (id,) = wiki.learn("`CLIENT` is `demo`.", kind="fact")
    commit(repo, {"config.py": f'CLIENT = "{key}"\n'})
    wiki.cli("run")
    assert key not in recorded(wiki)[id] + wiki.cli("lint", status=1)


def test_a_branch_counts_from_when_it_is_merged(repo, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2026-02-10T00:00:00Z")
    set_timeout(repo, 30)
    set_timeout(repo, 60, "checkout", "-qb", "slow")
    assert not is_changed(repo, OLD)
    monkeypatch.delenv("GIT_COMMITTER_DATE")
    git(repo, "checkout", "-q", "main")
    git(repo, "merge", "-q", "--no-ff", "-m", "Merge", "slow")
    assert is_changed(repo, OLD)


def test_what_was_said_long_after_the_change_stands(repo, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2026-03-10T00:00:00Z")
    set_timeout(repo, 30)
    set_timeout(repo, 60)
    assert (is_changed(repo, OLD), is_changed(repo, OLD, timestamp())) == (True, False)


@pytest.mark.parametrize(
    ("statement", "file", "old", "new"),
    [
        (
            "lockWait is 30s.",
            "a b.go",
            "const lockWait = 30 * time.Second",
            "const lockWait = time.Minute(1)",
        ),
        ("`TIMEOUT` is 30.", "a.py", "TIMEOUT = 30", "TIMEOUT = 30  # Seconds, not 60."),
        ("`TIMEOUT` is 30.", "a.py", "TIMEOUT = 30", "TIMEOUT = 30.0"),
        ("`TIMEOUT` is 30.", "a.py", "TIMEOUT = 30", "TIMEOUT = DEFAULT"),
        ("`TIMEOUT` is 30.", "a.py", "TIMEOUT = 300", "TIMEOUT = 60"),
        ("`TIMEOUT` is 30.", "a.py", "# TIMEOUT = 30", "# TIMEOUT = 60"),
        ("`TIMEOUT` is 30.", "a.py", "TIMEOUT = 30", "TIMEOUT = 60\nif quick: TIMEOUT = 30"),
        ("`timeout` is 30.", "a.py", "a(timeout=30)\n\nb(timeout=5)", "\nb(timeout=5)"),
        ("`timeout` is 30.", "a.py", "a(timeout=30)\nb(timeout=5)", "a(timeout=9)\nb(timeout=5)"),
        ("`TIMEOUT` went from 30 to 60.", "a.py", "TIMEOUT = 30", "TIMEOUT = 60"),
        ("Never set `TIMEOUT` to 30.", "a.py", "TIMEOUT = 30", "TIMEOUT = 60"),
        ("Read `TIMEOUT` first. There are 30 shards.", "a.py", "TIMEOUT = 30", "TIMEOUT = 60"),
    ],
)
def test_what_proves_no_change(repo, statement, file, old, new):
    commit(repo, {file: f"{old}\n"})
    commit(repo, {file: f"{new}\n"})
    assert not is_changed(repo, statement)


@pytest.mark.parametrize(
    ("statement", "file", "line", "old", "new"),
    [
        ("lockWait is 30s.", "a b.go", "const lockWait time.Duration = {} * time.Second", "30", "45"),
        ("MAX_ROWS is 10,000.", "a.ts", "export const MAX_ROWS: number = {};", "10_000", "500"),
        ("Ruff has `line-length = 88`.", "pyproject.toml", "line-length = {}", "88", "110"),
        ("`compilerOptions.strict` is false.", "tsconfig.json", '  "strict": {},', "false", "true"),
        ("The `image` is `postgres:15`.", "compose.yml", "  image: {}", "postgres:15", "postgres:16"),
        ("CI passes `--workers=4`.", "ci.sh", "pytest --workers={} tests", "4", "8"),
        ('`BRANCH` is "meta/v1".', "a.py", "BRANCH = '{}'", "meta/v1", "meta/v2"),
    ],
)
def test_what_proves_a_change(repo, statement, file, line, old, new):
    commit(repo, {file: line.format(old) + "\n"})
    assert not is_changed(repo, statement)
    commit(repo, {file: line.format(new) + "\n"})
    assert is_changed(repo, statement)
