import threading
import time
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from compile_wiki.core.errors import MustWait, ProviderError
from compile_wiki.llm.pace import Pace, seconds_until
from support.asking import EXPECTED, GOOD, request
from support.provider import Status, WithHeaders


def limits(unit, limit, remaining, reset):
    parts = {"limit": limit, "remaining": remaining, "reset": reset}
    return {f"x-ratelimit-{part}-{unit}": str(value) for part, value in parts.items()}


def ask_at_once(model, count):
    with ThreadPoolExecutor(count) as pool:
        return [pool.submit(model.ask, request(str(number))) for number in range(count)]


@pytest.mark.parametrize("headers", [{}, limits("tokens", 250_000, 247_000, "720ms")], ids=["silent", "paid"])
def test_calls_run_in_parallel_where_there_is_room(provider, headers, serve, connect):
    together = threading.Barrier(4, timeout=20)

    def answer(received):
        if received.text != "first":
            together.wait()
        return WithHeaders(headers, GOOD)

    server = serve(answer)
    model = connect(provider, server, parallel_calls=4)
    model.ask(request("first"))
    assert [ask.result() for ask in ask_at_once(model, 8)] == [EXPECTED] * 8
    assert len(server.requests) == 9


@pytest.mark.slow
def test_a_tight_limit_is_kept_without_a_single_429(serve, connect):
    """Groq's free tier, with a minute that lasts 0.2 seconds."""
    per_second, full_at = 8000 / 0.2, 0.0

    def answer(received):
        nonlocal full_at
        asked = received.size // 4 + received.reply_limit
        used = max(0, full_at - received.at) * per_second + asked
        if used > 8000:
            return Status(429)
        full_at = received.at + used / per_second
        return WithHeaders(limits("tokens", 8000, int(8000 - used), f"{used / per_second:.4f}s"), GOOD)

    server = serve(answer)
    model = connect("groq", server, reply_tokens=7000)
    assert [ask.result() for ask in ask_at_once(model, 5)] == [EXPECTED] * 5
    assert len(server.requests) == 5


def test_a_429_pauses_every_thread(serve, connect):
    server = serve(Status(429, headers={"retry-after": "0.3"}), GOOD)
    assert [ask.result() for ask in ask_at_once(connect("groq", server), 4)] == [EXPECTED] * 4
    first, *later = server.requests
    assert min(sent.at for sent in later) - first.at >= 0.3


def test_a_limit_that_is_used_up_for_long_leaves_the_work_queued(serve, connect):
    server = serve(WithHeaders(limits("requests", 1000, 0, "24h"), GOOD))
    model = connect("groq", server)
    model.ask(request("one"))
    with pytest.raises(MustWait) as caught:
        model.ask(request("two"))
    assert caught.value.retry_at == pytest.approx(time.time() + 86.4, abs=10)
    assert len(server.requests) == 1


def test_stopping_ends_sleeping_and_new_asks(serve, connect):
    server = serve(WithHeaders(limits("tokens", 2000, 0, "60s"), GOOD))
    model = connect("groq", server)
    model.ask(request("first"))
    with ThreadPoolExecutor(2) as pool:
        asks = [pool.submit(model.ask, request(text)) for text in "ab"]
        assert not wait(asks, 0.1).done
        model.stop()
        asks.append(pool.submit(model.ask, request("c")))
        assert all("Stopped" in str(ask.exception(10)) for ask in asks)
    assert len(server.requests) == 1


def test_a_provider_error_ends_the_asks_that_wait_their_turn(serve, connect):
    server = serve(Status(401))
    assert {type(ask.exception()) for ask in ask_at_once(connect("groq", server), 6)} == {ProviderError}
    assert len(server.requests) == 1


def test_anthropics_input_limit_counts_calls_in_flight_but_not_their_output():
    pace, name = Pace(first_call_alone=False), "anthropic-ratelimit-input-tokens"
    full_at = (datetime.now(UTC) + timedelta(seconds=24)).isoformat()
    pace.observe({f"{name}-limit": "50000", f"{name}-remaining": "30000", f"{name}-reset": full_at})
    assert pace.delay([(20_000, 8000)]) == 0
    assert pace.delay([(20_000, 8000)] * 2) == pytest.approx(12, abs=2)


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        ("7", 7),
        ("2m59.56s", 179.56),
        ("120ms", 0.12),
        ("1h2s", 3602),
        ("", None),
        ("soon", None),
        ("-1", None),
    ],
)
def test_waits_are_read_in_every_notation(value, seconds):
    assert seconds_until(value) == pytest.approx(seconds)


def test_a_wait_may_be_an_http_date():
    later = format_datetime(datetime.now(UTC) + timedelta(minutes=5), usegmt=True)
    assert seconds_until(later) == pytest.approx(300, abs=10)
