"""One attempt through `claude -p`, on the user's own login."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from compile_wiki.core.config import Settings
from compile_wiki.core.proxies import local_host
from compile_wiki.llm import claude_login
from compile_wiki.llm.outcome import Kind, Outcome, kind_of_error
from compile_wiki.llm.request import Request

LEAD = "Input:\n\n"  # Input that starts with a slash would run as a command.
INPUT_TOKENS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
STATUS_SECONDS = 15
WORDINGS = (
    (Kind.RATE_LIMITED, r"hit your .{0,30}limit|limit reached|out of .{0,20}usage"),
    (Kind.UNAUTHORIZED, r"/login|not logged in"),
    (Kind.UNREACHABLE, r"unable to connect|connection (error|refused)"),
    (Kind.TIMEOUT, r"timed out"),
)


class ClaudeCli:
    def __init__(self, home: Path, settings: Settings, key: str) -> None:
        self._timeout = settings.timeout_seconds
        # Not --bare, which ignores a subscriber's login. --safe-mode turns off hooks, MCP and memory.
        self._command = [
            _program(),
            *("-p", f"--model={settings.model}", "--effort=low", "--safe-mode", "--tools", ""),
            *("--no-session-persistence", "--output-format=json"),
        ]
        login = {} if key or claude_login.exported() else claude_login.saved(home)
        self._environment = {
            **os.environ,
            **login,
            "COMPILE_WIKI_OFF": "1",
            "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # Or an @path in the text would send that file.
            "CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(settings.reply_tokens),
            "CLAUDE_CODE_MAX_RETRIES": "0",
            "MAX_STRUCTURED_OUTPUT_RETRIES": "1",
        }
        if settings.base_url:
            self._environment["ANTHROPIC_BASE_URL"] = settings.base_url
        if key:
            self._environment["ANTHROPIC_API_KEY"] = key
            self._environment.pop("ANTHROPIC_AUTH_TOKEN", None)
        # The endpoint can also come from Claude Code's own settings, so the usual local names always count.
        endpoint = local_host(self._environment.get("ANTHROPIC_BASE_URL", ""))
        direct = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
        if direct != "*":
            direct = ",".join(filter(None, (direct, "localhost,127.0.0.1,::1", endpoint)))
        self._environment |= {"no_proxy": direct, "NO_PROXY": direct}

    def is_logged_in(self) -> bool | None:
        """None if the client does not say. This calls no model, so the login may still be out of date."""
        try:
            with tempfile.TemporaryDirectory(prefix="compile-wiki-", ignore_cleanup_errors=True) as empty:
                said = self._run([_program(), "auth", "status"], "", Path(empty), STATUS_SECONDS)
            return bool(json.loads(said)["loggedIn"])
        except (OSError, subprocess.TimeoutExpired, ValueError, LookupError, TypeError):
            return None

    def send(self, request: Request[Any]) -> Outcome:
        with tempfile.TemporaryDirectory(prefix="compile-wiki-", ignore_cleanup_errors=True) as scratch:
            # A file, because a command line is short on Windows and other users can read it.
            system, empty = Path(scratch, "system.txt"), Path(scratch, "empty")
            system.write_bytes(request.system.encode())
            empty.mkdir()
            # The client rejects a whole reply for one missing field, so fields with defaults stay optional.
            schema = json.dumps(request.schema.model_json_schema(), separators=(",", ":"))
            command = [*self._command, "--system-prompt-file", str(system), "--json-schema", schema]
            try:
                return _outcome_of(self._run(command, LEAD + request.text, empty, self._timeout))
            except subprocess.TimeoutExpired:
                return Outcome(Kind.TIMEOUT)
            except OSError:
                return Outcome(Kind.CRASHED)

    def _run(self, command: list[str], input: str, folder: Path, seconds: float) -> bytes:
        return subprocess.run(
            command,
            input=input.encode(),
            capture_output=True,
            cwd=folder,
            env=self._environment,
            timeout=seconds,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        ).stdout


def _program() -> str:
    """On Windows, npm installs a batch file. cmd.exe would garble the schema, so go past it."""
    found = Path(os.path.abspath(shutil.which("claude") or "claude"))
    native = found.parent / "node_modules/@anthropic-ai/claude-code/bin/claude.exe"
    return str(native if found.suffix.lower() == ".cmd" and native.exists() else found)


def _outcome_of(output: bytes) -> Outcome:
    try:
        result = json.loads(output)
        if isinstance(result, list):  # With `verbose` on, it prints every event.
            result = result[-1]
        usage = result["usage"]
        tokens = sum(usage.get(name) or 0 for name in INPUT_TOKENS), usage["output_tokens"]
    except (ValueError, LookupError, TypeError):
        return Outcome(Kind.CRASHED)
    if result.get("structured_output") is not None:
        return Outcome(Kind.OK, json.dumps(result["structured_output"]), tokens)
    if result.get("stop_reason") == "refusal":
        return Outcome(Kind.REFUSED, tokens=tokens)
    if not result.get("is_error") or result.get("subtype") == "error_max_structured_output_retries":
        return Outcome(Kind.INVALID, tokens=tokens)
    status, wording = result.get("api_error_status"), str(result.get("result"))
    kind = kind_of_error(status, wording)
    if kind is Kind.REJECTED:
        kind = next((kind for kind, pattern in WORDINGS if re.search(pattern, wording, re.I)), kind)
    # The client does not say in a form we can read when a usage limit ends, and they last for hours.
    headers = {"retry-after": "1800"} if kind is Kind.RATE_LIMITED else {}
    return Outcome(kind, tokens=tokens if any(tokens) else None, status=status, headers=headers)
