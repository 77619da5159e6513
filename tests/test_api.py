import pytest

import compile_wiki
from support.transcripts import Session


def test_the_public_names_stay():
    assert set(compile_wiki.__all__) >= {"CompileWikiError", "learnings", "remember", "run"}


def test_the_functions_return_what_the_commands_print(repo, cli):
    Session(repo).user("Never deploy on Fridays.")
    assert [change["statement"] for change in compile_wiki.run()["changes"]] == ["Never deploy on Fridays."]
    added = compile_wiki.remember("Squash on merge.", project=repo)
    assert compile_wiki.learnings() == cli("list", "--json")
    assert added in compile_wiki.learnings()
    with pytest.raises(compile_wiki.CompileWikiError, match="does not exist"):
        compile_wiki.run("nowhere.jsonl")
