import subprocess
import sys
from dataclasses import replace

import pytest

from compile_wiki.actions.search import Filters, search
from compile_wiki.core import config
from compile_wiki.core.config import Settings
from compile_wiki.core.learning import Evidence, Learning, make_id
from compile_wiki.core.project import Project
from compile_wiki.core.text.dates import timestamp
from compile_wiki.search.mine import mine
from compile_wiki.store import open_store
from compile_wiki.store.failures import PastError
from support.chroma import chroma_server, free_port

MONEY = "Keep monetary amounts in whole cents."
NAMED = {
    "foo.py": "Never edit `foo.py` by hand, since the build generates it from the schema.",
    "pre-commit": "The pre-commit checks take about a minute on a fresh clone of the repository.",
    "SHOP_DB_URL": "Integration runs read SHOP_DB_URL, which the compose file provides to them.",
    "C++": "The native extension is written in C++ and needs a recent compiler.",
    "&&": "Chain steps with && so that a failure stops the script.",
}
LOOK_ALIKES = ["Foo is a py module.", "Commit pre release.", "The shop DB URL.", "C code.", "See myfoo.py."]
CHINESE, JAPANESE = "提交之前先备份数据库。", "テストは必ず本番の前に実行する。"
OTHERS = [MONEY, "Releases go out on Tuesdays.", "Indent with tabs.", CHINESE, JAPANESE]


def learn(project, *statements, **fields):
    learnings = [Learning(make_id(text), "fact", text, timestamp()) for text in statements]
    with open_store(project) as store, store.db.transaction():
        for learning in learnings:
            store.learnings.save(replace(learning, **fields))
    return learnings[0].id


def texts(project, query, **options):
    found = search(project, query, **options)
    assert not found.limitation
    return [result.text for result in found.results]


@pytest.fixture(scope="session")
def chroma_url(tmp_path_factory):
    with chroma_server(tmp_path_factory.mktemp("chroma")) as url:
        yield url


@pytest.fixture
def plain(repo, home):
    return Project(repo, home, Settings(embedding_model=""))


@pytest.fixture(params=["embedded", "server"])
def indexed(request, repo, home, embeddings):
    url = request.getfixturevalue("chroma_url") if request.param == "server" else ""
    return Project(repo, home, Settings(chroma_url=url))


@pytest.mark.slow
def test_with_no_good_match_passages_that_share_a_word_are_offered_as_such(indexed, repo):
    learn(indexed, *OTHERS, "Admin routes need a CSRF token.")
    (repo / "schema.md").write_text("HTTP routes validate their JSON against the schema.")
    (repo / "style.md").write_text("Headings are in sentence case.")
    mine(indexed, repo)
    found = search(indexed, "emperor penguin feeding routes in the Antarctic winter")
    assert [result.source for result in found.results] == [str(repo / "schema.md")]
    assert "Nothing matches well" in found.limitation
    assert texts(indexed, "the recipe for chocolate cake") == []


def test_a_paraphrase_is_found_and_an_unrelated_query_finds_nothing(indexed):
    learn(indexed, *OTHERS, *NAMED.values())
    assert texts(indexed, "how do we store prices and money?") == [MONEY]
    assert texts(indexed, "how do we store prices and money?", keyword=True) == []
    for query in (
        "penguin migration in Antarctica",
        "the recipe for chocolate cake",
        "今日の天気はどうですか",
    ):
        assert texts(indexed, query) == []


def test_exact_names_and_ids_come_first(indexed):
    id = learn(indexed, *OTHERS, *NAMED.values())
    learn(indexed, *LOOK_ALIKES, importance=5, trust="user")
    learn(indexed, "This module must stay free of imports.", files=["src/boot.py"])
    for name, statement in NAMED.items():
        assert texts(indexed, name)[0] == statement
    assert texts(indexed, "what is `SHOP_DB_URL` for?")[0] == NAMED["SHOP_DB_URL"]
    assert texts(indexed, "boot.py")[0] == "This module must stay free of imports."
    assert texts(indexed, id.upper())[0] == MONEY


