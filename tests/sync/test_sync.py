import json
import os
import shutil
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from compile_wiki.core.sync_status import SyncStatus
from support import hooks
from support.machines import Machine, all_objects, settle
from support.wiki import LINT, SECRETS, TABS, git

NPM, PNPM = "Use npm for packages.", "Use pnpm for packages."
TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def branches(remote):
    return git(remote, "for-each-ref", "--format=%(refname:short) %(objectname)")


def tamper(remote, change):
    """Pass the text of the only log through `change`, in a new commit."""
    clone = remote.with_name("tampered")
    git(remote, "clone", "-q", "-b", branches(remote).split()[0], remote, clone)
    for path in clone.rglob("*.jsonl"):
        path.write_text(change(path.read_text()))
    git(clone, "commit", "-qam", "Tamper")
    git(clone, "push", "-q")


@pytest.mark.slow
def test_learnings_the_profile_pins_and_guards_travel_and_nothing_new_makes_no_commit(
    laptop, desktop, remote
):
    id = laptop.remember("Never force a push.")
    laptop.run("pin", id)
    laptop.run("guard", "add", id, "--command", "git push --force", "--mode", "deny")
    laptop.remember(TABS, "--global")
    laptop.sync()
    before = branches(remote)
    desktop.sync()
    assert desktop.state() == laptop.state()
    assert desktop.state()[id] == ("Never force a push.", True, "general")
    assert [guard["mode"] for guard in desktop.run("guard", "list", "--json")] == ["deny"]
    assert TABS in desktop.run("context")
    settle(laptop, desktop)
    assert branches(remote) == before


def test_the_first_run_says_what_leaves_and_asks(cli, repo, remote):
    laptop = Machine(cli, repo, "laptop")
    laptop.remember(LINT)
    assert "not set up" in laptop.sync(status=2)
    assert f"{laptop.root}: 1 active learning" in laptop.sync(remote, input="n\n", status=1)
    assert "--yes" in laptop.sync(remote, status=2)
    assert "not set up" in laptop.sync(remote.with_name("typo"), "--yes", status=1)
    assert not branches(remote) and not SyncStatus.read(laptop.home).remote


def test_only_a_person_names_the_remote(cli, repo, remote, monkeypatch):
    monkeypatch.setenv("CLAUDECODE", "1")
    assert "Only a person" in cli("sync", remote, "--yes", status=1)


@pytest.mark.parametrize("text", ["--upload-pack=touch made", "ext::touch made", "", "a\nb"])
def test_a_remote_is_never_an_option_or_a_command(cli, repo, text):
    assert "is not a remote" in cli("sync", "--yes", "--", text, status=2)


def test_quotes_paths_and_excluded_projects_stay(cli, repo, remote):
    laptop, desktop = Machine(cli, repo, "laptop"), Machine(cli, repo, "desktop")
    with laptop.in_use():
        laptop.hear("Remember this: always run `make lint` before committing.")
    laptop.sync(remote, "--yes")
    desktop.remember(SECRETS)
    with desktop.in_use():
        cli("config", "set", "exclude", desktop.root)
    desktop.sync(remote, "--yes")
    sent = all_objects(remote)
    assert "make lint" in sent
    assert not any(text in sent for text in ("Remember this", SECRETS, str(laptop.user)))


@pytest.mark.slow
def test_a_project_excluded_later_stays_out_of_a_new_log_until_it_is_let_in(laptop, remote):
    laptop.remember(LINT)
    laptop.remember(TABS, "--global")
    laptop.sync()
    laptop.run("config", "set", "exclude", laptop.root)
    git(remote.parent, "init", "-q", "--bare", "other.git")
    other = remote.with_name("other.git")
    laptop.sync(other, "--yes")
    assert TABS in all_objects(other) and LINT not in all_objects(other)
    before = branches(other)
    laptop.sync()
    assert branches(other) == before
    laptop.run("config", "unset", "exclude")
    laptop.sync()
    assert LINT in all_objects(other)


@pytest.mark.slow
@pytest.mark.parametrize("was_offline", [False, True])
def test_a_copied_home_gets_its_own_log_and_its_rules_are_reconciled(laptop, desktop, remote, was_offline):
    laptop.remember(LINT)
    purged = [laptop.remember(TABS), laptop.remember(SECRETS)]
    settle(laptop, desktop)
    original, copied = laptop.user.with_name("original"), laptop.user.with_name("copied")
    shutil.copytree(laptop.user, copied)
    laptop.user.rename(original)

    @contextmanager
    def on(home):
        """Both have the same paths, so they take turns in that place."""
        home.rename(laptop.user)
        yield laptop
        laptop.user.rename(home)

    for home, text, id in zip((original, copied), (NPM, PNPM), purged, strict=True):
        with on(home) as one:
            one.run("forget", id, "--purge", "--yes")
            one.remember(text)
            if was_offline:
                hidden = remote.rename(remote.with_name("hidden"))
                one.sync(status=1)
                hidden.rename(remote)
    for home in (original, copied, original, copied):
        with on(home) as one:
            one.sync()
    for home in (original, copied):
        with on(home) as one:
            settle(one, desktop)
            assert set(one.active()) == set(desktop.active()) == {LINT, PNPM}
    assert len(branches(remote).splitlines()) == 3


