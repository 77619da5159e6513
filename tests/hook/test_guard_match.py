import random
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from compile_wiki.hook.guards import content
from compile_wiki.hook.guards.globs import covers
from compile_wiki.hook.guards.match import ToolCall, breach, unchecked
from compile_wiki.hook.guards.validity import problem

FORCE = {"kind": "command", "command": "git push --force"}
GENERATED = {"kind": "path", "paths": ["src/gen/**", "uv.lock"]}
PRINTS = {"kind": "content", "pattern": r"\bprint\(", "paths": ["*.py", "!tests"]}


def fires(guard, command):
    return breach(guard, ToolCall(command, "/repo"), "/repo")


def edit(path, old="", new=""):
    return ToolCall(cwd="/repo", writes=[(path, old, new)])


def lines(text):
    return [line.strip().replace("⏎", "\n") for line in text.strip().splitlines()]


@pytest.mark.parametrize(
    "command",
    lines(r"""
    git push origin main -uf
    git push origin +main
    A=1 sudo -Eu me env -u B timeout -s KILL 5 /usr/bin/git -C a -c b=c --no-pager push --force=x 2>&1 | tail
    git \⏎  push \⏎  "--force"
    echo "done: $(git push -f)"
    echo `git push -f`
    if ! git push -f; then :; fi
    while read b; do git push -f origin $b; done < list
    case $x in a|b) ls;; (*) git push -f;; esac
    retry() { "$@" || "$@"; }; retry git push -f
    function ship {⏎ git push -f⏎}⏎trap ship EXIT
    bash -euo pipefail -c 'cd a && sh -lc "git push -f"'
    eval "git push" -f
    bash <<'E'⏎git push -f⏎E
    cat <<E | sh⏎git push -f⏎E
    cat <<E⏎$(git push -f)⏎E
    git commit -m "$(cat <<'E'⏎it's (done⏎E⏎)" && git push -f
    git branch | xargs -n1 -I{} git push -f origin {}
    find . -name .git -execdir git push -f \;
    F=--force; $(which git) push $F
    ((cd a; git push -f) || true)
    git -C a submodule foreach 'git push -f'
    A=(push); A+=(-f); git "${A[@]}"
    time (git push -f) &
    """),
)
def test_a_command_is_seen_however_it_is_written(command):
    assert fires(FORCE, command)


@pytest.mark.parametrize(
    "command",
    lines(r"""
    git push --force-with-lease --force-if-includes
    git push -- --force
    git push -o -f
    git push; rm -f x
    git push # --force
    git push --force --help
    git --no-pager log push --force
    git stash push -f
    echo git push --force
    echo '$(git push -f)' "\$(git push -f)"
    git commit -m "no; git push --force"
    cat <<'E' > notes⏎git push -f⏎$(git push -f)⏎E
    python3 - <<E⏎git push -f⏎E
    bash script.sh <<E⏎git push -f⏎E
    bash -n -c 'git push -f'
    command -v git push -f
    unused() { git push -f; }
    A=(git push -f)
    git push -f "unclosed
    """),
)
def test_a_mention_or_another_command_is_no_match(command):
    assert not fires(FORCE, command)


@pytest.mark.parametrize(
    ("typed", "without", "breaches", "others"),
    [
        (
            "rm -rf",
            [],
            ["rm -fr a", "rm -r a -f", "rm -R --force a"],
            ["rm -r a", "rm -- -rf", "git rm -rf a"],
        ),
        ("pip install", [], ["python3 -m pip -q install a", "pip3 install a"], ["uv pip install a"]),
        ("npm install", [], ["npm --prefix a i"], ["npm -s run install", "pnpm install"]),
        ("git commit --no-verify", [], ["git commit -anm x"], ["git commit -m -n", "git commit -mnew"]),
        ("git add .", [], ["git add a ./"], ["git add ./a"]),
        ("helm delete", [], ["helm -n web delete a"], ["helm get delete"]),
        ("pytest -n auto", [], ["pytest tests -n auto"], ["pytest -n 2"]),
        ("pytest", ["uv run", "-x"], ["pytest -q"], ["uv run pytest", "pytest --exitfirst", "which pytest"]),
        ("gh pr create", ["--draft"], ["gh pr create -t -d"], ["gh pr create -d", "gh pr create -fd"]),
        ("go test", ["-race"], ["go test -run=-race"], ["go test --race ./..."]),
        ("HUSKY=0 git commit", [], ["env HUSKY=0 git commit"], ["git commit"]),
        ("python", [], ["python a.py"], ["python3 a.py"]),
    ],
)
def test_flags_and_subcommands_are_read_as_the_program_reads_them(typed, without, breaches, others):
    guard = {"kind": "command", "command": typed, "without": without}
    assert not problem(guard)
    assert [command for command in breaches + others if fires(guard, command)] == breaches


