"""What each client tells a hook about a tool call, for `hooks.py`."""

import json


class Inputs:
    keeps_start_context = True  # If not, that context comes with the first prompt.

    def __init__(self, scratch):
        self.scratch = scratch


class ClaudeCode(Inputs):
    def command(self, command, output="", exit_code=0):
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        if exit_code:
            return call | {"error": f"Exit code {exit_code}\n{output}"}
        return call | {"tool_response": {"stdout": output}}

    def read(self, path, lines):
        return {"tool_name": "Read", "tool_input": {"file_path": str(path), "limit": lines}}

    def edit(self, path, old, new):
        edit = {"file_path": str(path), "old_string": old, "new_string": new}
        return {"tool_name": "Edit", "tool_input": edit}


class Codex(Inputs):
    def command(self, command, output="", exit_code=0, step=None):
        """The hook looks the command up in the transcript, where it follows 5 MB of other records."""
        item = {
            "type": "CommandExecution",
            "id": "call",
            "parsed_cmd": [step or {"type": "unknown", "cmd": command}],
            "aggregated_output": output,
            "exit_code": exit_code,
        }
        earlier = json.dumps({"type": "response_item", "payload": {"output": "x" * 5000}})
        record = json.dumps({"type": "event_msg", "payload": {"item": item}}, separators=(",", ":"))
        transcript = self.scratch / "rollout.jsonl"
        transcript.write_text(f"{earlier}\n" * 1000 + f"{record}\n")
        call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_response": output}
        return call | {"tool_use_id": "call", "transcript_path": str(transcript)}

    def read(self, path, lines):
        command = f"sed -n '1,{lines}p' {path}"
        return self.command(command, step={"type": "read", "cmd": command, "path": str(path)})

    def edit(self, path, old, new):
        added = "".join(f"+{line}\n" for line in new.splitlines())
        patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n{added}*** End Patch"
        return {"tool_name": "apply_patch", "tool_input": {"command": patch}}


class Gemini(Inputs):
    keeps_start_context = False

    def command(self, command, output="", exit_code=0):
        result = f"Output: {output}\nExit Code: {exit_code}" if exit_code else f"Output: {output}"
        call = {"tool_name": "run_shell_command", "tool_input": {"command": command}}
        return call | {"tool_response": {"llmContent": result}}

    def read(self, path, lines):
        return {"tool_name": "read_file", "tool_input": {"file_path": str(path), "end_line": lines}}

    def edit(self, path, old, new):
        edit = {"file_path": str(path), "old_string": old, "new_string": new}
        return {"tool_name": "replace", "tool_input": edit}


INPUTS = {"claude-code": ClaudeCode, "codex": Codex, "gemini": Gemini}