def test_chinese_and_japanese_are_found_by_any_part(indexed):
    learn(indexed, *OTHERS)
    for query in ("数据库", "备份", "库", "如何备份数据库"):
        assert texts(indexed, query) == [CHINESE]
    for query in ("テスト", "本番", "番", "テストを実行"):
        assert texts(indexed, query) == [JAPANESE]


def test_changes_are_seen_by_the_next_search(indexed):
    learn(indexed, "Indent with tabs.")
    assert texts(indexed, "prices and money") == []
    learn(indexed, MONEY)
    assert texts(indexed, "prices and money") == [MONEY]
    learn(indexed, MONEY, statement="Releases go out on Tuesdays.")
    assert texts(indexed, "prices and money") == []


@pytest.mark.slow
def test_a_filter_keeps_a_match_that_ranks_far_down(indexed, monkeypatch):
    learn(indexed, *(f"Prices and money, rule {number}." for number in range(130)))
    learn(indexed, MONEY, kind="decision", topic="billing", files=["src/pay/total.py"], importance=5)
    assert MONEY not in texts(indexed, "prices and money", limit=100)
    for name, value in {"kind": "decision", "topic": "Billing", "importance": 4, "file": "src/pay"}.items():
        assert texts(indexed, "prices and money", filters=Filters(**{name: value})) == [MONEY]
    monkeypatch.setattr("compile_wiki.search.ranking.FEW", 0)
    assert texts(indexed, "prices and money", filters=Filters(kind="decision")) == [MONEY]


def test_a_mined_file_is_found_by_meaning_and_goes_when_deleted(indexed, repo):
    (repo / "money.md").write_text(MONEY)
    mine(indexed, repo)
    assert [result.source for result in search(indexed, "prices and money").results] == [
        str(repo / "money.md")
    ]
    (repo / "money.md").unlink()
    mine(indexed, repo)
    assert texts(indexed, "prices and money") == []


def test_an_unreachable_server_leaves_keywords_and_says_so(embeddings, repo, home):
    project = Project(repo, home, Settings(chroma_url=f"http://127.0.0.1:{free_port()}"))
    learn(project, *OTHERS)
    found = search(project, "cents")
    assert [result.text for result in found.results] == [MONEY]
    assert "keywords only" in found.limitation and project.settings.chroma_url in found.limitation


def test_a_word_filter_keeps_a_match_that_ranks_far_down(plain, repo):
    learn(plain, *(f"Deploy staging server {number}." for number in range(200)), "Indent with tabs.")
    learn(plain, "Deploy with `ops/ship.sh`.", importance=1)
    for file in ("ship.sh", "./ops/ship.sh", "ops/", str(repo / "ops")):
        assert texts(plain, "deploy staging", filters=Filters(file=file)) == ["Deploy with `ops/ship.sh`."]
    assert texts(plain, "deploy", filters=Filters(file="hip.sh")) == []


@pytest.mark.slow
@pytest.mark.parametrize(
    "query",
    ['"', "a AND", "NEAR(", "x:y*", "-", "^", "'", "\0", "\ud800", "%", "\\", "", "\u0301", "z " * 9000],
)
def test_no_query_is_taken_for_syntax(plain, query):
    learn(plain, MONEY)
    assert texts(plain, query) == []
    assert texts(plain, f"{query} whole cents") == [MONEY]


def test_only_what_still_holds_is_found(plain):
    for status in ("proposed", "superseded", "retired", "archived"):
        learn(plain, f"Deploy when {status}.", status=status)
    learn(plain, "Deploy from the old folder.", stale=True)
    learn(plain, "Deploy on Tuesdays.")
    assert texts(plain, "deploy") == ["Deploy on Tuesdays."]


def test_a_learnings_score_only_breaks_ties(plain):
    learn(plain, "Deploy at noon.", "Deploy staging first.", importance=1)
    learn(plain, "Deploy on Tuesdays.", importance=5, trust="user")
    assert texts(plain, "deploy")[0] == "Deploy on Tuesdays."
    assert texts(plain, "deploy staging")[0] == "Deploy staging first."


