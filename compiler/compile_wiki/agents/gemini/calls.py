"""What the record of a tool call holds."""

import re

from compile_wiki.sources.fields import Record, mapping, mappings, parsed, string
from compile_wiki.sources.tags import without_blocks

_HOOK_CONTEXT = re.compile("<(hook_context)>")


def edit_of(call: Record) -> tuple[str, str, str]:
    """The file, the old text and the new text."""
    given = mapping(call.get("args"))
    new = string(given.get("new_string") or given.get("content"))
    return string(given.get("file_path")), string(given.get("old_string")), new


def folder_of(call: Record) -> str:
    """Where a command was to run, or "" for the session's own folder."""
    given = mapping(call.get("args"))
    return string(given.get("dir_path") or given.get("directory"))


def result_of(call: Record) -> str:
    """What a tool gave the model, without what hooks added."""
    parts = mappings(call.get("result"))
    responses = [mapping(part.get("functionResponse")).get("response") for part in parts]
    text = "\n".join(string(one.get("output") or one.get("error")) for one in map(mapping, responses))
    return without_blocks(_HOOK_CONTEXT, text)


def answers(call: Record) -> list[tuple[str, str]]:
    """Each question of `ask_user` with the person's answer."""
    given = mapping(parsed(result_of(call)).get("answers"))
    questions = enumerate(mappings(mapping(call.get("args")).get("questions")))
    pairs = [(string(one.get("question")), string(given.get(str(index)))) for index, one in questions]
    return [(question, answer) for question, answer in pairs if answer]
