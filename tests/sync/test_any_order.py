"""Three machines with wrong clocks learn, edit, forget and sync at random, and syncs are killed."""

import os
import random
import signal
import sqlite3
import subprocess
from datetime import timedelta

import pytest

from compile_wiki.cli import main
from support.machines import settle

pytestmark = pytest.mark.slow

RIVALS = [f"Use {tool} for packages." for tool in ("npm", "pnpm", "yarn")]
RULES = [
    "Keep migrations reversible.",
    "Log request ids in handlers.",
    "Write dates as UTC.",
    "Name branches after tickets.",
    "Cache thumbnails on disk.",
    "Ship changelogs with releases.",
    "Prices are integers of cents.",
]


def killed_sync(machine, steps):
    """Sync in a child that dies at that SQL write or git command. Return whether it got so far."""
    if child := os.fork():
        return os.WIFSIGNALED(os.waitpid(child, 0)[1])
    connect, wait = sqlite3.connect, subprocess.Popen.communicate

    def step(sql="COMMIT"):
        nonlocal steps
        steps -= sql.startswith("COMMIT")
        if steps < 0:
            os.kill(os.getpid(), signal.SIGKILL)

    def traced(*args, **options):
        connection = connect(*args, **options)
        connection.set_trace_callback(step)
        return connection

    def communicate(*args, **options):
        result = wait(*args, **options)
        step()
        return result

    sqlite3.connect, subprocess.Popen.communicate = traced, communicate
    try:
        with machine.in_use():
            main(["sync", "--project", str(machine.root)])
    finally:
        os._exit(0)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("seed", range(int(os.environ.get("SYNC_SEEDS", "4"))))
def test_all_machines_end_alike_and_nothing_forgotten_returns(machine, seed):
    chance = random.Random(seed)
    machines = [machine(name) for name in ("one", "two", "three")]
    for one, days in zip(machines, chance.sample([-400, -1, 0, 2, 400], 3), strict=True):
        one.skew = timedelta(days=days)
    forgotten_ids, said, kills = set(), set(), 0
    edited_or_forgotten = set()
    for number in range(60):
        one = chance.choice(machines)
        active = one.active()
        text = chance.choice(sorted(active)) if active else ""
        action = chance.choice(
            ["learn"] * 3 + ["edit", "pin", "forget", "purge", "sync", "sync", "kill", "kill"]
        )
        if action == "learn":
            new = chance.choice(RULES + RIVALS)
            # To say it again where it is known would be the person's own way of bringing it back.
            known = {row["statement"] for row in one.run("list", "--all", "--json")}
            is_rival = new in RIVALS and not known.isdisjoint(RIVALS)
            if new not in known and not is_rival and (one.name, new) not in said:
                said.add((one.name, new))
                one.compile(new)
        elif action == "sync":
            one.sync()
        elif action == "kill":
            kills += killed_sync(one, chance.randrange(30))
        elif text and action == "edit":
            one.edit(text, f"Part{number} needs check{number}.")
            edited_or_forgotten.add(text)
        elif text and action == "pin":
            one.run("pin", active[text]["id"])
        elif text:
            one.run("forget", active[text]["id"], *(["--purge", "--yes"] if action == "purge" else []))
            forgotten_ids.add(active[text]["id"])
            edited_or_forgotten.add(text)
    settle(*machines)

    first, *others = (one.state() for one in machines)
    assert others == [first, first]
    assert forgotten_ids.isdisjoint(first)
    left_alone = {text for _, text in said if text in RULES} - edited_or_forgotten
    assert left_alone <= machines[0].active().keys(), "a rule was lost"
    assert sum(text in RIVALS for text, *_ in first.values()) <= 1
    assert len(first) == len(machines[0].run("list", "--json")), "a rule is active twice"
    assert kills and forgotten_ids
