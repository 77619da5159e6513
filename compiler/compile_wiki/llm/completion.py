"""Find the reply in an SDK's completion, wherever the server has put it, or say why there is none."""

import re
from typing import Any

from instructor.utils import extract_json_from_codeblock

from compile_wiki.llm.outcome import Kind, Outcome

THINKING_STARTS = re.compile(r"\s*[<\[](think|thinking|thought|reasoning)[>\]]", re.IGNORECASE)
THINKING_ENDS = re.compile(r"[<\[]/(?:think|thinking|thought|reasoning)[>\]]", re.IGNORECASE)
MOST_THINKING = 0.75  # If thinking took more of a reply that was cut off, a smaller input will not help.


def outcome_of(completion: Any) -> Outcome:
    usage = getattr(completion, "usage", None)
    tokens = _tokens_in(usage)
    if choices := getattr(completion, "choices", None):
        message = choices[0].message
        reason = "refusal" if getattr(message, "refusal", None) else choices[0].finish_reason
    else:
        message, reason = completion, getattr(completion, "stop_reason", None)
        if not reason:  # No completion at all: a login page, or a gateway's error with status 200.
            return Outcome(Kind.UNAVAILABLE)
    tagged, answer = _split_thinking(_text_of(getattr(message, "content", None)))
    apart = _text_of(getattr(message, "reasoning_content", None) or getattr(message, "reasoning", None))
    match reason:
        case "refusal" | "content_filter":
            return Outcome(Kind.REFUSED, tokens=tokens)
        case "error":  # A gateway's word for a model that failed midway.
            return Outcome(Kind.UNAVAILABLE, tokens=tokens)
        case "schema_enforcement_failed":  # Anthropic says to discard such a reply, even if it parses.
            return Outcome(Kind.INVALID, tokens=tokens)
        case "model_context_window_exceeded" | "model_length":
            return Outcome(Kind.TOO_LARGE, tokens=tokens)
        case "length" | "max_tokens":
            if _thinking_share(tagged + apart, answer, usage) > MOST_THINKING:
                return Outcome(Kind.ONLY_THOUGHT, tokens=tokens)
            return Outcome(Kind.CUT_OFF, tokens=tokens)
    # Some servers apply the schema to the thinking, and leave the answer empty.
    return Outcome(Kind.OK, _json_in(answer or apart), tokens)


def _text_of(content: Any) -> str:
    """Content is a string, or a list of blocks of which some are text."""
    if isinstance(content, list):
        return "".join(block.get("text") or "" for block in map(dict, content))
    return content if isinstance(content, str) else ""


def _split_thinking(text: str) -> tuple[str, str]:
    """The thinking and the answer. The opening tag may be missing, since some prompts end with it."""
    text = text.strip()
    if text.startswith(("{", "```")):  # A tag further on is part of a quote.
        return "", text
    if end := THINKING_ENDS.search(text):
        return text[: end.start()], text[end.end() :].strip()
    return (text, "") if THINKING_STARTS.match(text) else ("", text)


def _json_in(text: str) -> str:
    try:
        # Instructor takes the last object or list, so a closing remark such as "see [1]" is cut off first.
        found: str = extract_json_from_codeblock(text[: text.rfind("}") + 1])
    except ValueError:
        return ""
    # Braces in prose, or in a broken reply, would pass as "nothing found".
    return "" if found == "{}" and text.strip("`json\n ") != found else found


def _thinking_share(thinking: str, answer: str, usage: Any) -> float:
    if not answer:
        return 1
    counted = getattr(getattr(usage, "output_tokens_details", None), "thinking_tokens", None)
    counted = counted or getattr(getattr(usage, "completion_tokens_details", None), "reasoning_tokens", None)
    _, written = _tokens_in(usage) or (0, 0)
    if isinstance(counted, int) and counted and written:
        return counted / written
    return len(thinking) / len(thinking + answer)


def _tokens_in(usage: Any) -> tuple[int, int] | None:
    for names in (("input_tokens", "output_tokens"), ("prompt_tokens", "completion_tokens")):
        read, written = (getattr(usage, name, None) for name in names)
        if isinstance(read, int) and isinstance(written, int) and read > 0 and written >= 0:
            return read, written
    return None
