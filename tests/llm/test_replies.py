"""The shapes in which servers return a reply."""

import json

import pytest

from compile_wiki.core.errors import BadReply, ProviderError, ReplyTooLong
from support.asking import EXPECTED, GOOD, request
from support.provider import Prose, Raw

JSON = json.dumps(GOOD)
DRAFT = json.dumps({"notes": [{"title": "A draft"}]})


def chat(reason="stop", thinking_tokens=0, **message):
    details = {"reasoning_tokens": thinking_tokens}
    usage = {"prompt_tokens": 9, "completion_tokens": 100, "completion_tokens_details": details}
    choice = {"message": {"role": "assistant", **message}, "finish_reason": reason}
    return Raw(json.dumps({"choices": [choice], "usage": usage}), "application/json")


def claude(reason, text, thinking_tokens):
    blocks = [{"type": "thinking", "thinking": DRAFT, "signature": ""}, {"type": "text", "text": text}]
    details = {"thinking_tokens": thinking_tokens}
    usage = {"input_tokens": 9, "output_tokens": 100, "output_tokens_details": details}
    return Raw(json.dumps({"content": blocks, "stop_reason": reason, "usage": usage}), "application/json")


@pytest.mark.parametrize(
    "text",
    [
        f"```json\n{JSON}\n```",
        f"Here it is:\n```\n{JSON}\n```\nSee [1].",
        f"<think>Perhaps {DRAFT}, or {{</think>\n{JSON}",
        f"Perhaps {DRAFT}</think>```json\n{JSON}```",
    ],
)
def test_wrapped_json_is_taken_at_the_first_try(text, provider, serve, connect):
    server = serve(Prose(text))
    model = connect(provider, server)
    assert model.ask(request()) == model.ask(request()) == EXPECTED
    (sent,) = server.requests
    assert "notes" in sent.schema["properties"]


@pytest.mark.parametrize(
    "text", [f"<think>{DRAFT}</think>I cannot.", f"<think>{DRAFT}", "Use {} here.", JSON[:-1], "[]"]
)
def test_a_draft_or_a_fragment_is_no_reply(text, serve, connect):
    with pytest.raises(BadReply):
        connect("openai", serve(Prose(text))).ask(request())


def test_a_quote_may_hold_tags_and_fences(serve, connect):
    title = "Strip </think> and ```json {} ```"
    assert connect("openai", serve({"notes": [{"title": title}]})).ask(request()).notes[0].title == title


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("openai", chat(content="", reasoning_content=JSON)),
        ("groq", chat(content=None, reasoning=f"So: {JSON}")),
        ("openai", chat(content=JSON, reasoning_content=DRAFT)),
        ("openai", chat(content=[{"type": "thinking", "thinking": []}, {"type": "text", "text": JSON}])),
        ("anthropic", claude("end_turn", JSON, 50)),
    ],
)
def test_the_reply_is_found_beside_or_in_the_thinking(name, answer, serve, connect):
    assert connect(name, serve(answer)).ask(request()) == EXPECTED


@pytest.mark.parametrize(
    ("name", "answer", "expected"),
    [
        ("openai", chat("length", content="", reasoning_content=DRAFT), ProviderError),
        ("openai", chat("length", content='{"no', reasoning_content="Hmm. " * 50), ProviderError),
        ("groq", chat("length", 95, content='{"no'), ProviderError),
        ("groq", chat("length", 20, content='{"no'), ReplyTooLong),
        ("anthropic", claude("max_tokens", '{"no', 95), ProviderError),
        ("anthropic", claude("max_tokens", '{"no', 20), ReplyTooLong),
    ],
)
def test_a_cut_off_reply_is_split_unless_thinking_took_the_room(name, answer, expected, serve, connect):
    with pytest.raises(expected, match="reply_tokens"):
        connect(name, serve(answer)).ask(request())
