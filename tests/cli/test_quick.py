import inspect
import shlex
import subprocess
import sys

import pytest
from typer.main import get_command

from compile_wiki import cli as command_line
from compile_wiki.cli import quick
from compile_wiki.cli.parser import build


@pytest.mark.parametrize(
    "line",
    [
        "run",
        "status --json --project .",
        "remember Use tabs. --global --kind decision --topic style --json",
        "remember --project . -- --force is banned -- always",
        "remember '' --topic --json",
        "search -k 3 two words --keyword --all-projects --kind fact --topic git --file a.py -k 4",
    ],
)
def test_the_arguments_are_read_as_typer_reads_them(line):
    name, *args = shlex.split(line)
    by_typer = get_command(build([name])).commands[name].make_context(name, list(args)).params
    function = command_line.load(quick.WITHOUT_TYPER.get(name, command_line.COMMANDS[name][0]))
    call = inspect.signature(function).bind(**quick.options([name, *args]))
    call.apply_defaults()
    assert call.arguments.keys() == by_typer.keys()
    for parameter, value in call.arguments.items():
        assert (value or None) == (by_typer[parameter] or None), parameter


@pytest.mark.parametrize(
    "line",
    ["list", "run a.jsonl", "search", "search a --help", "search a -k", "search a -k 0", "search a -k ²"],
)
def test_anything_else_is_left_to_typer(line):
    assert quick.options(line.split()) is None


def test_help_opens_with_five_commands_and_lists_each_once(cli):
    shown = cli("--help")
    rows = [line.split()[0] for line in shown.partition("Start here:\n")[2].split("\n") if line[:2] == "  "]
    assert rows[:5] == ["demo", "init", "status", "review", "remember"]
    assert sorted(rows) == sorted(command_line.COMMANDS)
    assert "..." not in shown.partition("Start here:")[2]


@pytest.mark.slow
def test_remember_and_search_leave_the_slow_libraries_alone(embeddings, repo):
    def run(*args):
        command = [sys.executable, "-X", "importtime", "-m", "compile_wiki", *args]
        return subprocess.run(command, capture_output=True, text=True, check=True)

    remembered = run("remember", "Keep monetary amounts in whole cents.")
    assert not any(name in remembered.stderr for name in ("typer", "pydantic", "numpy", "chromadb"))
    found = run("search", "prices and money")
    assert "whole cents" in found.stdout
    assert not any(name in found.stderr for name in ("pydantic", "chromadb"))