def test_a_path_guard_covers_edits_and_the_shell():
    breaches = lines(r"""
        cd src && echo a >>gen/a.py
        (cd /tmp); cat > "$PWD/uv.lock" <<E⏎a⏎E
        echo a | sudo tee -a ./src/../uv.lock
        sed -i '' -e s/a/b/ src/gen/a.py
        perl -pi -e s/a/b/ uv.lock
        cp a.py src/gen
        cp /tmp/uv.lock .
        mv uv.lock /tmp
        rm -rf src
        rm *.lock
        rm src/{a,gen}/b.py
        for f in a uv.lock; do rm "$f"; done
        find src/gen -name '*.py' -exec sed -i s/a/b/ {} +
        cd a; git -C "$(git rev-parse --show-toplevel)" rm uv.lock
        { cd /tmp; echo a; } &> uv.lock
        grep -rl a src/gen | xargs sed -i s/a/b/
        find src/gen -type f | while read -r f; do rm "$f"; done
    """)
    others = lines(r"""
        cat src/gen/a.py > /tmp/a 2>&1
        sed -n s/a/b/p uv.lock
        sed -i s/uv.lock/b/ a.py
        cp src/gen/a.py uv.lock /tmp
        cp a.py src
        grep -rl src/gen docs | xargs sed -i s/a/b/
        cd /tmp && rm uv.lock
        cd "$OTHER" && rm uv.lock
        echo "a > uv.lock"
        [[ a > uv.lock ]]
        rm -rf src/general uv.lock.bak
        find . -name '*.pyc' -delete
    """)
    assert [command for command in breaches + others if fires(GENERATED, command)] == breaches
    assert breach(GENERATED, edit("/repo/src/gen/a.py"), "/repo") == "src/gen/a.py"
    assert not breach(GENERATED, edit("/repo2/uv.lock"), "/repo")
    move = ToolCall("cd a; mv b.py c.py >/dev/null", "/repo")
    for path in ("a/b.py", "a/c.py"):
        assert breach({"kind": "path", "paths": [path]}, move, "/repo") == path


@pytest.mark.parametrize(
    ("glob", "inside", "outside"),
    [
        ("*.pb.go", "a/b.pb.go", "a/b.go"),
        ("README.md", "README.md", "docs/README.md"),
        ("vendor/", "vendor/a/b", "a/vendor/b"),
        ("src/*.{js,ts}", "src/a.ts", "src/a/b.ts"),
        ("**/db/[0-9]*_?.sql", "db/01_a.sql", "db/a_a.sql"),
    ],
)
def test_globs(glob, inside, outside):
    assert covers([glob], inside)
    assert not covers([glob], outside)


def test_a_content_guard_looks_only_at_what_is_added():
    assert breach(PRINTS, edit("a.py", "print(1)", "print(1)\nprint(2)"), "/repo") == "a.py: print(2)"
    assert not breach(PRINTS, edit("a.py", "print(1)", "x = 2\nprint(x)"), "/repo")
    assert not breach(PRINTS, edit("tests/a.py", "", "print(1)"), "/repo")
    assert fires(PRINTS, "cat >> a.py <<'E'\nprint(1)\nE")
    assert fires(PRINTS, "sed -i 's/log(/print(/' a.py")
    assert not fires(PRINTS, "sed -i 's/print(/log(/' a.py")
    assert not fires(PRINTS, "python -c 'print(1)' > a.py")


@pytest.mark.parametrize(
    ("pattern", "text"), [("(a+)+$", "a" * 50 + "!"), (r"\s*\s*x", "x" + " " * 10**6)], ids=["nested", "long"]
)
def test_a_slow_pattern_fails_open(pattern, text):
    call = edit("a.py", "", text)
    assert not breach({"kind": "content", "pattern": pattern}, call, "/repo")
    assert call.slow_patterns == [pattern]


@pytest.mark.slow
def test_the_time_limit_holds_where_there_are_no_signals():
    with ThreadPoolExecutor() as pool:
        assert pool.submit(content.added, "a+", "", "bab").result() == "bab"
        assert isinstance(
            pool.submit(content.added, "(a+)+$", "", "a" * 50 + "!").exception(), content.TooSlow
        )


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_the_words_that_a_pattern_needs_are_in_every_match():
    pick = random.Random(1)
    pieces = [
        *"aabbc.|()*+?^${}",
        "(?:",
        "(?!",
        "(?<=a)",
        "[ab]",
        "[^]a]",
        r"\.",
        r"\b",
        r"\x61",
        "{0,2}",
        "ab",
    ]
    for _ in range(20_000):
        pattern = "".join(pick.choices(pieces, k=pick.randint(1, 7)))
        text = "".join(pick.choices("aabbc.{}", k=6))
        try:
            matches = re.search(pattern, text)
        except re.error:
            continue
        assert not matches or any(word in text for word in content.needed(pattern)), pattern


def test_a_check_must_have_passed_since_the_last_change():
    guard = {"kind": "before", "command": "make test", "before": "commit", "paths": ["*.py"]}
    change, check = edit("a.py"), ToolCall("make lint test > log", "/repo")

    def left(earlier, command="git commit -m x"):
        return unchecked(guard, earlier, "/repo", ToolCall(command, "/repo"))

    assert left([check, change]) == "a.py"
    assert left([change, ToolCall("make test", "/repo", passed=False)]) == "a.py"
    assert left([], "make test && touch b.py && git commit") == "b.py"
    assert not left([change, check, edit("a.md")])
    assert not left([change], "make test && git commit")
    assert not left([change], "git push; git -C /tmp/a commit")
    assert not unchecked(guard, [change], "/repo")
    assert unchecked(guard | {"before": "stop"}, [change], "/repo") == "a.py"


@pytest.mark.parametrize(
    "guard",
    [
        FORCE | {"command": "a && b"},
        FORCE | {"command": "a 'b"},
        FORCE | {"without": ["-f"]},
        PRINTS | {"pattern": "print("},
        GENERATED | {"paths": ["../a"]},
    ],
)
def test_a_guard_that_could_never_fire_says_why(guard):
    assert problem(guard)
