"""After `/cd`, each record belongs to the project that it was said in."""

import time

import pytest

from support.hooks import fire, payload_of
from support.transcripts import Session
from support.wiki import LINT, SECRETS, Wiki, git

pytestmark = pytest.mark.slow
BACK = "Never push directly to the main branch."


@pytest.fixture
def other(repo):
    git(repo.parent, "init", "-q", "client")
    return repo.parent / "client"


def learned(cli, folder, *paths):
    cli("run", "--project", folder, *paths)
    return {learning["statement"] for learning in cli("list", "--project", folder, "--json")}


@pytest.mark.parametrize("in_pieces", [False, True])
def test_each_project_gets_its_own_part(wiki, other, in_pieces):
    session = wiki.session().user(LINT)
    if in_pieces:
        wiki.cli("run")
    session.cd(other).user(SECRETS)
    assert learned(wiki.cli, wiki.root) == {LINT}
    session.cd(wiki.root).user(BACK)
    assert learned(wiki.cli, wiki.root) == {LINT, BACK}
    assert learned(wiki.cli, other) == {SECRETS}


@pytest.mark.parametrize("switch", ["exclude", "pause"])
def test_even_a_given_file_keeps_out_what_was_said_in_a_closed_project(wiki, other, switch):
    if switch == "exclude":
        wiki.cli("config", "set", "exclude", other)
    else:
        wiki.cli("pause", "--project", other)
    into = wiki.session().now().user(LINT).cd(other).user(SECRETS)
    out_of = Session(other).now().queue("enqueue", SECRETS).user(SECRETS).cd(wiki.root).user(BACK)
    assert learned(wiki.cli, wiki.root, into.path, out_of.path) == {LINT, BACK}
    into.user(SECRETS)
    assert learned(wiki.cli, wiki.root) == {LINT, BACK}


def test_a_given_file_is_read_whole_and_the_agents_cd_is_no_move(wiki, other, tmp_path):
    wiki.cli("config", "set", "exclude", tmp_path / "scratch")
    wiki.session().user("Hello.").user(LINT, cwd=str(tmp_path / "scratch"))
    assert learned(wiki.cli, wiki.root) == {LINT}
    elsewhere = Session("/elsewhere").user(SECRETS).cd(other).user(BACK)
    assert learned(wiki.cli, wiki.root, elsewhere.path) == {LINT, SECRETS, BACK}


def test_the_first_projects_hook_brings_the_second_its_part(wiki, other, init):
    init("--yes")
    init("--yes", "--project", other)
    session = wiki.session().user(LINT).cd(other).user(SECRETS)
    fire("SessionEnd", payload_of(session), folder=wiki.root)
    second = Wiki(wiki.cli, other)
    deadline = time.time() + 60
    while not all(any(one.project.wiki.glob("wiki_*.md")) for one in (wiki, second)):
        assert time.time() < deadline
        time.sleep(0.1)
    assert list(wiki.active()) == [LINT]
    assert [one["statement"] for one in wiki.cli("list", "--project", other, "--json")] == [SECRETS]
