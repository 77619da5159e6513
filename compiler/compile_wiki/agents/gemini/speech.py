"""Tell what the person typed from all else that Gemini CLI records in the user's role."""

import re

from compile_wiki.sources.fields import Record, mappings
from compile_wiki.sources.tags import OUR_TAG, without_blocks

_ADDED = re.compile(
    rf"<(hook_context|session_context|loaded_context|state_snapshot|{OUR_TAG})(?:\s[^<>]{{0,500}})?>"
)
_ATTACHED = re.compile(r"--- Content from referenced \w+ ---")
_SLASH_COMMAND = re.compile(r"(/[\w:-]+)(?:\s+|$)")
_SHELL_INPUT = re.compile(r"I ran the following shell command:\n```sh\n(.*?)\n```", re.DOTALL)
_HINT = re.compile(r"User steering update:\n<user_input>\n(.*?)\n</user_input>", re.DOTALL)
_GO_ON = "Please continue."
# How the messages begin that the client writes with no tag around them.
_CLIENTS_WORDS = (
    "System: Potential loop detected",
    "System: Please continue.",
    "[System",
    "### [System Note",
    "Plan approved. Switching to",
    "User has manually exited Plan Mode.",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "Background execution update:",
    "I ran the following shell command:",
    "This is the Gemini CLI. We are setting up",
    "You are an AI agent that brings the power of Gemini",  # The prompt of `/init`.
)


def typed(message: Record) -> tuple[str, str]:
    """The slash command, if there was one, and the person's words."""
    parts = _texts(message.get("content"))
    if hints := [found[1] for part in parts if (found := _HINT.match(part))]:
        return "", "\n".join(hints)
    if any("functionResponse" in part for part in mappings(message.get("content"))):
        return "", ""
    sent = _own_words(parts)
    # `displayContent` is the prompt as it was typed, where something else was sent.
    shown = _own_words(_texts(message["displayContent"])) if message.get("displayContent") else sent
    if command := _SLASH_COMMAND.match(shown):
        return command[1], shown[command.end() :]
    if shown == sent or any(map(_ATTACHED.search, parts)):
        return "", shown
    # When a hook makes the agent go on, its words are sent, and the last prompt is shown again.
    return "", shown if shown in sent else ""


def shell_input(message: Record) -> str:
    """The command that the person ran with `!`."""
    found = _SHELL_INPUT.match("".join(_texts(message.get("content"))))
    return found[1] if found else ""


def reply(message: Record) -> str:
    return "".join(_texts(message.get("content")))


def _texts(content: object) -> list[str]:
    parts = content if isinstance(content, list) else [content]
    texts = (
        part.get("text") if isinstance(part, dict) and not part.get("thought") else part for part in parts
    )
    return [text for text in texts if isinstance(text, str)]


def _own_words(parts: list[str]) -> str:
    """Files named with `@` follow the prompt."""
    kept = [without_blocks(_ADDED, part).strip() for part in parts]
    text = "\n".join(part for part in kept if part != _GO_ON and not part.startswith(_CLIENTS_WORDS))
    return _ATTACHED.split(text, maxsplit=1)[0].strip()
