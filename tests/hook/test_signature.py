import json

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from compile_wiki.hook.shared.signature import signature, states_a_failure, telling_lines

# An output, then what fills its gaps: the first time, when it recurs, and in a look-alike.
CASES = {
    "python": (
        'Traceback (most recent call last):\n  File "{}", line {}, in <module>\n    load()\nKeyError: {!r}',
        ("/srv/a/run.py", 3, "REGION"), ("/opt/b/job.py", 90, "REGION"), ("/srv/a/run.py", 3, "ZONE"),
    ),
    "python, chained": (
        "KeyError: {!r}\n\nDuring handling of the above exception, another exception occurred:\n\n"
        "Traceback (most recent call last):\nRuntimeError: no {} is set up",
        ("a", "queue"), ("b", "queue"), ("a", "mailer"),
    ),
    "python, no message": (
        '  File "a.py", line {}, in f\n    assert {}\n           ^^^^\nAssertionError',
        (1, "rows"), (7, "rows"), (1, "ready"),
    ),
    "pytest": (
        "E   assert 1 == 2\nFAILED t.py::{} - assert 1 == 2\nFAILED t.py::{} - asse...\n2 failed in {}s",
        ("test_a", "test_b", 0.3), ("test_b", "test_a", 1.9), ("test_a", "test_c", 0.3),
    ),
    "a missing module in any test": (
        "FAILED t.py::{} - ModuleNotFoundError: No module named {!r}",
        ("test_a", "lxml"), ("test_b", "lxml"), ("test_a", "numpy"),
    ),
    "jest": (
        "FAIL src/cart.test.js ({} s)\n  ● cart > {}\n    expect(received).toBe(expected)\nTests: 1 failed",
        (5.1, "adds"), (7.25, "adds"), (5.1, "empties"),
    ),
    "node": (
        "Error: connect ECONNREFUSED {}:{}\n    at TCPConnectWrap.afterConnect (node:net:1555:16)",
        ("127.0.0.1", 6379), ("::1", 6379), ("127.0.0.1", 5432),
    ),
    "eslint": (
        "/app/a.js\n  {}  error  {!r} is not defined  no-undef\n\n✖ 1 problem (1 error, 0 warnings)",
        ("3:1", "jq"), ("18:12", "jq"), ("3:1", "app"),
    ),
    "npm": (
        "npm error code E404\nnpm error 404 Not Found - GET https://example.com/{}\n"
        "npm error A complete log of this run can be found in: /home/dev/.npm/_logs/{}.log",
        ("lefpad", 1), ("lefpad", 2), ("reakt", 1),
    ),
    "go": (
        "# shop/api\n{}: undefined: {}",
        ("./a.go:3:9", "Cart"), ("api\\b.go:41:2", "Cart"), ("./a.go:3:9", "Order"),
    ),
    "rust": (
        "thread 'main' ({}) panicked at src/main.rs:{}:5:\n{}\nnote: run with `RUST_BACKTRACE=1`",
        (811, 4, "no config"), (92, 19, "no config"), (811, 4, "bad header"),
    ),
    "jvm": (
        "java.lang.IllegalStateException: Bean@{} did not start\n\tat a.B.c(B.java:1)\n"
        "Caused by: java.lang.ClassNotFoundException: {}",
        ("1b6d3586", "org.h2.Driver"), ("4554617c", "org.h2.Driver"), ("1b6d3586", "org.slf4j.Logger"),
    ),
    "dotnet": (
        "{0}/A.cs({1},9): error CS0103: The name {2!r} does not exist [{0}/Shop.csproj]\nBuild FAILED.",
        ("/src/one", 4, "db"), ("/work/two", 61, "db"), ("/src/one", 4, "log"),
    ),
    "ruby": (
        "{}:in `run': undefined method `{}' for #<Cart:{}> (NoMethodError)",
        ("a.rb:3", "sum", "0x00007f8b"), ("a.rb:9", "sum", "0x000055d1"), ("a.rb:3", "tax", "0x00007f8b"),
    ),
    "linker": (
        "main.c:(.text+{}): undefined reference to `{}'\ncollect2: error: ld returned 1 exit status\n"
        "make: *** [Makefile:4: all] Error 1",
        ("0x1a", "sqrt"), ("0x2f", "sqrt"), ("0x1a", "crypt"),
    ),
    "shells": (
        "{}",
        ("bash: line 2: rg: command not found",), ("zsh:1: command not found: rg",),
        ("bash: line 2: fd: command not found",),
    ),
    "a temporary file": (
        "OSError: cannot write '/tmp/{}': {}",
        ("tmpk3j_x", "disk full"), ("tmpzzabq", "disk full"), ("tmpk3j_x", "read-only"),
    ),
    "a log line": (
        "{} \x1b[31mERROR\x1b[0m request {} ended with status {}",
        ("2025-01-02T03:04:05Z", "a3b5e51d-b03f-46ed-9688-787219534088", 403),
        ("2025-06-07T08:09:10Z", "01e4fa36-9405-4548-8c5a-993e467e98ca", 403),
        ("2025-01-02T03:04:05Z", "a3b5e51d-b03f-46ed-9688-787219534088", 502),
    ),
    "not English": ("{} {}", ("9:01", "設定がない"), ("9:30", "設定がない"), ("9:01", "接続できない")),
}  # fmt: skip


