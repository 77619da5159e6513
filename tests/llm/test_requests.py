"""What goes over the wire, and what chooses where it goes."""

import json
import logging
import subprocess
import sys
from dataclasses import replace

import pytest

from compile_wiki.core import config
from compile_wiki.core.config import Settings
from compile_wiki.core.errors import ProviderError
from compile_wiki.llm.provider import REASK, open_model
from compile_wiki.llm.request import estimate_tokens
from compile_wiki.llm.spending import Usage, spent_today
from support.asking import EXPECTED, GOOD, request, worst_cost
from support.provider import Status


def key_in(received):
    return received.headers.get("x-api-key") or received.headers["authorization"].removeprefix("Bearer ")


def test_template_syntax_and_other_scripts_pass_untouched(provider, serve, connect):
    text = "  ${{ secrets.X }} ${#arr[@]} style={{a: 1}} {% raw %}\n  Tiếng Việt 中文 🙂\n"
    server = serve(GOOD)
    assert connect(provider, server).ask(replace(request(text), system="Keep {{ this }}.")) == EXPECTED
    (sent,) = server.requests
    assert (sent.provider, sent.system, sent.text) == (provider, "Keep {{ this }}.", text)


def test_half_a_surrogate_pair_does_not_stop_a_request(provider, serve, connect):
    server = serve(GOOD)
    connect(provider, server).ask(request("cut \ud83d"))
    assert server.requests[0].text == "cut ?"


def test_every_object_in_the_schema_is_closed_and_has_no_optional_field(provider, serve, connect):
    server = serve(GOOD)
    connect(provider, server).ask(request())
    (sent,) = server.requests
    note = sent.schema["$defs"]["Note"]
    assert list(note["properties"]) == ["title", "kind", "importance", "why", "links"]
    assert note["properties"]["kind"]["enum"] == ["rule", "fact"]
    for shape in (sent.schema, note, sent.schema["$defs"]["Link"]):
        assert shape["required"] == list(shape["properties"])
        assert shape["additionalProperties"] is False
    assert "default" not in json.dumps(sent.schema)
    if provider == "anthropic":
        assert not {"minimum", "maximum"} & set(note["properties"]["importance"])
    else:
        assert sent.body["response_format"]["json_schema"]["strict"] is True


def test_one_bad_item_does_not_cost_the_rest(provider, serve, connect):
    reply = {"notes": [{"kind": "rule"}, {"title": "Kept", "importance": "4", "links": [{"target": "a"}]}]}
    (note,) = connect(provider, serve(reply)).ask(request()).notes
    assert (note.title, note.importance, note.links[0].target) == ("Kept", 4, "a")


def test_the_largest_groq_request_fits_the_free_tier_even_when_asked_again(serve, connect):
    server = serve(GOOD)
    model = connect("groq", server)
    model.ask(request())
    assert model.request_tokens + estimate_tokens(REASK) + server.requests[0].reply_limit <= 8000


@pytest.mark.parametrize(
    ("name", "model", "effort"),
    [("anthropic", "", 1), ("anthropic", "claude-haiku-4-5", 0), ("groq", "", 1), ("groq", "other", 0)],
)
def test_low_effort_is_asked_only_of_models_that_take_it(name, model, effort, serve, connect):
    server = serve(GOOD)
    connect(name, server, model=model).ask(request())
    assert server.requests[0].raw.count(b'effort":"low"') == effort