@pytest.mark.slow
def test_an_undo_travels_and_keeps_what_was_pinned_on_another_machine(laptop, desktop):
    pinned = laptop.compile(LINT)
    laptop.compile(TABS)
    settle(laptop, desktop)
    assert "Nothing was undone" in desktop.run("undo")
    desktop.run("pin", pinned)
    settle(desktop, laptop)
    laptop.run("undo")
    assert f"Kept {pinned}" in laptop.run("undo")
    settle(laptop, desktop)
    assert list(laptop.active()) == list(desktop.active()) == [LINT]


def test_a_project_is_there_when_first_used_even_with_no_network(laptop, cli, repo, remote):
    laptop.remember(LINT)
    laptop.sync()
    desktop = Machine(cli, repo, "desktop")
    with desktop.in_use():
        cli("sync", remote, "--yes", "--project", desktop.user)
    shutil.rmtree(remote)
    assert list(desktop.active()) == [LINT]


def test_a_project_outside_git_needs_a_name(laptop, desktop):
    for one in (laptop, desktop):
        shutil.rmtree(one.root / ".git")
    laptop.remember(LINT)
    assert "sync_name" in laptop.sync()
    for one in (laptop, desktop):
        one.run("config", "set", "sync_name", "notes")
        one.sync()
    assert list(desktop.active()) == [LINT]


@pytest.mark.slow
def test_a_later_decision_wins_on_a_clock_that_is_behind(laptop, desktop):
    laptop.skew = timedelta(days=400)
    id = laptop.remember(LINT)
    laptop.remember(NPM)
    laptop.run("forget", id)
    settle(laptop, desktop)
    desktop.run("restore", id)
    desktop.remember(PNPM)
    settle(desktop, laptop)
    assert set(laptop.active()) == set(desktop.active()) == {LINT, PNPM}


@pytest.mark.slow
def test_a_pin_here_and_an_edit_there_both_hold_and_forgetting_beats_an_edit(laptop, desktop):
    kept, gone = laptop.remember(LINT), laptop.remember(TABS)
    settle(laptop, desktop)
    laptop.run("pin", kept)
    laptop.run("forget", gone)
    desktop.edit("make lint", "make check")
    desktop.edit("shell scripts", "Makefiles")
    settle(laptop, desktop)
    assert laptop.state() == desktop.state() == {kept: (LINT.replace("lint", "check"), True, "general")}


@pytest.mark.slow
def test_of_opposite_rules_the_later_stays_and_repeats_become_one(laptop, desktop):
    for one, text in ((laptop, NPM), (desktop, PNPM), (laptop, LINT), (desktop, LINT)):
        one.compile(text)
    settle(laptop, desktop)
    assert laptop.state() == desktop.state()
    assert sorted(row["statement"] for row in laptop.run("list", "--json")) == [LINT, PNPM]


@pytest.mark.slow
def test_the_judge_settles_what_rules_cannot_and_its_verdict_travels(laptop, desktop, provider):
    old, new = "Releases go out on Fridays.", "Releases go out early in the week."
    provider.relations[new, old] = "supersedes"
    for name, value in {"provider": "groq", "base_url": provider.url, "api_key": "dummy"}.items():
        desktop.run("config", "set", name, value)
    laptop.compile(old)
    desktop.compile(new)
    settle(laptop, desktop)
    assert list(laptop.active()) == list(desktop.active()) == [new]
    assert len(provider.asked("judge")) == 1


@pytest.mark.slow
def test_a_purge_of_secrets_cleans_our_log(laptop, remote):
    laptop.remember("The staging host is zanzibar.")
    laptop.sync()
    laptop.run("config", "set", "redact", "zanzibar")
    laptop.run("forget", "secrets", "--purge", "--yes")
    laptop.sync()
    laptop.run("config", "unset", "redact")
    git(remote, "gc", "-q", "--prune=now")
    assert "staging" in all_objects(remote) and "zanzibar" not in all_objects(remote)
    assert b"zanzibar" not in (laptop.home / "sync/ledger.db").read_bytes()


@pytest.mark.slow
def test_a_forgotten_rule_does_not_return_under_another_id(laptop, desktop):
    laptop.run("forget", laptop.compile(LINT))
    desktop.compile(LINT)
    settle(laptop, desktop)
    assert not laptop.active() and not desktop.active()


