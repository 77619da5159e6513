"""Write made-up Claude Code transcripts."""

import json
import uuid
from datetime import datetime, timedelta
from pathlib import Path

from compile_wiki.core.text.dates import timestamp
from compile_wiki.hook.claude_code.folders import claude_config_dir, client_folder_name


class Session:
    """Each call appends to the transcript and returns the session, so calls chain."""

    def __init__(self, cwd, name="one", at="2026-03-01T10:00:00Z", branch="main", folder=None):
        self.id = str(uuid.uuid5(uuid.NAMESPACE_URL, name))
        self.cwd, self.branch, self.count = str(cwd), branch, 0
        self.parent = None
        self.clock = datetime.fromisoformat(at or timestamp())
        folder = Path(folder or claude_config_dir() / "projects" / client_folder_name(cwd))
        folder.mkdir(parents=True, exist_ok=True)
        self.path = folder / f"{self.id}.jsonl"

    def add(self, type, content, **extra):
        self.count += 1
        self.clock += timedelta(milliseconds=1)
        line = {
            "type": type,
            "uuid": self.uuid(self.count),
            "parentUuid": self.parent,
            "timestamp": timestamp(self.clock),
            "sessionId": self.id,
            "cwd": self.cwd,
            "gitBranch": self.branch,
            "isSidechain": False,
            "message": {"role": type, "content": content},
            **extra,
        }
        self.parent = line["uuid"]
        with self.path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(line, ensure_ascii=False, separators=(",", ":")) + "\n")
        return self

    def note(self, type, **fields):
        """A record of the client's bookkeeping, which has no uuid."""
        self.clock += timedelta(milliseconds=1)
        line = {"type": type, "timestamp": timestamp(self.clock), "sessionId": self.id, **fields}
        with self.path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(line) + "\n")
        return self

    def queue(self, operation, text=None):
        return self.note("queue-operation", operation=operation, content=text)

    def rewind(self, records):
        """The next record goes on from before the last ones."""
        self.parent = self.uuid(self.count - records) if records < self.count else None
        return self

    def uuid(self, number):
        return str(uuid.uuid5(uuid.UUID(self.id), str(number)))

    def cd(self, folder):
        """What `/cd` does."""
        self.cwd = str(folder)
        moved = claude_config_dir() / "projects" / client_folder_name(folder) / self.path.name
        moved.parent.mkdir(exist_ok=True)
        self.path = self.path.rename(moved)
        return self.note("relocated", relocatedCwd=self.cwd)

    def now(self):
        """What follows is said at the present time, after whatever hooks have done."""
        self.clock = datetime.fromisoformat(timestamp())
        return self

    def user(self, text, **extra):
        return self.add("user", text, **extra)

    def assistant(self, text):
        return self.add("assistant", [{"type": "text", "text": text}])

    def tool(self, name, output="", failed=False, **tool_input):
        call = f"toolu_{self.id[:8]}_{self.count}"
        self.add("assistant", [{"type": "tool_use", "id": call, "name": name, "input": tool_input}])
        result = {"type": "tool_result", "tool_use_id": call, "content": output, "is_error": failed}
        return self.add("user", [result])

    def bash(self, command, output=""):
        return self.tool("Bash", output, command=command)

    def fail(self, command, output):
        return self.tool("Bash", f"Exit code 1\n{output}", failed=True, command=command)

    def edit(self, file, old="old", new="new"):
        path = str(Path(self.cwd, file))
        return self.tool("Edit", "The file has been updated.", file_path=path, old_string=old, new_string=new)
