"""Use an installed compile-wiki from outside. The upgrade test and `.ci/install-check` share this.

Nothing here imports the product, so it works with every release.
"""

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

from support import REPOSITORY

UV = Path(sys.executable).with_name("uv")
PATIENCE_SECONDS = 600
# What an installer needs to reach its registry. The product gets none of these.
FOR_DOWNLOADS = ("PIP_INDEX", "PIP_CERT", "UV_INDEX", "UV_DEFAULT_INDEX", "SSL_CERT_", "HTTPS_PROXY")


def run(*command, statuses=(0,), **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=PATIENCE_SECONDS, **options)
    shown = " ".join(map(str, command))
    assert done.returncode in statuses, f"{shown} exited {done.returncode}:\n{done.stdout}{done.stderr}"
    return done.stdout


def expect(part, text):
    assert part in text, f"{part!r} is not in:\n{text}"


def copy_working_tree(to):
    """Copy the repository's files with their uncommitted changes, and return their names."""
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=REPOSITORY)
    names = [name for name in listed.split("\0") if (REPOSITORY / name).is_file()]
    for name in names:
        (to / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(REPOSITORY / name, to / name)
    return names


class User:
    """Someone with an empty home, no keys, and one project. `bin` holds the `compile-wiki` script."""

    def __init__(self, home, bin=None):
        self.home, self.project, self.bin = home, home / "my shop", bin or home / ".local/bin"
        self.settings = home / ".claude/settings.json"
        self.env = {"HOME": str(home), "PATH": str(home / "tools"), "HF_HUB_OFFLINE": "1"}
        for folder in (self.project, self.settings.parent, home / "tools"):
            folder.mkdir(parents=True)
        (home / "tools/git").symlink_to(shutil.which("git"))
        self.settings.write_text('{"theme": "dark"}')
        run("git", "init", "-q", self.project, env=self.env)

    def cli(self, *args, **options):
        return run(self.bin / "compile-wiki", *args, cwd=self.project, env=self.env, input="", **options)

    def json(self, *args, **options):
        return json.loads(self.cli(*args, "--json", **options))

    def as_client(self):
        """How Claude Code starts hooks and servers, if it was itself started with no useful PATH."""
        env = {"HOME": str(self.home), "PATH": "/nonexistent", "CLAUDE_PROJECT_DIR": str(self.project)}
        return {"cwd": self.project, "env": env}

    def fire(self, event, **payload):
        (hook,) = json.loads(self.settings.read_text())["hooks"][event][0]["hooks"]
        payload |= {"hook_event_name": event, "cwd": str(self.project)}
        return run(hook["command"], *hook["args"], input=json.dumps(payload), **self.as_client())

    def write_transcript(self, session, *messages, day="2026-03-01"):
        """Each message is a role and its content."""
        transcript = self.home / f"{session}.jsonl"
        with transcript.open("w", encoding="utf-8") as file:
            for number, (role, content) in enumerate(messages):
                line = {"type": role, "uuid": f"{session}-{number}", "sessionId": session}
                line |= {"cwd": str(self.project), "timestamp": f"{day}T10:{number:02}:00Z"}
                print(json.dumps(line | {"message": {"role": role, "content": content}}), file=file)
        return transcript

    def teach(self, session, rule, event="SessionEnd"):
        """State the rule in a session, fire the event, and see the next session start with the rule."""
        transcript = self.write_transcript(session, ("user", rule))
        self.fire(event, session_id=session, transcript_path=str(transcript))
        self.wait_for_worker()
        expect(rule, self.fire("SessionStart", session_id=f"after-{session}", source="startup"))
        self.wait_for_worker()

    def wait_for_worker(self):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while str(self.home / ".compile-wiki") in run("ps", "-Aww", "-o", "args=", errors="replace"):
            assert time.monotonic() < deadline, "The worker did not finish."
            time.sleep(0.2)
        for log in ("crashes.log", "hooks.log"):
            path = self.home / ".compile-wiki/logs" / log
            assert not path.exists() or not path.read_text(), path.read_text()

    def ask_mcp(self, method, **params):
        """Start the server as `init` registered it, and return its answer to one request."""
        server = json.loads((self.home / ".claude.json").read_text())["mcpServers"]["compile-wiki"]
        hello = {"protocolVersion": "2025-11-25", "capabilities": {}}
        hello["clientInfo"] = {"name": "test", "version": "1"}
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
        with subprocess.Popen([server["command"], *server["args"]], **options, **self.as_client()) as process:
            for message in (
                {"id": 1, "method": "initialize", "params": hello},
                {"method": "notifications/initialized"},
                {"id": 2, "method": method, "params": params},
            ):
                print(json.dumps({"jsonrpc": "2.0", **message}), file=process.stdin, flush=True)
                if "id" in message:
                    answer = process.stdout.readline()
                    assert answer, f"The MCP server did not answer. It is registered as {server}."
        return json.loads(answer)["result"]

    def search_over_mcp(self, query):
        result = self.ask_mcp("tools/call", name="search_memory", arguments={"query": query})
        return result["content"][0]["text"]
