import os
import subprocess
import sys
from pathlib import Path

import pytest

from support import REPOSITORY, drive_claude
from support.hooks import dismiss_worker, wait_for_worker

NAME = "compile-wiki@compile-wiki"


@pytest.fixture
def program(tmp_path, monkeypatch):
    """`compile-wiki`, on a PATH that has no other."""
    path = tmp_path / "bin/compile-wiki"
    path.parent.mkdir()
    path.symlink_to(Path(sys.executable).with_name("compile-wiki"))
    others = [one for one in os.environ["PATH"].split(os.pathsep) if not Path(one, path.name).exists()]
    monkeypatch.setenv("PATH", os.pathsep.join([str(path.parent), *others]))
    yield path
    dismiss_worker()


class Client:
    """The real Claude Code, with the test's home."""

    def __init__(self, claude, project, user_home, scratch):
        self.claude, self.project, self.scratch = claude, project, scratch
        self.env = {name: os.environ[name] for name in ("CLAUDE_CONFIG_DIR", "COMPILE_WIKI_HOME")}
        self.config_dir = user_home / ".claude"

    def plugin(self, *args):
        env = drive_claude.client_env(self.scratch, "http://127.0.0.1:9") | self.env
        command = [self.claude, "plugin", *map(str, args)]
        done = subprocess.run(command, env=env, cwd=self.project, capture_output=True, text=True, timeout=60)
        assert done.returncode == 0, done.stdout + done.stderr

    def session(self, prompts, *script, **options):
        options |= {"project": self.project, "home": self.scratch, "claude": self.claude, "isolate": False}
        result = drive_claude.run(prompts, script, env=self.env, **options)
        assert (result.returncode, result.unused_turns) == (0, [])
        wait_for_worker()
        return result

    def commands(self, *commands):
        """What the user is shown for each command. The model is not called."""
        result = self.session([f"/compile-wiki:{command}" for command in commands])
        assert result.requests == []
        shown = [event["result"] for event in result.events if event["type"] == "result"]
        return [text.partition("\n")[2].rpartition("\n\nOriginal prompt:")[0] for text in shown]


@pytest.fixture
def client(claude_bin, program, repo, user_home, tmp_path):
    """With the plugin installed from this checkout."""
    client = Client(claude_bin, repo, user_home, tmp_path / "client")
    client.plugin("marketplace", "add", REPOSITORY)
    client.plugin("install", NAME)
    return client
