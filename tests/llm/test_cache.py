import os
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from compile_wiki.llm.spending import Usage
from support.asking import EXPECTED, GOOD, Notes, request
from support.provider import Prose


def replies(project):
    return sorted((project.folder / "replies").iterdir())


def test_a_cached_reply_needs_no_key_and_no_budget(serve, connect):
    server = serve(Prose(), GOOD)
    connect("groq", server).ask(request())
    later = connect("groq", server, api_key="", daily_budget_usd=0)
    assert later.is_cached(request())
    assert later.ask(request()) == EXPECTED
    assert later.usage == Usage(cached=1)
    assert len(server.requests) == 2


def test_any_change_to_the_request_or_the_model_is_a_miss(serve, connect):
    class Wider(Notes):
        summary: str = ""

    server = serve(GOOD)
    model = connect("groq", server)
    model.ask(request())
    for change in ({"system": "Other."}, {"text": "Other."}, {"schema": Wider}):
        assert not model.is_cached(replace(request(), **change))
    assert not connect("groq", server, model="other").is_cached(request())
    assert not connect("openai", server, model="openai/gpt-oss-20b").is_cached(request())
    assert not connect("groq", serve(GOOD)).is_cached(request())


@pytest.mark.parametrize("damage", [b"", b'{"notes": [', b"\xff\xfe", b"[]", b'{"other": 1}'])
def test_a_damaged_reply_is_asked_for_again(damage, serve, connect, project):
    server = serve(GOOD)
    model = connect("groq", server)
    model.ask(request())
    replies(project)[0].write_bytes(damage)
    assert model.ask(request()) == model.ask(request()) == EXPECTED
    assert len(server.requests) == 2


def test_equal_requests_at_once_leave_one_private_file(serve, connect, project):
    model = connect("openai", serve(GOOD), parallel_calls=8)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(model.ask, [request()] * 8)) == [EXPECTED] * 8
    (path,) = replies(project)
    assert (path.stat().st_mode & 0o777, path.parent.stat().st_mode & 0o777) == (0o600, 0o700)


def test_replies_are_kept_for_thirty_days(serve, connect, project):
    server = serve(GOOD)
    model = connect("groq", server)
    for days in (29, 31):
        model.ask(request(f"{days} days old"))
        newest = max(replies(project), key=lambda path: path.stat().st_mtime)
        os.utime(newest, (time.time() - days * 86_400,) * 2)
    connect("groq", server).ask(request())
    assert model.is_cached(request("29 days old"))
    assert not model.is_cached(request("31 days old"))