@pytest.mark.parametrize("name", CASES)
def test_a_recurrence_matches_and_a_look_alike_does_not(name):
    output, *fillings = CASES[name]
    first, again, look_alike = (signature("make", "Exit code 1\n" + output.format(*f)) for f in fillings)
    assert first == again != ""
    assert look_alike not in (first, "")


@pytest.mark.parametrize("output", ["", "Exit code 1", "Exit code 2\n\n0\n", "FAIL", "npm error"])
def test_an_output_that_says_too_little_has_no_signature(output):
    assert signature("make", output) == ""


def test_a_terse_error_is_told_apart_by_the_program():
    killed = "Exit code 137\nKilled"
    assert signature("cd web && CI=1 webpack", killed) == signature("webpack -w", killed)
    assert signature("webpack", killed) != signature("pytest", killed)


def test_a_long_output_matches_the_clients_cut_of_it():
    steps = "Compiling one more part\n" * 400
    whole = f"Exit code 1\n{steps}error: lost in the middle\n{steps}error: the linker is missing"
    cut = f"{whole[:5000]}\n\n... [{len(whole) - 10_000} characters truncated] ...\n\n{whole[-5000:]}"
    assert signature("make", whole) == signature("make", cut) != ""
    assert telling_lines(whole) == ["error: the linker is missing"]


def test_telling_lines_are_the_cause_and_the_failed_test():
    output = (
        "Exit code 1\n..F\n>   assert total == 3\n\x1b[31mE   assert 2 == 3\x1b[0m\n"
        "FAILED t.py::test_total - assert 2 == 3\n1 failed, 2 passed in 0.1s"
    )
    assert telling_lines(output) == ["E   assert 2 == 3", "FAILED t.py::test_total"]


PIECES = ["E", "error", "FAILED ", " - ", "a.go:1:", "line", "1", ":", " ", "\n", "\x1b[", "/", "\ud800"]


@pytest.mark.slow
@seed(1)
@settings(max_examples=300, deadline=None, database=None)
@given(st.text(max_size=9), st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join))
def test_any_output_gives_a_hash_or_nothing(command, output):
    assert len(signature(command, output)) in (0, 16)
    assert len(telling_lines(output)) <= 5


def test_labelled_recurrences_match_and_near_misses_do_not(data):
    matched = []
    for line in (data / "cases" / "errors.jsonl").read_text(encoding="utf-8").splitlines():
        case = json.loads(line)
        first, later = (signature(case[when]["command"], case[when]["error"]) for when in ("first", "later"))
        if first and first == later:
            matched.append(case["same"])
    assert matched.count(True) >= 27
    assert matched.count(False) <= 1


@pytest.mark.parametrize(
    "line",
    ["Using the default profile", "DEFAULT=1", "This note stays", "Cache invalidated", "An unbounded queue"],
)
def test_a_word_for_trouble_inside_another_word_is_no_error(line):
    assert not states_a_failure(line)
    assert telling_lines(f"{line}\npermission denied") == ["permission denied"]
    assert signature("make", f"{line}\npermission denied") != signature("make", f"{line}\nno space left")


@pytest.mark.parametrize(
    "line",
    [
        "default page fault",
        "a segfault",
        "AccessDenied",
        "got SSLInvalid",
        "ECONNREFUSED",
        "it conflicts",
        "连接failed",
    ],
)
def test_a_word_for_trouble_counts_in_its_usual_forms(line):
    assert states_a_failure(line)