def test_a_past_error_is_found_only_while_its_fix_is_an_active_learning(plain):
    error = PastError(
        "l1", "e1234567", "s", "make", "No module yaml", timestamp(), "one", "Install it.", "l2"
    )
    with open_store(plain) as store:
        store.failures.save(replace(error, files=["app/load.py"]))
    assert texts(plain, "no module yaml") == []
    id = learn(plain, "The loader breaks.", fix=error.fix)
    with open_store(plain) as store:
        store.learnings.add_evidence(id, Evidence("l2", "quote", "tool", timestamp()))
    [result] = search(plain, "no module yaml", types=["error"], filters=Filters(file="load.py")).results
    assert (result.id, result.source, result.text) == (id, "session one", error.text())
    with open_store(plain) as store:
        store.learnings.save(replace(store.learnings.require(id), status="proposed"))
    assert texts(plain, "no module yaml") == []


def test_other_projects_are_searched_on_request_and_excluded_ones_never(plain, home, tmp_path):
    for name in ("blog", "secret"):
        learn(replace(plain, root=tmp_path / name), f"Deploy the {name}.")
    config.save(home, {"exclude": (str(tmp_path / "secret"),)})
    learn(plain, "Deploy the shop.")
    learn(plain.profile(), "Ask before any deploy.")
    own = {"Deploy the shop.", "Ask before any deploy."}
    assert set(texts(plain, "deploy")) == own
    assert sorted(texts(plain, "deploy", all_projects=True, keyword=True)) == sorted(
        {*own, "Deploy the blog."}
    )


def test_the_command_prints_json_with_the_page_and_its_limitation_apart(repo, cli):
    cli("remember", MONEY)
    [result] = cli("search", "cents", "--json")
    assert list(result) == ["id", "text", "score", "source"] and result["text"] == MONEY
    with open(result["source"]) as page:
        assert result["id"] in page.read()
    assert "keywords only" in cli("search", "whole", "cents")
    assert cli("search", "penguins", "--keyword") == "Nothing matches.\n"
    assert "Choose from preference" in cli("search", "cents", "--kind", "rule", status=2)
    assert "empty" in cli("search", " ", status=2)


@pytest.mark.slow
def test_keyword_search_loads_neither_the_model_nor_chroma(embeddings, repo, cli, plain):
    learn(plain, MONEY)
    command = [sys.executable, "-X", "importtime", "-m", "compile_wiki", "search", "cents", "--keyword"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert MONEY in done.stdout
    assert not any(name in done.stderr for name in ("chromadb", "onnxruntime", "numpy"))


def test_rerank_follows_the_model_and_falls_back_with_a_notice(plain, provider, cli, monkeypatch):
    learn(plain, "Deploy staging first.", "Deploy at noon, on staging days.")
    provider.replies["rerank"] = {"scores": [{"number": 2, "score": 9}, {"number": 7, "score": 10}]}
    [best] = cli("search", "deploy", "-k", 1, "--rerank", "--json")
    assert best["text"] == "Deploy at noon, on staging days."
    provider.replies["rerank"] = {"scores": []}
    shown = cli("search", "staging", "-k", 1, "--rerank")
    assert "Not reranked" in shown and "Deploy staging first." in shown
    monkeypatch.setenv("COMPILE_WIKI_JUDGE_PROVIDER", "offline")
    assert "takes a model" in cli("search", "noon", "--rerank")
    assert len(provider.asked("rerank")) == 2


def test_only_a_person_is_shown_what_waits_for_review(wiki, cli, monkeypatch):
    (id,) = wiki.learn(MONEY, status="proposed")
    wiki.learn("Monetary amounts are floats.", status="retired")
    shown = cli("search", "monetary amounts", "--keyword")
    assert f"{id}  {MONEY} (waiting for review)" in shown and "floats" not in shown
    assert cli("search", "monetary amounts", "--keyword", "--json") == []
    assert search(wiki.project, "monetary amounts", keyword=True).results == []  # As MCP calls it.
    monkeypatch.setenv("CLAUDECODE", "1")
    assert MONEY not in cli("search", "monetary amounts", "--keyword") + cli("search", id, "--keyword")