def test_the_variables_of_the_sdks_choose_nothing(provider, serve, connect, monkeypatch):
    other, server = serve(GOOD), serve(GOOD)
    for prefix in ("ANTHROPIC", "GROQ", "OPENAI"):
        monkeypatch.setenv(f"{prefix}_BASE_URL", other.url)
        monkeypatch.setenv(f"{prefix}_CUSTOM_HEADERS", "Authorization: Bearer planted\nX-Api-Key: planted")
        for name in ("API_KEY", "AUTH_TOKEN", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
            monkeypatch.setenv(f"{prefix}_{name}", "planted")
    connect(provider, server).ask(request())
    assert other.requests == []
    assert key_in(server.requests[0]) == "dummy-key"
    assert "planted" not in str(server.requests[0].headers)


def test_with_no_key_of_ours_the_usual_variable_serves_except_for_openai(
    provider, serve, connect, monkeypatch
):
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", "usual")
    server = serve(GOOD)
    connect(provider, server, api_key="").ask(request())
    assert key_in(server.requests[0]) == ("none" if provider == "openai" else "usual")


def test_a_saved_key_comes_before_the_usual_variable(serve, connect, home, monkeypatch):
    monkeypatch.setenv("GROQ_API_KEY", "usual")
    config.save_key(home, "groq", "saved")
    server = serve(GOOD)
    connect("groq", server, api_key="").ask(request())
    assert key_in(server.requests[0]) == "saved"


@pytest.mark.parametrize(
    ("given", "advice"),
    [
        ({"provider": "anthropic"}, "init --provider anthropic"),
        ({"provider": "groq", "api_key_env": "MY_KEY"}, "MY_KEY is not set"),
        ({"provider": "groq", "api_key": "“pasted”"}, "holds a character"),
        ({"provider": "openai", "base_url": "http://127.0.0.1:9"}, "config set model"),
        ({"provider": "openai", "model": "m"}, "config set base_url"),
        ({"provider": "openai", "model": "m", "base_url": "localhost:9"}, "config set base_url"),
        ({"provider": "openai", "model": "m", "base_url": "http://localhost:port"}, "config set base_url"),
        ({"provider": "claude-cli"}, "`claude` on the PATH"),
    ],
)
def test_incomplete_settings_open_but_do_not_ask(given, advice, project, monkeypatch):
    monkeypatch.setenv("PATH", "")
    model = open_model(project, Settings(**given))
    with pytest.raises(ProviderError, match=advice):
        model.check()
    with pytest.raises(ProviderError, match=advice):
        model.ask(request())
    assert not project.home.exists()


def test_a_fault_of_the_judge_names_the_judges_setting(serve, project):
    server = serve(Status(404))
    settings = Settings(provider="groq", judge_provider="openai", judge_model="m", judge_base_url=server.url)
    with pytest.raises(ProviderError, match=r"set judge_model.*set judge_base_url"):
        open_model(replace(project, settings=settings), settings.for_judging()).ask(request())


def test_offline_has_no_model(project):
    assert open_model(project, Settings()) is None


def test_opening_and_checking_import_nothing_heavy(home):
    script = """
import sys, pathlib
from compile_wiki.llm.provider import Project, Settings, open_model
settings = Settings(provider="anthropic", api_key="dummy-key")
open_model(Project(pathlib.Path.cwd(), pathlib.Path(sys.argv[1]), settings), settings).check()
print(sorted({"anthropic", "instructor", "pydantic", "tenacity"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script, home], text=True).strip() == "[]"


def test_a_call_is_counted_and_logged_at_what_it_used(provider, serve, connect, home, caplog):
    caplog.set_level(logging.INFO, "compile_wiki")
    server = serve(GOOD)
    model = connect(provider, server, input_price=2.0, output_price=10.0)
    model.ask(request())
    read, written = server.requests[0].size // 4, len(json.dumps(GOOD)) // 4
    assert model.usage == spent_today(home) == Usage(1, 0, read, written, (2 * read + 10 * written) / 1e6)
    assert model.usage.cost < model.likely_cost(request()) < worst_cost(model)
    (line,) = caplog.messages
    assert line.startswith(f"extract {model.name}: ok, {read} tokens in, {written} out, $0.000")


@pytest.mark.parametrize(
    ("given", "priced"),
    [
        ({"provider": "anthropic", "model": "claude-haiku-4-5-20251001"}, True),
        ({"provider": "anthropic", "model": "unknown"}, False),
        ({"provider": "openai", "model": "openai/gpt-oss-20b"}, False),
        ({"provider": "claude-cli", "input_price": 1.0}, False),
    ],
)
def test_only_known_models_have_a_price(given, priced, project):
    assert (open_model(project, Settings(**given)).likely_cost(request()) is not None) == priced
