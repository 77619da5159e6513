"""For history.py: play the sessions to the product in time order, and save all that it does.

The output folder gets:

    batches/N.json   `list --all --json` after batch N
    replay.json      the batches, the hooks' answers, the failures, the final context and `repeats`
    context.txt      the final start-up context
    log.txt          the product's log, with the reason for each refused reflection
    diffs.json       with --singly, the lines that each of those sessions changed
    wiki/            the final pages
"""

import fcntl
import gc
import io
import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import chdir, closing, contextmanager, redirect_stderr, redirect_stdout
from datetime import date, datetime, timedelta
from pathlib import Path
from unittest.mock import patch

import history_diffs
from history_sessions import RECORDED_HOME, read_sessions

from compile_wiki import cli
from compile_wiki.hook.main import main as run_hook

gc.enable()  # Importing the hooks turns it off.

# So that every request of a stage waits at once, for as long as its reply takes.
RELAY_SETTINGS = {
    "provider": "anthropic",
    "parallel_calls": "200",
    "timeout_seconds": "3000",
    "daily_budget_usd": "10000",
    "daily_calls": "100000",
}
COMPILE_TRIES = 4  # A chunk with no usable reply fails three runs, and is then parked.


def replay(data, out, model, relay, weeks, singly):
    settings = {"embedding_model": str(model), "api_key": "dummy"}
    if relay:
        settings |= RELAY_SETTINGS | {"base_url": relay}
    (out / "batches").mkdir(parents=True, exist_ok=True)
    (out / "replay.json").unlink(missing_ok=True)
    with scratch_user(settings, is_fixed=bool(relay)) as user:
        sessions = read_sessions(data, user)
        player = Player(user, out, singly)
        player.clone(data / "repo.bundle", sessions[0].commit)
        with chdir(player.root), player.installed():
            player.play(sessions, batches_of(sessions, 7 if relay else 1, weeks))
            player.save(sessions)


