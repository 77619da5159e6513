"""The shell reader against bash itself, which can start nothing here but stubs that note their arguments."""

import random
import shlex
import shutil
import subprocess
import sys

import pytest

from compile_wiki.hook.shell.script import commands

STUBS = ("one", "two")
WORDS = [
    "a", "-f", "--b=c", "'x; one y'", '"p | q"', r"a\ b", '"it\'s"', r'"\$(one no)"', "'$(one no)'", "a#b",
    "''", "$V", '"$V"', "${V}z", "$'t\\tu'", "é", "done", "{}", "\\\n z", r"\;", '"a\nb"', "a'b'\"c\"",
    "2>&1",
]  # fmt: skip
# In each of these, every part runs exactly once, or once for each value of the loop.
FORMS = [
    "{a}; {b}", "{a} && {b}", "{a}\n{b}", "{{ {a}; }} | {{ {b}; }}", "( {a} )",
    "if {a}; then {b}; fi",
    "{a} # one no\n{b}", ': "$( {a} )"', "X=$( {a} )", "for V in m n; do {a}; done; V='v w'",
    "until {a}; do :; done", "case a in (b|a) {a};; esac", "f{n}() {{ {a}; }}; f{n}", "g{n}() {{ {a}; }}",
    "bash -c {quoted}", "eval {quoted}", "bash <<'E{n}'\n{a}\nE{n}\n:", ": <<'E{n}'\n{a}\nE{n}\n:",
    "echo {quoted} >/dev/null", "[[ b > a ]] && (( 2 > 1 )) && {a}", ": <<-E{n}\n\t'$(two x)\n\tE{n}\n:",
]  # fmt: skip


def script(pick, depth):
    if not depth:
        lead = pick.choice(["", "", "A=1 ", "command ", "env B='1 2' "])
        return lead + " ".join([pick.choice(STUBS), *pick.choices(WORDS, k=pick.randint(0, 3))])
    a, b = script(pick, pick.randrange(depth)), script(pick, depth - 1)
    return pick.choice(FORMS).format(a=a, b=b, quoted=shlex.quote(a), n=pick.randrange(10**9))


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs a recent bash")
def test_the_reader_finds_what_bash_runs(tmp_path):
    bash, log = shutil.which("bash"), tmp_path / "log"
    for name in ("bash", "env"):
        (tmp_path / name).symlink_to(shutil.which(name))
    for name in STUBS:
        (tmp_path / name).write_text(
            f'#!/bin/sh\nline=$(printf "%s^" {name} "$@")\nprintf "%s~" "$line" >>"$LOG"\n'
        )
        (tmp_path / name).chmod(0o755)
    for seed in range(400):
        line = "export V='v w'; " + script(random.Random(seed), 4)
        log.write_text("")
        variables = {"PATH": str(tmp_path), "LOG": str(log)}
        subprocess.run([bash, "-c", line], env=variables, cwd=tmp_path, stdin=subprocess.DEVNULL, check=True)
        read = ["^".join(command.words) + "^" for command in commands(line) if command.program in STUBS]
        assert sorted(read) == sorted(log.read_text().split("~")[:-1]), line


def test_no_text_breaks_the_reader():
    pick = random.Random(0)
    pieces = [*" \n;&|()<>'\"\\$`{}#=a", "<<", "$(", "${", "$((", "[[", "f()", "-c"]
    pieces += ["for", "do", "done", "case", "in", "esac", "eval", "xargs", "sh"]
    for _ in range(5000):
        line = pick.choice(["", " "]).join(pick.choices(pieces, k=pick.randint(1, 12)))
        assert all(isinstance(word, str) for command in commands(line, "/repo") for word in command.words)


@pytest.mark.parametrize(
    "unit", ["a;", "a ", "(", "$(", "${", '"$(', "sudo ", "eval ", "a=x$a$a;", "a <<E ", "{ "]
)
def test_a_line_that_is_too_long_or_too_deep_gives_nothing(unit):
    assert commands(unit * (10**6 // len(unit))) == []


def test_a_long_here_document_is_passed_over():
    line = "cat > a <<'E'\n" + "some text\n" * 10**5 + "E\nmake"
    assert [command.program for command in commands(line)] == ["cat", "make"]
