import pytest

from compile_wiki.hook.shared.programs import last_program
from compile_wiki.hook.shell import outline
from compile_wiki.hook.shell.steps import steps


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("make -j2 | tail && ls; pwd", [["make", "-j2"], ["ls"], ["pwd"]]),
        ("git commit -m 'a && b' 2>&1", [["git", "commit", "-m", "'a && b'"]]),
        ("make \\\n test &>log", [["make", "test"]]),
        ("python <<'END'\nrm -r x\nEND\nls", [["python", outline.HERE_DOCUMENT], ["ls"]]),
        ("cat<<END && make\nx\nEND", [["cat", outline.HERE_DOCUMENT], ["make"]]),
        ("git commit -m \"$(cat <<'END'\nit's \"so\nEND\n)\"", [["git", "commit", "-m", '"$(cat  …\n)"']]),
        ("id=$(uuidgen | tr a b)&&make", [["id=$(uuidgen | tr a b)"], ["make"]]),
        ("# Let's build.\nmake\r\nls", [["make"], ["ls"]]),
        (r"find . -exec wc {} \;", [["find", ".", "-exec", "wc", "{}", r"\;"]]),
        ("make; echo 'cut sho", [["make"], ["echo", "'cut sho"]]),
    ],
)
def test_a_command_line_is_split_into_steps(command, words):
    assert [step.words for step in outline.split(command)] == words


def test_the_program_is_found_behind_variables_and_launchers():
    (step,) = steps("CI=1 timeout 60 uv run .venv/bin/pytest --maxfail=1")
    assert (step.variables, step.words) == (("CI=1",), ("pytest", "--maxfail=1"))


@pytest.mark.parametrize(
    ("command", "program"), [("cd x && A=1 bin/make all", "make"), ("uv run pytest", "uv"), ("A=1", "")]
)
def test_the_program_that_signatures_hash_stays_the_same(command, program):
    assert last_program(command) == program


@pytest.mark.parametrize(
    "command",
    [
        r'echo "a\"" && rm -r x',
        "echo $(pwd; rm -r x)",
        "echo `pwd; rm -r x`",
        "cat <<END > a.py\nx\nEND",
        r'dir "C:\shop\"; rm -r x',
        "echo " + "a " * 40_000 + "; rm -r x",
    ],
    ids=lambda command: command[:30],
)
def test_a_step_that_changes_something_cannot_hide_behind_one_that_looks(command):
    assert not all(step.only_looks for step in steps(command))