def batches_of(sessions, days, weeks):
    """Each batch's week, and the time before which its events lie. The history's last takes what is left."""
    first, last = (date.fromisoformat(session.start[:10]) for session in (sessions[0], sessions[-1]))
    batches = [
        {"week": day // 7 + 1, "end": f"{first + timedelta(day + days)}T00:00:00.000Z"}
        for day in range(0, (last - first).days + 1, days)
    ]
    latest = max(session.lines[-1][0] for session in sessions)
    batches[-1]["end"] = f"{date.fromisoformat(latest[:10]) + timedelta(1)}T00:00:00.000Z"
    return [batch for batch in batches if not weeks or batch["week"] <= weeks]


@contextmanager
def scratch_user(settings, is_fixed):
    """An empty home and environment. Paths can show in requests, so a relay always gets the same one."""
    if is_fixed:
        user = Path(tempfile.gettempdir(), "history-relay").resolve()
        user.mkdir(exist_ok=True)
    else:
        user = Path(tempfile.mkdtemp(prefix="history-")).resolve()
    variables = {"PATH": os.environ["PATH"], "HOME": str(user), "TZ": "UTC", "HF_HUB_OFFLINE": "1"}
    variables |= {f"COMPILE_WIKI_{name.upper()}": value for name, value in settings.items()}
    with locked(user / "replay.lock"), patch.dict(os.environ, variables, clear=True):
        for leftover in user.iterdir():
            if leftover.is_dir():
                shutil.rmtree(leftover)
        try:
            yield user
        finally:
            shutil.rmtree(user)


@contextmanager
def locked(path):
    with path.open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            sys.exit(f"Another replay holds {path}. Wait until it ends.")
        yield


@contextmanager
def clock_at(at):
    """What is recent, and which rules are new to a session, depend on the time."""
    seconds = datetime.fromisoformat(at).timestamp()
    with patch("time.time", lambda: seconds), patch("time.time_ns", lambda: int(seconds * 10**9)):
        yield


def command(*args, tries=1):
    """What the command prints."""
    for _ in range(tries):
        with redirect_stdout(io.StringIO()) as output, redirect_stderr(io.StringIO()) as errors:
            status = cli.main(list(args))
        if status == 0:
            return output.getvalue()
        print(errors.getvalue(), file=sys.stderr)
    sys.exit(f"`compile-wiki {' '.join(args)}` failed.")


def trigger_of(event):
    """What set a hook off, as a reader is shown it."""
    fields = event.fields
    if "tool_name" not in fields:
        return {"prompt": fields.get("prompt", "")}
    response, tool_input = fields.get("tool_response"), fields["tool_input"]
    output = fields.get("error", "")
    if isinstance(response, dict):
        output = response.get("stdout", "") + response.get("stderr", "")
    target = tool_input.get("command") or tool_input.get("file_path") or json.dumps(tool_input)
    return {"tool": fields["tool_name"], "call": fields["tool_use_id"], "input": target, "output": output}


class Player:
    def __init__(self, user, out, singly):
        self.user, self.out, self.singly = user, out, singly
        self.root, self.home = user / "cli", user / ".compile-wiki"
        self.transcripts = user / ".claude" / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(self.root))
        self.hooks, self.prompts, self.written = {}, {}, {}
        self.batches, self.answers, self.failures = [], [], []

    def git(self, *args):
        subprocess.run(["git", "-C", self.root, *args], check=True, capture_output=True)

    def clone(self, bundle, commit):
        """With one branch and no reflog, so that nothing leads to a later commit."""
        self.root.mkdir()
        self.git("init", "--initial-branch=main")
        self.git("config", "core.logAllRefUpdates", "false")
        self.git("bundle", "unbundle", bundle)
        self.git("checkout", "-B", "main", commit)

    @contextmanager
    def installed(self):
        """Run `init`. Holding the worker's lock keeps hooks from starting one."""
        self.transcripts.mkdir(parents=True)
        self.home.mkdir(mode=0o700)
        with locked(self.home / "worker.lock"):
            with patch.dict(os.environ, COMPILE_WIKI_PROVIDER="offline"):  # Or `init` would try the provider.
                command("init", "--yes", "--provider", "offline", "--no-mcp", "--no-download")
            self.hooks = json.loads((self.user / ".claude" / "settings.json").read_text())["hooks"]
            yield
        for log in (self.home / "logs" / "hooks.log", self.home / "logs" / "crashes.log"):
            if log.exists():
                sys.exit(f"A hook failed or started a worker. {log.name} says:\n{log.read_text()}")

    def play(self, sessions, batches):
        events = sorted((event for one in sessions for event in one.events()), key=lambda event: event.at)
        start = ""
        for batch in batches:
            due = [event for event in events if start <= event.at < batch["end"]]
            start = batch["end"]
            if due:
                for event in due:
                    self.fire(event)
                self.compile(sessions, batch, batch is batches[-1])

    def fire(self, event):
        session, fields = event.session, event.fields
        if fields.get("source") == "startup":
            self.git("checkout", "--force", "-B", "main", session.commit)
        prompts = self.prompts.setdefault(session.id, [])
        if "prompt" in fields:
            prompts.append(fields["prompt"])
        if event.name == "PostToolUseFailure" and fields["tool_name"] == "Bash":
            self.failures.append({"at": event.at, "call": fields["tool_use_id"]})
        subject = fields.get("tool_name") or fields.get("source", "")
        for group in self.hooks.get(event.name, []):
            if not re.fullmatch(group.get("matcher") or ".*", subject):
                continue
            for hook in group["hooks"]:
                context = self.call(hook, event)
                if context or event.name == "SessionStart":
                    answer = {"at": event.at, "session": session.id, "event": event.name, "context": context}
                    self.answers.append(answer | trigger_of(event) | {"task": prompts[:1] + prompts[1:][-2:]})

    def call(self, hook, event):
        """Run a registered hook, and return the context that it gives to the model."""
        transcript = self.transcripts / f"{event.session.id}.jsonl"
        payload = {"session_id": event.session.id, "transcript_path": str(transcript), "cwd": str(self.root)}
        payload |= {"hook_event_name": event.name, **event.fields}
        stdin = io.TextIOWrapper(io.BytesIO(json.dumps(payload, separators=(",", ":")).encode()))
        os.environ["CLAUDE_PROJECT_DIR"] = str(self.root)
        with clock_at(event.at), patch("sys.stdin", stdin), redirect_stdout(io.StringIO()) as output:
            run_hook(*hook["args"][-2:])
        del os.environ["CLAUDE_PROJECT_DIR"]
        return (
            json.loads(output.getvalue() or "{}").get("hookSpecificOutput", {}).get("additionalContext", "")
        )

    def compile(self, sessions, batch, is_last):
        """A session that goes on after the batch is compiled only as far as it has come."""
        unread = [session.id for session in sessions if session.id not in self.written]
        for session in sessions:
            lines = [(at, line) for at, line in session.lines if at < batch["end"]]
            if new := lines[self.written.get(session.id, 0) :]:
                path = self.transcripts / f"{session.id}.jsonl"
                with path.open("a", encoding="utf-8") as file:
                    file.writelines(f"{line}\n" for _, line in new)
                modified = datetime.fromisoformat(new[-1][0]).timestamp()
                os.utime(path, (modified, modified))
                self.written[session.id] = len(lines)
        print(f"Week {batch['week']}: compiling up to {batch['end'][:10]}", file=sys.stderr, flush=True)
        diffs = self.start_singly(unread) if is_last and self.singly else []
        before = self.tokens()
        with clock_at(batch["end"]):
            quote = json.loads(command("run", "--dry-run", "--json", "--provider", "anthropic"))
            result = json.loads(command("run", "--yes", "--json", tries=COMPILE_TRIES))
            self.write(f"batches/{len(self.batches)}.json", command("list", "--all", "--json"))
        tokens = {stage: total - before.get(stage, 0) for stage, total in self.tokens().items()}
        self.batches.append(batch | {"quoted_tokens": quote["input_tokens"], "tokens": tokens, "run": result})
        if diffs:
            self.write("diffs.json", json.dumps([future.result() for future in diffs], indent=1))

    def start_singly(self, unread):
        """Of the sessions that begin in this batch, the first by id. Ids are random, so that is a sample."""
        ids = sorted(id for id in unread if id in self.written)[: self.singly]
        transcripts = [self.transcripts / f"{id}.jsonl" for id in ids]
        return history_diffs.start(self.home, self.transcripts / "memory", transcripts, self.user / "singly")

    def tokens(self):
        """The input tokens of each stage so far, as the provider reported them."""
        if not (self.home / "spend.db").exists():
            return {}
        with closing(sqlite3.connect(self.home / "spend.db")) as ledger:
            return dict(ledger.execute("SELECT stage, sum(input_tokens) FROM attempts GROUP BY stage"))

    def save(self, sessions):
        context = json.loads(command("context", "--json"))["context"]
        self.write("context.txt", context)
        self.write("log.txt", (self.home / "logs" / "compile-wiki.log").read_text(encoding="utf-8"))
        shutil.rmtree(self.out / "wiki", ignore_errors=True)
        (self.out / "wiki").mkdir()
        for page in (self.transcripts / "memory").glob("*.md"):
            self.write(f"wiki/{page.name}", page.read_text(encoding="utf-8"))
        saved = {"batches": self.batches, "answers": self.answers, "failures": self.failures}
        saved |= {"context": context, "times": {session.id: session.times() for session in sessions}}
        if "repeats" in cli.COMMANDS:
            saved["repeats"] = json.loads(command("repeats", "--json"))
        self.write("replay.json", json.dumps(saved))

    def write(self, name, text):
        """With the recorded paths back, so that verdicts carry over between runs."""
        (self.out / name).write_text(text.replace(str(self.user), RECORDED_HOME), encoding="utf-8")
