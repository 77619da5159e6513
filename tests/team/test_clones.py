"""The team's folder and the CLAUDE.md block in the real Claude Code client."""

import os
from contextlib import contextmanager
from pathlib import Path

import pytest

from support import drive_claude
from support.drive_claude import text_of
from support.hooks import wait_for_worker
from support.team import commit, put
from support.wiki import LINT, SECRETS, git

PNPM = "Always use pnpm in this repo, never npm."
DEPLOY = "Deploy from the release branch."


@pytest.fixture
def session(claude_bin, tmp_path):
    """Run a session in the current folder, and return what the model was first sent."""

    def run(prompt):
        env = {"CLAUDE_CONFIG_DIR": os.environ["CLAUDE_CONFIG_DIR"]}
        places = {"project": Path.cwd(), "home": tmp_path / "client", "claude": claude_bin}
        result = drive_claude.run(prompt, ["Done."], env=env, isolate=False, **places)
        assert result.returncode == 0
        wait_for_worker()
        return text_of(result.requests[0])

    return run


def test_two_clones_share_merge_with_plain_git_and_get_each_others_learning(
    repo, tmp_path, monkeypatch, init, cli, session
):
    @contextmanager
    def working_as(name):
        with monkeypatch.context() as patch:
            for variable, folder in (("CLAUDE_CONFIG_DIR", "claude"), ("COMPILE_WIKI_HOME", "wiki")):
                patch.setenv(variable, str(tmp_path / f"{name}-{folder}"))
            patch.chdir(tmp_path / name)
            yield

    for name, rule in (("one", LINT), ("two", SECRETS)):
        git(tmp_path, "clone", "-q", str(repo), name)
        with working_as(name):
            init()
            git(".", "checkout", "-qb", name)
            session(f"{rule} {PNPM}")
            cli("remember", DEPLOY)
            cli("share", *(held["id"] for held in cli("share", "--json")["held"]))
            commit()
            git(".", "push", "-q", "origin", name)
        git(repo, "merge", "-q", "--no-edit", name)
    for name in ("one", "two"):
        with working_as(name):
            git(".", "pull", "-q", "--no-rebase", "origin", "main")
            sent = session("Hello.").partition("<compiled-memory>")[2].partition("</compiled-memory>")[0]
            assert [sent.count(rule) for rule in (LINT, SECRETS, PNPM, DEPLOY)] == [1, 1, 1, 1]


@pytest.mark.parametrize("file", ["CLAUDE.md", "AGENTS.md"])
def test_the_block_reaches_the_model_once_and_imports_nothing(file, repo, init, cli, session):
    forms = ["@{} fails", "See @{} now", "`run @{} now`", "\\\\@{} x", "*@{} x*", "a\\`@{} x", "a@b.co@{} x"]
    for number, form in enumerate(forms):
        (repo / f"private{number}.md").write_text("zebra-crossing")
        put(f"db/{number}.md", form.format(f"private{number}.md") + f"\nFix: Take road {number}.")
    (repo / "wanted.md").write_text("pelican-crossing")
    (repo / file).write_text("@wanted.md\n")
    init()
    cli("share", "--claude-md")
    sent = session("Hello.")
    assert [sent.count(f"Take road {number}.") for number in range(len(forms))] == [1] * len(forms)
    assert "pelican-crossing" in sent and "zebra-crossing" not in sent
