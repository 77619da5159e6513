"""Every way that a call can fail, for each provider, through its real SDK."""

import json
import logging
import time
import traceback
from urllib.parse import urlsplit

import pytest

from compile_wiki.core.errors import BadReply, MustWait, ProviderError, ReplyTooLong, TooLarge
from compile_wiki.llm.spending import Usage, spent_today
from support.asking import EXPECTED, GOOD, request, worst_cost
from support.provider import CutOff, Delay, HangUp, Prose, Raw, Refusal, Status

SECRET = "zebra-crossing"
NOT_JSON = {"code": "json_validate_failed", "failed_generation": f"{SECRET} is too large"}
RAN_OUT = NOT_JSON | {"failed_generation": "max completion tokens reached before generating a valid document"}
UNENFORCED = {
    "content": [{"type": "text", "text": json.dumps(GOOD)}],
    "stop_reason": "schema_enforcement_failed",
    "usage": {"input_tokens": 9, "output_tokens": 9},
}
AT_CAP = {"type": "rate_limit_error", "details": {"error_code": "enforced_spend_limit_reached"}}
GROQ_429 = "Rate limit reached. Upgrade at https://console.groq.com/settings/billing"

# The fault, the error, how many requests are sent, how many of them count, and the advice.
FAULTS = {
    "401": (Status(401, f"Bad key dummy-key {SECRET}"), ProviderError, 1, 0, "init --provider"),
    "403": (
        Status(403, fields={"code": "model_permission_blocked_org"}),
        ProviderError,
        2,
        0,
        "Allow the model",
    ),
    "403 for the key": (Status(403, "Invalid API key"), ProviderError, 1, 0, "COMPILE_WIKI_API_KEY"),
    "400 for the key": (
        Status(400, "Please pass a valid API key"),
        ProviderError,
        1,
        0,
        "COMPILE_WIKI_API_KEY",
    ),
    "spending limit": (Status(429, fields=AT_CAP), ProviderError, 1, 0, "raise the limit"),
    "409": (Status(409), ProviderError, 3, 0, "Try again later"),
    "422": (Status(422), ProviderError, 2, 0, "config set model"),
    "long 503": (Status(503, headers={"retry-after": "3600"}), MustWait, 1, 0, "overloaded"),
    "long 529": (Status(529, headers={"retry-after-ms": "3600000"}), MustWait, 1, 0, "overloaded"),
    "only thinking": (CutOff(f"<think>{SECRET}"), ProviderError, 1, 1, "on thinking.*set reply_tokens"),
    "hidden thinking": (CutOff(""), ProviderError, 1, 1, "on thinking.*set reply_tokens"),
    "broken body": (Raw("{", "application/json"), ProviderError, 3, 0, "base_url"),
    "402": (Status(402), ProviderError, 1, 0, "Add credit"),
    "no credit": (Status(400, "Your credit balance is too low"), ProviderError, 1, 0, "Add credit"),
    "no quota": (Status(429, fields={"code": "insufficient_quota"}), ProviderError, 1, 0, "Add credit"),
    "404": (Status(404), ProviderError, 1, 0, "config set model"),
    "retired": (Status(400, fields={"code": "model_decommissioned"}), ProviderError, 1, 0, "has no model"),
    "400": (Status(400, f"Cannot parse {SECRET}"), ProviderError, 2, 0, "config set model"),
    "redirect": (Status(307, headers={"location": "/v2"}), ProviderError, 1, 0, "config set base_url"),
    "413": (Status(413), TooLarge, 1, 0, "config set request_tokens"),
    "long prompt": (Status(400, "prompt is too long: 9 > 8"), TooLarge, 1, 0, "request_tokens"),
    "context": (Status(400, fields={"code": "context_length_exceeded"}), TooLarge, 1, 0, "request_tokens"),
    "cut off": (CutOff(f'{{"notes": "{SECRET}'), ReplyTooLong, 1, 1, "config set reply_tokens"),
    "cut off, as a 400": (Status(400, fields=RAN_OUT), ReplyTooLong, 1, 1, "config set reply_tokens"),
    "429": (Status(429, GROQ_429), MustWait, 4, 0, "compile-wiki run"),
    "long 429": (Status(429, headers={"retry-after": "3600"}), MustWait, 1, 0, "compile-wiki run"),
    "500": (Status(500, SECRET), ProviderError, 4, 0, "Try again later"),
    "529": (Status(529), ProviderError, 3, 0, "Try again later"),
    "504": (Status(504), ProviderError, 3, 3, "timeout_seconds"),
    "hang-up": (HangUp(), ProviderError, 3, 3, "Check the network"),
    "web page": (Raw(f"<p>{SECRET}</p>"), ProviderError, 3, 0, "config set base_url"),
    "error with status 200": (Raw('{"error": 1}', "application/json"), ProviderError, 3, 0, "base_url"),
    "refusal": (Refusal(SECRET), BadReply, 2, 2, "refused"),
    "prose": (Prose(SECRET), BadReply, 2, 2, "config set model"),
    "blank": (Prose(""), BadReply, 2, 2, "invalid"),
    "wrong value": ({"notes": [{"title": "a", "kind": SECRET}]}, BadReply, 2, 2, "invalid"),
    "wrong type": ({"notes": 7}, BadReply, 2, 2, "invalid"),
    "wrong shape": ({"answer": SECRET}, BadReply, 2, 2, "invalid"),
    "invalid, as a 400": (Status(400, fields=NOT_JSON), BadReply, 2, 2, "invalid"),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", FAULTS)
def test_a_lasting_fault_names_its_cure_and_quotes_nothing(name, provider, serve, connect, project, caplog):
    fault, expected, sent, counted, advice = FAULTS[name]
    caplog.set_level(logging.DEBUG)
    server = serve(fault)
    model = connect(provider, server)
    asked = request(f"The password is {SECRET}.")

    with pytest.raises(expected, match=advice) as caught:
        model.ask(asked)

    assert type(caught.value) is expected
    assert len(server.requests) == sent
    assert model.usage.calls == spent_today(project.home).calls == counted
    assert not model.is_cached(asked)
    told = "".join(traceback.format_exception(caught.value)) + caplog.text
    assert SECRET not in told and "dummy-key" not in told


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name, fault in FAULTS.items() if fault[2] > 2 or fault[3] > 1])
def test_a_passing_fault_is_retried_with_a_valid_request(name, provider, serve, connect):
    server = serve(FAULTS[name][0], GOOD)

    assert connect(provider, server).ask(request()) == EXPECTED

    first, second = server.requests
    assert second.body | {"messages": []} == first.body | {"messages": []}
    assert [turn["role"] for turn in second.body["messages"]] == [t["role"] for t in first.body["messages"]]
    assert second.system == first.system and second.text.startswith(first.text)
    assert (second.text != first.text) == (FAULTS[name][1] is BadReply)


