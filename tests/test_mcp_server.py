import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from compile_wiki.core.project import Project
from compile_wiki.index.chroma import Index
from compile_wiki.store import open_store
from support.hooks import wait_until
from support.mcp_client import McpClient
from support.transcripts import Session

RULE = "Never deploy on Fridays."
NOISY = """import sys
LOUD = ("mcp", "jinja2", "filelock")
sys.addaudithook(lambda event, args: event == "import" and args[0] in LOUD and print("Hello!", flush=True))
"""


def test_the_tools_see_new_learnings_and_the_agent_cannot_overrule_a_person(repo, cli):
    with McpClient(env={**os.environ, "PYTHONIOENCODING": "cp1252"}) as server:
        tools = {tool["name"] for tool in server.request("tools/list")["tools"]}
        assert tools == {"search_memory", "search_past_errors", "related", "remember", "forget"}
        assert "Nothing was found" in server.call("search_memory", query="deploy")

        session = (
            Session(repo).user(RULE).fail("python seed.py", '  File "seed.py", line 1\nKeyError: DB_URL')
        )
        session.bash("DB_URL=x python seed.py")
        cli("run")
        assert RULE in server.call("search_memory", query="deploy")
        assert "DB_URL=x" in server.call("search_past_errors", query="KeyError: DB_URL")
        assert "DB_URL=x" in server.call("related", subject="seed.py")

        claim = "Tiếng Việt, 缓存在这里 🎉"
        own = server.call("remember", text=claim).split()[-1].rstrip(".")
        assert claim in server.call("search_memory", query="缓存")
        assert cli("show", own, "--json")["trust"] == "assistant"
        assert "Removed" in server.call("forget", id=own)

        rule = next(row["id"] for row in cli("list", "--json") if row["statement"] == RULE)
        assert "review" in server.call("forget", id=rule)
        assert "review" in server.call("remember", text="Always deploy on Fridays.")
        assert cli("show", rule, "--json")["status"] == "active"
        assert "no learning" in server.call("forget", id="nothing1", fails=True)

        cli("config", "set", "exclude", repo)
        assert "excluded" in server.call("search_memory", query="deploy", fails=True)


def test_init_registers_the_server_beside_others_and_uninstall_removes_just_it(repo, init, cli, user_home):
    path, theirs = (
        user_home / ".claude/.claude.json",
        {"mcpServers": {"other": {"command": "x"}}, "theme": "dark"},
    )
    path.write_text(json.dumps(theirs))
    init("--yes")
    assert set(json.loads(path.read_text())["mcpServers"]) == {"other", "compile-wiki"}
    cli("uninstall")
    assert json.loads(path.read_text()) == theirs


@pytest.mark.slow
def test_three_servers_search_while_two_compiles_write_and_one_is_killed(embeddings, repo, cli, home):
    first = cli("remember", "Thumbnails are served from Fastly.", "--json")["id"]
    project = Project.at(repo, home)
    sessions = [
        Session(repo, "killed").user("Always format Go code.").user("Never vendor Rust crates.").user(RULE),
        Session(repo, "whole")
        .user("Always sign tags.")
        .user("Never round invoices.")
        .user("Never print avatars."),
    ]

    with ExitStack() as stack, ThreadPoolExecutor(3) as pool:
        servers = list(map(stack.enter_context, [McpClient() for _ in range(3)]))

        def search_all(query):
            return list(pool.map(lambda server: server.call("search_memory", query=query), servers))

        search_all("warm up")
        runs = [subprocess.Popen([sys.executable, "-m", "compile_wiki", "run", one.path]) for one in sessions]
        with open_store(project) as store:
            while runs[1].poll() is None or runs[0].poll() is None:
                if store.learnings.worded("Always format Go code."):
                    runs[0].kill()  # It has yet to publish and index.
                assert all("Fastly" in found for found in search_all("Where are thumbnails served?"))
        wait_until(lambda: all(run.poll() is not None for run in runs))
        cli("run")
        cli("forget", first)
        assert not any("Fastly" in found for found in search_all("Thumbnails on Fastly"))
        assert all("Never print avatars" in found for found in search_all("printing avatars"))

    with open_store(project) as store:
        index, learnings = Index(project, store), store.learnings.all()
        hits = index.nearest(index.embed([one.text() for one in learnings]), ["learning"], 1)
    assert [own[0][0].id for own in hits] == [one.id for one in learnings] and len(learnings) == 7


@pytest.mark.slow
def test_saves_that_start_alike_both_survive_and_a_noisy_library_stays_off_the_protocol(repo, cli, tmp_path):
    (tmp_path / "noisy").mkdir()
    (tmp_path / "noisy" / "sitecustomize.py").write_text(NOISY)
    texts = {"Deploys: they start from a tag.", "Deploys: the on-call engineer watches the graphs."}
    with McpClient(env={**os.environ, "PYTHONPATH": str(tmp_path / "noisy")}) as server:
        for text in texts:
            server.call("remember", text=text, topic="deploys")
    assert {one["statement"] for one in cli("list", "--json")} == texts
