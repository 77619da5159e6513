"""Tell a person's words from the machine text that Codex sends as the user's message."""

import re

from compile_wiki.sources.tags import OUR_TAG, without_blocks

PLAN_ACCEPTED = "Implement the plan."  # Sent when the person accepts a plan in the menu.
_WRAPPERS = re.compile(
    rf"<({OUR_TAG}|\w{{0,40}}_(?:context|instructions?|notification)|INSTRUCTIONS|hook_prompt|skill|heartbeat"
    r"|turn_aborted|user_action|user_shell_command|system[-_](?:reminder|message))(?:\s[^<>]{0,500})?>"
)
# The prompts behind /init, /review and the plan menu, and an instruction file.
_MACHINE = re.compile(
    r"""Generate\ a\ file\ named\ AGENTS\.md\ that\ serves | \#\ AGENTS\.md\ instructions
    | Review\ the\ (?:code\ changes\ (?:against\ the\ base\ branch\ '|introduced\ by\ commit\ )
                    | current\ code\ changes\ \(staged)
    | Implement\ the\ plan\.$""",
    re.VERBOSE,
)
_HANDED_PLAN = re.compile(r"PLEASE IMPLEMENT THIS PLAN:|A previous agent produced the plan below[^\n]*")
_AFTER_EDITOR_CONTEXT = "## My request for Codex:"  # Open files and the selection stand before it.


def typed(prompt: str) -> str:
    """What the person typed in a prompt; no text if they typed none of it."""
    text = _request(prompt)
    return "" if _MACHINE.match(text) or _HANDED_PLAN.match(text) else text


def handed_plan(prompt: str) -> str:
    """The plan that a prompt hands over. The agent wrote it, so it must not get the person's trust."""
    text = _request(prompt)
    start = _HANDED_PLAN.match(text)
    return text[start.end() :].strip() if start else ""


def _request(prompt: str) -> str:
    return without_blocks(_WRAPPERS, prompt.rpartition(_AFTER_EDITOR_CONTEXT)[2]).strip()
