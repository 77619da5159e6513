"""Hooks read and write JSON without the `json` package, and must agree with it."""

import json

import pytest

from compile_wiki.hook.claude_code import Payload
from compile_wiki.hook.shared.fast_json import parse_object

TEXT = 'Lưu 保存 💾 "quoted" \\ \n \0 \ud83d'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32-be"])
@pytest.mark.parametrize("ensure_ascii", [True, False])
def test_an_object_is_read_in_any_encoding(encoding, ensure_ascii):
    data = {"text": TEXT[:-1], "more": [2**70, 1.5, float("inf"), None, True, {}]}
    text = f" {json.dumps(data, ensure_ascii=ensure_ascii)}\r\n"
    assert parse_object(text.encode(encoding)) == data


@pytest.mark.parametrize("raw", [b"", b"{", b"{} {}", b'{"a": }', b'{"a": "\n"}', b'{"a": "\xff"}'])
def test_broken_json_is_a_value_error(raw):
    with pytest.raises(ValueError):
        parse_object(raw)


def test_an_answer_is_what_json_would_write():
    context = {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": TEXT}}
    notice = {"systemMessage": f"compile-wiki: {TEXT}"}
    assert Payload().answer("SessionStart", TEXT, TEXT) == json.dumps(context | notice)
    assert Payload().answer("SessionStart", TEXT, "") == json.dumps(context)
    assert Payload().answer("SessionStart", "", TEXT) == json.dumps(notice)
    assert Payload().answer("SessionStart", "", "") == ""
