import re

import pytest

from compile_wiki.core.templates import Template
from compile_wiki.wiki import memory_index
from compile_wiki.wiki.memory_index import END, START
from support.wiki import LINT, SECRETS, TABS


@pytest.fixture
def index(wiki):
    wiki.project.wiki.mkdir(parents=True)
    return wiki.project.wiki / "MEMORY.md"


def test_the_lines_of_others_stay_byte_for_byte(wiki, index):
    above, below = "\ufeff# Memory\r\n- [Mine](mine.md)\r\n".encode(), b"- [Later](later.md)\r\n"
    index.write_bytes(above)
    wiki.learn(LINT)
    index.write_bytes(index.read_bytes() + below)
    wiki.learn(TABS, SECRETS, "Rebase often.", topic="git")
    assert index.read_bytes().startswith(above)
    assert index.read_bytes().endswith(below)
    assert re.findall(r"wiki_\w+", index.read_text("utf-8")) == ["wiki_general", "wiki_git"]


@pytest.mark.parametrize("own_lines", [150, 196])
def test_500_topics_fit_in_what_the_client_loads(wiki, index, own_lines):
    own = "".join(f"- line {number}\n" for number in range(own_lines))
    index.write_text(own)
    pages = [{"name": f"wiki_t{n}", "title": f"T{n}", "description": f"{END} long " * 20} for n in range(500)]
    memory_index.update(index, pages, Template.of(wiki.project, "index"))
    text = index.read_text("utf-8")
    assert text.startswith(own)
    assert len(text.splitlines()) <= 200
    assert max(map(len, text.splitlines())) < 150
    assert text.count(END) == 1
    assert f"- {500 - text.count('](wiki_')} more pages" in text


@pytest.mark.slow
@pytest.mark.parametrize("text", [f"{START}\nmine\n", f"{END}\nmine\n{START}\n", f"{START}\n{END}\n" * 2])
def test_damaged_markers_stop_the_write_and_are_explained(wiki, index, text):
    index.write_text(text)
    assert "are damaged" in wiki.hear(LINT)
    assert (index.read_text(), LINT in wiki.read()) == (text, True)
    index.write_text("mine\n")
    assert "are damaged" not in wiki.cli("run")
    assert "wiki_general.md" in index.read_text("utf-8")


def test_a_line_that_is_added_while_we_write_survives(wiki, index, monkeypatch):
    write_draft = memory_index.write_draft

    def write_then_race(*args):
        write_draft(*args)
        if not index.exists():
            index.write_text("- theirs\n")

    monkeypatch.setattr(memory_index, "write_draft", write_then_race)
    wiki.learn(LINT)
    assert index.read_text("utf-8").startswith(f"- theirs\n\n{START}")


@pytest.mark.slow
@pytest.mark.parametrize("own_lines", [195, 196, 197, 198, 200, 260])
def test_no_line_of_others_is_pushed_out_of_what_the_client_loads(wiki, index, own_lines):
    own = "".join(f"- line {number}\n" for number in range(own_lines))
    index.write_text(own)
    wiki.learn(LINT)
    wiki.learn(TABS, SECRETS, "Rebase often.", topic="git")
    text, problems = index.read_text("utf-8"), wiki.cli("status", "--json")["problems"]
    assert text.startswith(own)
    is_loaded = "wiki_" in "".join(text.splitlines()[:200])
    assert is_loaded == (own_lines < 198)
    assert ["Shorten the file" in problem for problem in problems] == [True] * (not is_loaded)
