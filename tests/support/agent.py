"""Everything that an agent can be told about some subjects, asked for within this process."""

import asyncio
import json
import os
import uuid
from importlib import import_module
from unittest import mock

from compile_wiki import mcp_server
from compile_wiki.hook import EVENTS, switches
from compile_wiki.hook.claude_code import Payload
from compile_wiki.hook.events import Call


def failure_of(subject):
    """A command, and its error."""
    return (
        f"python {subject}.py",
        f"  File \"{subject}.py\", line 1\nImportError: No module named '{subject}_db'",
    )


class Agent:
    """Each method returns what was told, by the way that it came. No hook starts a worker."""

    def __init__(self, wiki):
        self.wiki, self.project = wiki, wiki.project
        with mock.patch.dict(os.environ):  # The server switches to the worker's environment.
            self.server = mcp_server.for_session(wiki.root, self.project.home)

    def hook(self, event, **fields):
        home, root = str(self.project.home), str(self.project.root)
        payload = Payload(json.dumps({"session_id": str(uuid.uuid4()), **fields}).encode())
        handler = import_module(f"compile_wiki.hook.events.{EVENTS[event].handler}")
        with mock.patch("compile_wiki.hook.spool.queue"):
            return handler.handle(Call(home, root, root, switches.saved_settings(home, root), payload))[0]

    def from_hooks(self, subjects):
        told = {"start": self.hook("SessionStart"), "subagent": self.hook("SubagentStart", agent_id="one")}
        told |= {"prompt": "", "file": "", "error": ""}
        for subject in subjects:
            command, error = failure_of(subject)
            file = {"file_path": str(self.wiki.root / f"{subject}.py")}
            told["prompt"] += self.hook("UserPromptSubmit", prompt=f"Change {subject}.py. {error}")
            told["file"] += self.hook("PostToolUse", tool_input=file)
            failed = {"tool_input": {"command": command}, "error": f"Exit code 1\n{error}"}
            told["error"] += self.hook("PostToolUseFailure", **failed)
        return told

    def from_handoffs(self, sessions):
        starts = [self.hook("SessionStart", session_id=id, source="compact") for id in sessions]
        return {"hand-off": "".join(starts)}

    def from_files(self):
        return {name: text.decode() for name, text in self.wiki.files().items()}

    def tool(self, name, **arguments):
        return str(asyncio.run(self.server.call_tool(name, arguments)))

    def from_tools(self, subjects):
        query = " ".join(f"{subject}.py {subject.upper()}_URL" for subject in subjects) or "anything"
        told = {
            name: self.tool(name, query=query, limit=50) for name in ("search_memory", "search_past_errors")
        }
        told["related"] = "".join(self.tool("related", subject=f"{subject}.py") for subject in subjects)
        return told

    def run(self, *args):
        with mock.patch.dict(os.environ, CLAUDECODE="1"):
            return self.wiki.cli(*args)

    def from_commands(self, subjects):
        query = [f"{subject}.py {subject.upper()}_URL" for subject in subjects] or ["anything"]
        commands = [["context"], ["list", "--json"], ["graph", "--json"], ["search", "-k", 50, *query]]
        return {command[0]: str(self.run(*command)) for command in commands}
