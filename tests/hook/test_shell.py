import pytest

from compile_wiki.hook.shell import outline


@pytest.mark.parametrize(
    ("command", "steps"),
    [
        ("make -j2 | tail && ls; pwd", [["make", "-j2"], ["ls"], ["pwd"]]),
        ("git commit -m 'a && b' 2>&1", [["git", "commit", "-m", "'a && b'"]]),
        ("make \\\n test &>log", [["make", "test"]]),
        ("python <<'END'\nrm -r x\nEND\nls", [["python", outline.HERE_DOCUMENT], ["ls"]]),
    ],
)
def test_a_command_line_is_split_into_steps(command, steps):
    assert [tokens for tokens, _ in outline.split(command)] == steps


def test_the_program_is_found_behind_variables_and_launchers():
    ((tokens, _),) = outline.split("CI=1 timeout 60 uv run .venv/bin/pytest --maxfail=1")
    assert outline.variables_and_words(tokens) == (("CI=1",), ("pytest", "--maxfail=1"))


@pytest.mark.parametrize(
    ("command", "program"), [("cd x && A=1 bin/make all", "make"), ("uv run pytest", "uv"), ("A=1", "")]
)
def test_the_program_that_signatures_hash_stays_the_same(command, program):
    assert outline.last_program(command) == program