@pytest.mark.slow
def test_a_purge_reaches_every_machine_clone_and_log(laptop, desktop, remote):
    id = laptop.remember("The staging host is zanzibar.")
    laptop.remember(LINT)
    settle(laptop, desktop)
    assert desktop.holds("zanzibar")
    assert "remote holds the text" in desktop.run("forget", id, "--purge", "--yes")
    assert not desktop.holds("zanzibar")
    laptop.run("pin", id)
    desktop.sync()
    assert not desktop.holds("zanzibar")
    settle(laptop, desktop)
    git(remote, "gc", "-q", "--prune=now")
    assert not laptop.holds("zanzibar") and not desktop.holds("zanzibar")
    assert "zanzibar" not in all_objects(remote)
    assert list(laptop.active()) == list(desktop.active()) == [LINT]


def test_what_arrives_is_redacted_and_checked_for_harm(laptop, desktop, remote):
    laptop.remember("Deploy with KEY.")
    laptop.compile("The build fails on a stale cache.", trust="observed", fix="Run `make clean`.")
    laptop.sync()
    tamper(remote, lambda text: text.replace("KEY", TOKEN).replace("make clean", "sudo rm -rf /"))
    desktop.sync()
    (statement,) = desktop.active()
    assert statement.startswith("Deploy with") and TOKEN not in statement


def test_required_review_holds_on_its_own_machine_only(laptop, desktop):
    desktop.run("config", "set", "review", "required")
    laptop.compile(LINT)
    settle(laptop, desktop)
    assert LINT in laptop.run("context") and LINT not in desktop.run("context")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "told"),
    [
        (lambda text: text[:40] + "\n[]\n" + "[" * 5000, "is damaged"),
        (lambda text: text.replace('"convention"', "7"), "is damaged"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "a newer version"),
    ],
)
def test_a_bad_log_is_reported_and_stops_no_other(machine, laptop, desktop, remote, change, told):
    laptop.remember(LINT)
    laptop.sync()
    tamper(remote, change)
    desktop.remember(TABS)
    assert told in desktop.sync()
    third = machine("third")
    assert list(third.active()) == [TABS] and told in third.run("status")
    laptop.sync()
    assert told not in third.sync()
    assert set(third.active()) == {LINT, TABS}


@pytest.mark.slow
def test_an_emptied_remote_and_a_lost_ledger_lose_nothing(laptop, desktop, remote):
    laptop.remember(LINT)
    laptop.sync()
    shutil.rmtree(remote)
    laptop.remember(TABS)
    assert "tried again" in laptop.sync(status=1) and "Sync failed" in laptop.run("status")
    git(remote.parent, "init", "-q", "--bare", remote)
    settle(laptop, desktop)
    assert "Sync failed" not in laptop.run("status")
    (desktop.home / "sync/ledger.db").unlink()
    settle(laptop, desktop)
    assert set(desktop.active()) == {LINT, TABS}


def test_a_remote_that_wants_a_password_or_never_answers_fails_by_itself(cli, repo, monkeypatch):
    class WantsPassword(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="git"')
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), WantsPassword) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            told = cli("sync", f"http://127.0.0.1:{server.server_port}/x", "--yes", status=1)
        finally:
            server.shutdown()
    assert "prompts disabled" in told
    monkeypatch.setattr("compile_wiki.sync.remote.ANSWER_SECONDS", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert "no answer" in cli("sync", f"http://127.0.0.1:{silent.getsockname()[1]}/x", "--yes", status=1)


@pytest.mark.slow
def test_two_machines_push_at_once(laptop, desktop, remote):
    """The remote lets neither push through until both have begun."""
    hook = remote / "hooks/pre-receive"
    hook.write_text(
        "#!/bin/sh\nmkdir -p pushes; touch pushes/$$\n"
        "for _ in $(seq 600); do [ $(ls pushes | wc -l) -ge 2 ] && exit 0; sleep 0.1; done; exit 1\n"
    )
    hook.chmod(0o755)
    pushes = []
    for one, text in ((laptop, LINT), (desktop, TABS)):
        one.remember(text)
        with one.in_use():
            command = [sys.executable, "-m", "compile_wiki", "sync", "--json"]
            pushes.append(
                subprocess.Popen(command, cwd=one.root, env=dict(os.environ), stdout=subprocess.PIPE)
            )
    assert [json.loads(push.communicate()[0])["sent"] for push in pushes] == [1, 1]
    settle(laptop, desktop)
    assert set(laptop.active()) == set(desktop.active()) == {LINT, TABS}


@pytest.mark.slow
def test_the_worker_syncs_after_a_session_ends_and_when_one_starts(laptop, desktop):
    for one in (laptop, desktop):
        one.run("init", "--yes", "--no-download")
    for one, event in ((desktop, "start"), (laptop, "end"), (desktop, "start")):
        with one.in_use():
            if event == "end":
                hooks.end(one.session().user(LINT).assistant("Understood."), folder=one.root)
            else:
                hooks.fire("SessionStart", {"session_id": "new", "cwd": str(one.root)}, folder=one.root)
            hooks.wait_for_worker()
    assert list(desktop.active()) == [LINT]