def test_mixed_faults_end_after_five_requests(provider, serve, connect):
    server = serve(Status(500), Status(429), Prose(), Status(429), Status(503), GOOD)
    with pytest.raises(ProviderError):
        connect(provider, server).ask(request())
    assert len(server.requests) == 5


@pytest.mark.slow
def test_a_timeout_keeps_its_reservation(provider, serve, connect, home):
    model = connect(provider, serve(Delay(30)), timeout_seconds=0.1, output_price=2.0)
    with pytest.raises(ProviderError, match="config set timeout_seconds"):
        model.ask(request())
    assert spent_today(home).cost == pytest.approx(3 * worst_cost(model))


def test_a_server_that_is_down_uses_none_of_the_budget(provider, serve, connect, base_url, home):
    server = serve(GOOD)
    model = connect(provider, server)
    host = urlsplit(base_url(provider, server)).netloc
    server.close()
    with pytest.raises(ProviderError, match=f"{host} failed"):
        model.ask(request())
    assert spent_today(home) == Usage()


def test_a_long_rate_limit_says_when_to_come_back(provider, serve, connect):
    with pytest.raises(MustWait) as caught:
        connect(provider, serve(Status(429, headers={"retry-after": "3600"}))).ask(request())
    assert caught.value.retry_at == pytest.approx(time.time() + 3600, abs=30)


def test_after_a_provider_error_nothing_more_is_sent(provider, serve, connect):
    server = serve(Status(401), GOOD)
    model = connect(provider, server)
    for text in ("one", "two"):
        with pytest.raises(ProviderError, match="401"):
            model.ask(request(text))
    assert len(server.requests) == 1


def test_after_a_bad_reply_other_requests_still_go(provider, serve, connect):
    model = connect(provider, serve(Refusal(), Refusal(), GOOD))
    with pytest.raises(BadReply):
        model.ask(request("one"))
    assert model.ask(request("two")) == EXPECTED


@pytest.mark.parametrize("status", [400, 403, 422, 500])
def test_a_text_that_is_always_rejected_stops_no_other(status, provider, serve, connect):
    model = connect(provider, serve(lambda sent: Status(status) if "cursed" in sent.text else GOOD))
    with pytest.raises(BadReply, match=f"HTTP {status}"):
        model.ask(request("cursed"))
    assert model.ask(request()) == EXPECTED
    assert not model.is_cached(request("cursed"))


@pytest.mark.slow
@pytest.mark.parametrize("status", [503, 529])
def test_an_overloaded_provider_is_left_alone_for_as_long_as_it_asks(status, provider, serve, connect):
    server = serve(Status(status, headers={"retry-after": "0.1"}), GOOD)
    assert connect(provider, server).ask(request()) == EXPECTED
    assert server.requests[1].at >= server.requests[0].at + 0.1


def test_a_reply_that_anthropic_disowns_is_discarded_though_it_parses(serve, connect):
    server = serve(Raw(json.dumps(UNENFORCED), "application/json"))
    with pytest.raises(BadReply, match="invalid"):
        connect("anthropic", server).ask(request("Anything."))
