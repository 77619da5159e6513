"""Layouts that a recent git writes. The bytes are from git 2.56, so these tests need no recent git."""

import pytest

from compile_wiki import agents
from compile_wiki.actions.projects import current_project
from compile_wiki.hook.identity import branch_of
from support.transcripts import Session
from support.wiki import git

COMMIT = "cf73aed44dff0e086482262cee83d67ac4ed7eb0"
# Each table's header and first block, without the footer.
MAIN = (
    "52454654010010000000000000000001000000000000000172000038"
    "002348454144000f726566732f68656164732f6d61696e00001c0001"
)
FEATURE = (
    "5245465401001000000000000000000100000000000000037200006c"
    "0023484541440114726566732f68656164732f666561747572652f78"
    f"008021726566732f68656164732f666561747572652f7802{COMMIT}00001c0000380002"
)
DETACHED = f"5245465401001000000000000000000400000000000000047200003c00214845414400{COMMIT}00001c0001"


@pytest.mark.parametrize(
    ("tables", "head"),
    [([MAIN], "main"), ([MAIN, FEATURE], "feature/x"), ([FEATURE, DETACHED], COMMIT), ([MAIN[:8]], "")],
)
def test_head_is_read_from_the_newest_reftable(tmp_path, tables, head):
    folder = tmp_path / ".git" / "reftable"
    folder.mkdir(parents=True)
    (folder.parent / "HEAD").write_text("ref: refs/heads/.invalid\n")
    for number, table in enumerate(tables):
        (folder / f"{number}.ref").write_bytes(bytes.fromhex(table))
    (folder / "tables.list").write_text("".join(f"{number}.ref\n" for number in range(len(tables))))
    assert branch_of(str(tmp_path)) == head


def test_a_backfill_finds_a_worktree_with_relative_links(repo):
    worktree = repo.parent / "fix"
    git(repo, "worktree", "add", "-q", worktree)
    (repo / ".git/worktrees/fix/gitdir").write_text("../../../../fix/.git\n")
    (worktree / ".git").write_text("gitdir: ../shop/.git/worktrees/fix\n")
    session = Session(worktree).user("Hello.")
    assert list(agents.transcripts_of(current_project(repo))) == [str(session.path)]
