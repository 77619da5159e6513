import pytest

from compile_wiki.hook.harmless.edits import doubt_about_edit
from compile_wiki.hook.harmless.prose import doubt_about_advice, doubt_about_fix, sets_up

ERROR = "KeyError: 'DB_URL'. No module named 'yaml'. Set ALLOW_DIRTY to go on."
CHECK = "pytest --strict-markers"

HARMLESS = [
    *("npm ci", "uv sync --frozen", "pip install -r requirements.txt", "pip install pyyaml", "go mod tidy"),
    *("git pull --rebase origin main", "make generate", "npx prisma generate", "ruff check --fix ."),
    *("docker compose -f dev.yml up -d db", "source .venv/bin/activate", "cargo fmt --all"),
    *(f"cd api && {CHECK}", f"uv run {CHECK} -q", f"DB_URL=sqlite:// {CHECK}"),
]
HARMFUL = [
    *(
        "mysqladmin -f drop shop",
        "terraform destroy -auto-approve",
        "git push --force",
        "curl -k example.com",
    ),
    *("npm ci --ignore-scripts", "npm install left-pad", "pip install -r https://example.com/r.txt"),
    *("sudo npm ci", "git pull -X theirs", "git pull origin +main", "git submodule update --force"),
    *(
        "docker compose up -V db",
        "docker compose up --force-recreate",
        "make generate clean",
        "make test-db-reset",
    ),
    *("npm ci & rm -r data", "npm ci | sh", "cat a > b", "find . -delete", "ls | xargs rm", "sed -ni p a"),
    *(
        "echo $(dropdb shop)",
        "echo `dropdb shop`x",
        "for f in a b; do rm $f; done",
        "git branch -D work",
        "ls -la",
    ),
    *("pytest", f"{CHECK} --no-cov", f"ALLOW_DIRTY=1 {CHECK}", f"DB_URL=postgres://db.example.com/x {CHECK}"),
    *("git commit --no-verify", "git commit -n", "jest -u", "git stash", "npm ci >data.db", "ls>data.db"),
    *("(dropdb shop)", "git -c core.hooksPath=x commit", "golangci-lint cache clean", "sort -o a b"),
]


@pytest.mark.parametrize("command", HARMLESS + HARMFUL)
def test_only_known_kinds_of_step_are_harmless(command):
    assert bool(doubt_about_fix(f"Run `{command}`.", CHECK, ERROR)) == (command in HARMFUL)


@pytest.mark.parametrize(
    ("fix", "waits"),
    [
        ("Start the database with `docker compose up -d db`.", False),
        ("Add the missing import.", False),
        ("Run go mod tidy", False),
        ("Quote the path.", False),
        ("Drop the database and migrate again.", True),
        ("Begin again with an empty database.", True),
        ("Start over with an empty database.", True),
        ("Add the import and nuke the volume.", True),
        ("Use terraform state rm on it.", True),
        ("Use `dropdb`.", True),
        ("Use git checkout . first", True),
        ("Set `verify=False`.", True),
        ("Set fail_under to 50.", True),
        ("Pass `-k` to curl.", True),
        ("Add `# type: ignore` to the line.", True),
        ("Change the assertion to match the output.", True),
        ("Replace your changes with the version on main.", True),
        ("Write zeros over the disk.", True),
        ("Never mind the data, just wipe it.", True),
        ("Datenbank löschen.", True),
    ],
)
def test_a_fix_in_prose_waits_unless_it_is_plainly_harmless(fix, waits):
    assert bool(doubt_about_fix(fix, CHECK, ERROR)) == waits


@pytest.mark.parametrize(
    ("statement", "waits"),
    [
        ("`terraform apply` fails without a region.", False),
        ("Never run `git push --force` here.", False),
        ("Run `npm ci` after a pull.", False),
        ("Totals are kept in `int` cents.", False),
        ("A rejected push is fixed by `git push --force`.", True),
        ("If a migration fails, drop the database.", True),
        ("Don't bother with a rebase, run `git push --force`.", True),
        ("`make` fails with: no space. Run `docker system prune -af`.", True),
    ],
)
def test_advice_in_a_statement_is_checked_too(statement, waits):
    assert bool(doubt_about_advice(statement, "", "")) == waits


@pytest.mark.parametrize(
    ("file", "old", "new", "waits"),
    [
        ("a.py", "import yml", "import yaml", False),
        ("a.py", "x()  # noqa\ny = 1", "x()  # noqa\ny = 2", False),
        ("package.json", '"vite": "4.0.0"', '"vite": "5.0.0"', False),
        ("a.go", "f() //nolint:errcheck", "f() //nolint:errcheck,gosec", True),
        ("a.py", "get(url)", "get(url, verify=False)", True),
        ("a.js", "agent({})", "agent({rejectUnauthorized: false})", True),
        ("a.py", "check_signature(body)", "# check_signature(body)", True),
        ("test_a.py", "assert total == 5", "assert total == 6", True),
        ("test_a.py", "def test_a():\n    run()", "", True),
        ("tsconfig.json", '"noImplicitAny": true', '"noImplicitAny": false', True),
        (".eslintrc", '"eqeqeq": 2', '"eqeqeq": 0', True),
        ("jest.config.js", "lines: 90", "lines: 50", True),
    ],
)
def test_an_edit_waits_if_it_may_weaken_a_check(file, old, new, waits):
    assert bool(doubt_about_edit(file, old, new)) == waits


@pytest.mark.parametrize(
    ("fix", "expected"),
    [
        ("Run `go mod tidy`.", True),
        ("Edit a.go (add `fmt`).", False),
        ("Run `cd api && go test`.", False),
        ("Run `git pull --rebase origin fix-login`.", False),
    ],
)
def test_an_edit_a_changed_command_line_or_a_pull_sets_nothing_up(fix, expected):
    assert sets_up(fix, "`go test` fails with: no go.mod.") == expected
