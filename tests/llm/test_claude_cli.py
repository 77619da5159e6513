"""The claude-cli provider, through the real client."""

import json
import os
import subprocess
import time
from urllib.request import urlopen

import pytest

from compile_wiki.core import environment
from compile_wiki.core.config import Settings
from compile_wiki.core.errors import BadReply, MustWait, ProviderError, TooLarge
from compile_wiki.core.project import Project
from compile_wiki.llm import claude_login
from compile_wiki.llm.provider import open_model
from compile_wiki.llm.spending import Usage, spent_today
from support.asking import EXPECTED, GOOD, request
from support.drive_claude import MockApi, client_env, text_of, tool
from support.provider import Delay, Raw, Status

ANSWER = tool("StructuredOutput", **GOOD)
STREAMED = {"model": "m", "stream": True, "messages": [], "tools": [{"name": "StructuredOutput"}]}


@pytest.fixture(autouse=True)
def quiet_client(monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")


def test_a_reply_comes_back_with_tokens_and_no_dollars(claude_bin, connect, home):
    with MockApi([ANSWER]) as api:
        model = connect("claude-cli", api)
        assert model.ask(request("/compact {{ 中文 }}")) == EXPECTED
    (sent,) = api.requests
    assert "Take notes." in text_of(sent["system"])
    assert "/compact {{ 中文 }}" in text_of(sent["messages"])
    assert [offered["name"] for offered in sent["tools"]] == ["StructuredOutput"]
    assert model.usage == spent_today(home) == Usage(calls=1, input_tokens=100, output_tokens=20)


def test_no_hook_fires_no_file_is_read_and_no_transcript_is_left(claude_bin, connect, user_home, tmp_path):
    fired, private = tmp_path / "fired", tmp_path / "private.txt"
    private.write_text("zebra-crossing")
    hook = [{"hooks": [{"type": "command", "command": f"touch '{fired}'"}]}]
    hooks = dict.fromkeys(("SessionStart", "UserPromptSubmit", "Stop", "SessionEnd"), hook)
    (user_home / ".claude/settings.json").write_text(json.dumps({"hooks": hooks}))
    (user_home / ".claude/CLAUDE.md").write_text("pelican-crossing")
    text = f"Look at @{private} please."

    def effects(api):
        sent = text_of(api.requests)
        transcripts = any(user_home.glob(".claude/projects/*/*.jsonl"))
        return [fired.exists(), "zebra-crossing" in sent, "pelican-crossing" in sent, transcripts]

    with MockApi([ANSWER]) as api:
        assert connect("claude-cli", api).ask(request(text)) == EXPECTED
    assert effects(api) == [False] * 4

    with MockApi([]) as api:  # A plain `claude -p` does all four.
        environment = client_env(user_home, api.url)
        subprocess.run([claude_bin, "-p"], input=text.encode(), env=environment, capture_output=True)
    assert effects(api) == [True] * 4


@pytest.mark.parametrize(
    "turn", ["Here you go.", tool("StructuredOutput", notes=7)], ids=["prose", "invalid"]
)
def test_a_bad_reply_is_asked_for_once_more(turn, claude_bin, connect):
    with MockApi([turn] * 20) as api, pytest.raises(BadReply, match="invalid reply"):
        model = connect("claude-cli", api)
        model.ask(request())
    assert model.usage.calls == 2
    assert len(api.requests) <= 4  # The client asks again by itself.


@pytest.mark.parametrize(
    ("fault", "expected", "advice"),
    [
        (Status(401, fields={"type": "authentication_error"}), ProviderError, "/login"),
        (Status(404, fields={"type": "not_found_error"}), ProviderError, "config set model"),
        (Status(400, "Your credit balance is too low"), ProviderError, "Add credit"),
        (Status(400, "prompt is too long: 9 tokens > 8 maximum"), TooLarge, "request_tokens"),
        (Status(413), TooLarge, "request_tokens"),
        (Status(500), ProviderError, "Try again later"),
    ],
    ids=lambda value: getattr(value, "status", ""),
)
def test_an_api_error_names_its_advice(fault, expected, advice, claude_bin, serve, connect):
    server = serve(fault)
    model = connect("claude-cli", server)
    with pytest.raises(expected, match=advice):
        model.ask(request())
    assert model.usage == Usage()
    assert len(server.requests) <= 4


@pytest.mark.parametrize(
    ("reason", "expected", "cause"), [("max_tokens", TooLarge, "cut off"), ("refusal", BadReply, "refused")]
)
def test_a_reply_that_stops_early_says_why(reason, expected, cause, claude_bin, serve, connect):
    usage = {"input_tokens": 100, "output_tokens": 20}
    events = {
        "message_start": {"message": {"id": "msg_1", "role": "assistant", "content": [], "usage": usage}},
        "content_block_start": {"index": 0, "content_block": {"type": "text", "text": ""}},
        "content_block_delta": {"index": 0, "delta": {"type": "text_delta", "text": "Well,"}},
        "content_block_stop": {"index": 0},
        "message_delta": {"delta": {"stop_reason": reason}, "usage": usage},
        "message_stop": {},
    }
    stream = "".join(
        f"event: {name}\ndata: {json.dumps({'type': name, **event})}\n\n" for name, event in events.items()
    )
    server = serve(Raw(stream, "text/event-stream"))
    with pytest.raises(expected, match=cause):
        connect("claude-cli", server).ask(request())
    assert len(server.requests) <= 4


def test_a_usage_limit_leaves_the_work_queued(claude_bin, serve, connect):
    server = serve(Status(429, fields={"type": "rate_limit_error"}))
    with pytest.raises(MustWait) as caught:
        connect("claude-cli", server).ask(request())
    assert caught.value.retry_at == pytest.approx(time.time() + 1800, abs=30)
    assert len(server.requests) == 1


def test_without_a_login_the_cure_is_to_log_in(claude_bin, serve, connect):
    with pytest.raises(ProviderError, match="/login"):
        connect("claude-cli", serve(GOOD), api_key="").ask(request())


@pytest.mark.parametrize("variable", ["CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY"])
def test_init_saves_an_exported_login_for_the_worker(variable, claude_bin, repo, init, home, monkeypatch):
    with MockApi([ANSWER]) as api:
        monkeypatch.setenv(variable, "dummy-login")
        monkeypatch.setenv("ANTHROPIC_BASE_URL", api.url)
        monkeypatch.delenv("NO_PROXY")  # The proxy is not there, so only a direct call gets a reply.
        assert "no login in the background" in init("--provider", "claude-cli")
        assert not claude_login.file(home).exists()
        said = init("--provider", "claude-cli", "--yes", "--no-mcp")
        assert variable in said and "no login" not in said and "dummy-login" not in said
        assert claude_login.file(home).stat().st_mode & 0o077 == 0
        with environment.as_worker(home):
            os.environ["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
            project = Project.at(repo, home)
            assert open_model(project, project.settings).ask(request()) == EXPECTED


def test_a_text_that_is_always_rejected_is_a_bad_reply(claude_bin, serve, connect):
    with MockApi([ANSWER]) as api:
        stream = urlopen(f"{api.url}/v1/messages", json.dumps(STREAMED).encode()).read().decode()
    accepted = Raw(stream, "text/event-stream")
    server = serve(lambda sent: Status(400) if "cursed" in sent.text else accepted)
    with pytest.raises(BadReply, match="accepts others"):
        connect("claude-cli", server).ask(request("cursed"))


def test_an_endpoint_that_is_down_is_named(claude_bin, serve, connect):
    server = serve(GOOD)
    model = connect("claude-cli", server)
    server.close()
    with pytest.raises(ProviderError, match="Check the network"):
        model.ask(request())


def test_a_client_that_hangs_is_ended(claude_bin, serve, connect):
    with pytest.raises(ProviderError, match="timeout_seconds"):
        connect("claude-cli", serve(Delay(30)), timeout_seconds=0.2).ask(request())


def test_a_client_that_gives_no_result_is_reported(project):
    with pytest.raises(ProviderError, match="claude update"):  # The `claude` on PATH only refuses.
        open_model(project, Settings(provider="claude-cli")).ask(request())
