import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import date, datetime, timedelta
from pathlib import Path

import pytest

from compile_wiki.core.config import Settings
from compile_wiki.core.errors import MustWait, ProviderError
from compile_wiki.llm import spending
from compile_wiki.llm.spending import Usage, forget_project, spend_by_day, spent_today
from support.asking import EXPECTED, GOOD, request, worst_cost
from support.provider import Delay, Prose

CENT = Usage(1, 0, 100, 10, 0.01)
TODAY = str(date.today())


def spend(home, root="/shop", **given):
    return spending.reserve(home, Path(root), "extract", Settings(provider="groq", **given), CENT)


def execute(home, statement):
    with closing(sqlite3.connect(home / "spend.db")) as db, db:
        return db.execute(statement).fetchall()


def test_a_budget_of_zero_sends_nothing(provider, serve, connect):
    server = serve(GOOD)
    with pytest.raises(MustWait, match="config set daily_budget_usd") as caught:
        connect(provider, server, daily_budget_usd=0).ask(request())
    assert server.requests == []
    midnight = datetime.fromtimestamp(caught.value.retry_at)
    assert (midnight.date(), midnight.hour, midnight.minute) == (date.today() + timedelta(1), 0, 0)


def test_a_reask_must_fit_the_budget_too(serve, connect):
    server = serve(Prose(), GOOD)
    worst = worst_cost(connect("groq", server))
    with pytest.raises(MustWait):
        connect("groq", server, daily_budget_usd=worst * 1.001).ask(request())
    assert len(server.requests) == 1


def test_models_with_no_price_have_a_budget_of_calls(serve, connect, home):
    spend(home)  # A priced call does not count against it.
    server = serve(GOOD)
    model = connect("openai", server, daily_calls=2)
    model.ask(request("one"))
    model.ask(request("two"))
    with pytest.raises(MustWait, match="config set daily_calls"):
        model.ask(request("three"))
    assert len(server.requests) == 2


def test_a_call_waits_for_the_reservations_of_other_threads(serve, connect):
    server = serve(Delay(0.05, GOOD))
    worst = worst_cost(connect("anthropic", server))
    model = connect("anthropic", server, daily_budget_usd=worst * 1.5)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(model.ask, map(request, "abcd"))) == [EXPECTED] * 4
    times = [sent.at for sent in server.requests]
    assert times[-1] - times[0] >= 3 * 0.05


def test_each_attempt_has_a_row_without_text(serve, connect, home):
    connect("groq", serve(Prose(), GOOD)).ask(request())
    assert execute(home, "SELECT stage, model, outcome FROM attempts") == [
        ("extract", "groq/openai/gpt-oss-20b", outcome) for outcome in ("invalid", "ok")
    ]
    assert b"pnpm" not in (home / "spend.db").read_bytes()
    assert (home / "spend.db").stat().st_mode & 0o777 == 0o600


def test_processes_that_race_and_die_share_one_budget(home):
    script = """
import os, sys
from compile_wiki.llm.spending import MustWait, Path, Settings, Usage, reserve
try:
    while True:
        reserve(Path(sys.argv[1]), Path("/shop"), "extract", Settings(daily_calls=40), Usage(calls=1))
except MustWait:
    os._exit(0)
"""
    processes = [subprocess.Popen([sys.executable, "-c", script, home]) for _ in range(4)]
    assert [process.wait(60) for process in processes] == [0] * 4
    assert spent_today(home) == Usage(calls=40)


def test_a_new_day_has_a_new_budget(home):
    spend(home, daily_budget_usd=0.015)
    with pytest.raises(MustWait, match=r"\$0.0100 of today's \$0.015") as caught:
        spend(home, daily_budget_usd=0.015)
    assert caught.value.retry_at > time.time()
    execute(home, "UPDATE attempts SET day = '2020-01-01'")
    spend(home, daily_budget_usd=0.015)
    assert spent_today(home) == CENT
    assert spend_by_day(home, Path("/shop")) == {"2020-01-01": CENT, TODAY: CENT}


def test_a_forgotten_project_leaves_no_name_but_still_counts_today(home):
    for _ in range(100):
        spend(home, "/secret-client", daily_budget_usd=9)
    execute(home, "UPDATE attempts SET day = '2020-01-01'")
    spend(home, "/secret-client")
    spend(home, "/shop")

    forget_project(home, Path("/secret-client"))

    assert not any(b"secret-client" in path.read_bytes() for path in home.iterdir())
    assert spent_today(home) == CENT + CENT
    assert spend_by_day(home, Path("/shop")) == {TODAY: CENT}


def test_reading_an_absent_ledger_creates_nothing(home):
    forget_project(home, Path("/shop"))
    assert (spent_today(home), spend_by_day(home, Path("/shop"))) == (Usage(), {})
    assert not home.exists()


def test_a_newer_ledger_is_refused(home):
    spend(home)
    assert execute(home, "PRAGMA user_version") == [(1,)]
    execute(home, "PRAGMA user_version = 2")
    with pytest.raises(ProviderError, match="newer compile-wiki"):
        spend(home)


def test_with_a_damaged_ledger_nothing_is_sent(serve, connect, home):
    home.mkdir()
    (home / "spend.db").write_text("not a database " * 100)
    server = serve(GOOD)
    with pytest.raises(ProviderError, match=r"spend\.db.*delete it"):
        connect("groq", server).ask(request())
    assert server.requests == []
