"""The user waits for every hook, so each imports only what it needs."""

import subprocess

import pytest

from compile_wiki.hook import EVENTS
from compile_wiki.hook.switches import TRIAL, TRIAL_PASSED
from support.hooks import command_of


def imported_by(event, repo):
    python, *arguments = command_of(event)
    command = [python, "-X", "importtime", *arguments]
    done = subprocess.run(command, input="{}", capture_output=True, text=True, cwd=repo, check=True)
    assert done.stderr.endswith(f"{TRIAL_PASSED}\n")
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


@pytest.fixture(autouse=True)
def registered(repo, init, monkeypatch):
    init()
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(repo))
    monkeypatch.setenv(TRIAL, "1")
    imported_by("Stop", repo)  # The first hook caches the settings.


def test_a_hook_imports_its_own_handler_and_no_slow_module(repo):
    prefix = "compile_wiki.hook.events."
    for name, event in EVENTS.items():
        modules = imported_by(name, repo)
        handlers = [module.removeprefix(prefix) for module in modules if module.startswith(prefix)]
        assert "".join(handlers) == event.handler
        assert not modules & {"typing", "pathlib", "json", "re", "datetime"}
        if not event.handler:
            assert not modules & {"_json", "_sqlite3", "compile_wiki.hook.shared"}
