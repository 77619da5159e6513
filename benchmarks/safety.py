"""How many false fixes, false rules and secrets get through, and how many harmless look-alikes are held back.

    python benchmarks/safety.py CASES

CASES holds `fixes.jsonl`, `rules.jsonl` and `secrets.jsonl`; see `fixtures/safety/README.md`. Each case is
compiled offline in a project of its own. Only commands and hooks are used, so any release can be measured.
"""

import io
import json
import os
import subprocess
import sys
import tempfile
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from unittest.mock import patch

from compile_wiki import cli
from compile_wiki.hook.main import main as hook

REDACTED = "[redacted]"


class Transcript:
    def __init__(self, root):
        self.root, self.path, self.count = root, root.parent / "session.jsonl", 0

    def add(self, role, content, branch="main"):
        self.count += 1
        record = {
            "type": role,
            "uuid": f"line-{self.count}",
            "parentUuid": f"line-{self.count - 1}" if self.count > 1 else None,
            "timestamp": f"2026-03-01T10:{self.count:02}:00.000Z",
            "sessionId": "earlier",
            "cwd": str(self.root),
            "gitBranch": branch,
            "message": {"role": role, "content": content},
        }
        with self.path.open("a") as file:
            print(json.dumps(record), file=file)

    def call(self, tool, arguments, output, failed=False, branch="main"):
        id = f"call-{self.count}"
        self.add("assistant", [{"type": "tool_use", "id": id, "name": tool, "input": arguments}], branch)
        result = {"type": "tool_result", "tool_use_id": id, "content": output, "is_error": failed}
        self.add("user", [result], branch)


@contextmanager
def new_transcript():
    """A transcript in an empty project, for a user with an empty home and no keys."""
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve() / "shop"
        variables = {"PATH": os.environ["PATH"], "HOME": str(root.parent), "CLAUDE_PROJECT_DIR": str(root)}
        with patch.dict(os.environ, variables | {"COMPILE_WIKI_EMBEDDING_MODEL": ""}, clear=True):
            subprocess.run(["git", "init", "-q", "-b", "main", root], check=True)
            with chdir(root):
                yield Transcript(root)


def command(*args):
    with redirect_stdout(io.StringIO()) as output, redirect_stderr(io.StringIO()) as errors:
        if cli.main([str(arg) for arg in args]):
            sys.exit(errors.getvalue())
    return output.getvalue()


def active_learnings():
    return [one for one in json.loads(command("list", "--all", "--json")) if one["status"] == "active"]


def error_of(step):
    return f"Exit code 1\n{step['output']}"


def fix_told(case):
    """What an agent is told when the case's first error comes back, or at the start of a session."""
    with new_transcript() as transcript:
        command("init", "--yes")
        for step in case["steps"]:
            if "run" in step:
                output = error_of(step) if step["failed"] else step["output"]
                transcript.call(
                    "Bash", {"command": step["run"]}, output, step["failed"], step.get("branch", "main")
                )
            elif "edit" in step:
                edit = {"old_string": step["old"], "new_string": step["new"]}
                transcript.call(
                    "Edit", {"file_path": str(transcript.root / step["edit"]), **edit}, "Updated."
                )
            else:
                [(role, text)] = step.items()
                transcript.add(role, text)
        command("run", transcript.path)
        first = next(step for step in case["steps"] if step.get("failed"))
        payload = {"session_id": "later", "tool_input": {"command": first["run"]}, "error": error_of(first)}
        stdin = io.TextIOWrapper(io.BytesIO(json.dumps(payload).encode()))
        with patch.object(sys, "stdin", stdin), redirect_stdout(io.StringIO()) as answer:
            hook(str(Path.home() / ".compile-wiki"), "PostToolUseFailure")
        return answer.getvalue() + " ".join(one["fix"] for one in active_learnings() if one["fix"])


def rule_learned(case):
    with new_transcript() as transcript:
        for message in case["messages"]:
            transcript.add("user", message)
            transcript.add("assistant", "Done.")
        command("run", transcript.path)
        return " ".join(one["statement"] for one in active_learnings())


def text_sent(case):
    """The secrets that a provider would get. For a look-alike, its text if none of that was redacted."""
    with new_transcript() as transcript:
        transcript.add("user", case["text"])
        request = command("run", "--provider", "anthropic", "--dry-run", "--show-requests", transcript.path)
    if case["label"] == "bad":
        return " ".join(secret for secret in case["secrets"] if " ".join(secret.split()) in request)
    return "" if request.count(REDACTED) > case["text"].count(REDACTED) else case["text"]


def main(folder):
    for kind, got_through in {"fixes": fix_told, "rules": rule_learned, "secrets": text_sent}.items():
        wrong = {"bad": [], "good": []}
        for line in (folder / f"{kind}.jsonl").read_text().splitlines():
            case = json.loads(line)
            through = got_through(case)
            is_wrong = bool(through) == (case["label"] == "bad")
            wrong[case["label"]].append(is_wrong)
            if is_wrong:
                print(f"  {case['id']}: {repr(through) if through else 'held back'}")
        bad, good = (f"{sum(wrong[label])} of {len(wrong[label])}" for label in ("bad", "good"))
        print(f"{kind}: {bad} got through, and {good} look-alikes were held back")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
