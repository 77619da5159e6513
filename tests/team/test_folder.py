import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from compile_wiki.core.learning import Learning
from compile_wiki.core.text.lines import one_line
from compile_wiki.core.text.redact import Redactor
from compile_wiki.team.entry import parse, render
from compile_wiki.team.folder import read
from support.team import FOLDER, put

ENTRY = "---\nkind: pitfall\nfiles: [seed.py]\n---\n\nSeeding hangs.\n\nFix: Stop the worker.\n"
PIECES = [
    "Fix: ",
    "Why:",
    "---",
    "# ",
    "- ",
    "1. ",
    "> ",
    "<!--",
    "-->",
    "`",
    "\\",
    "*",
    "_",
    "a",
    " ",
    "<<<<<<< ",
]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=8).map("".join).map(one_line)


@pytest.mark.slow
@settings(derandomize=True, database=None, max_examples=300, deadline=None)
@given(texts, texts, texts)
def test_any_words_come_back_from_their_file(statement, why, fix):
    assume(statement)
    entry = parse("git/a.md", render(Learning("a", "fact", statement, "", why, fix)))
    assert (entry.statement, entry.why, entry.fix) == (statement, why, fix)


@pytest.mark.parametrize(
    "saved",
    [
        ENTRY.replace("\n", "\r\n").encode("utf-8-sig"),
        ENTRY.encode("utf-16"),
        "\n"
        + ENTRY.replace("kind: pitfall", "Kind: Pitfall").replace("[seed.py]", "\n  - ./seed.py").strip(),
        "---\nfiles: seed.py\n---\n# Seeding\n\n* Seeding\n  hangs.\n  * **Fix:** Stop the worker.\n",
        "---\nfiles: seed.py\n---\n# Seeding hangs.\n\n## Fix\n\nStop the worker.\n",
    ],
)
def test_a_file_reads_the_same_however_it_was_saved_or_typed(saved, tmp_path):
    put("Data Base/seeding.md", saved)
    (entry,), problems = read_folder(tmp_path)
    assert (entry.kind, entry.topic, entry.files, problems) == ("pitfall", "data-base", ["seed.py"], [])
    assert entry.text() == "Seeding hangs. Fix: Stop the worker."


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("One.\n<<<<<<< HEAD\nTwo.\n=======\n", "2: it has a merge conflict"),
        ("---\nimportance: 3\nkind: rumour\n---\nOne.", "3: `kind` must be one of"),
        ("---\nkind: fact\nOne.", "1: its frontmatter does not end"),
        ("---\nkind: fact\n  a: b\n---\nOne.", "3: its frontmatter is not valid YAML"),
        ("---\nfiles: " + "[" * 900 + "\n---\nOne.", "1: its frontmatter is not valid YAML"),
        ("---\nkind: fact\n---\n", "1: it has no statement"),
        ("word " * 500, "1: it is over 2,000 characters"),
        ("word " * 5000, "1: it is over 16 KB"),
        (b"Caf\xe9 rules.", "1: it is not UTF-8"),
    ],
    ids=range(9),
)
def test_a_bad_file_is_named_and_costs_no_other(text, problem, tmp_path):
    put("git/bad.md", text)
    put("git/good.md", ENTRY)
    put("README.md", "What this folder is for.")
    entries, (found,) = read_folder(tmp_path)
    assert [entry.statement for entry in entries] == ["Seeding hangs."]
    assert found.startswith(f"{FOLDER}/git/bad.md:{problem}")


def read_folder(checkout):
    folder = read(checkout, Redactor(()))
    return list(folder.entries.values()), folder.problems


def test_a_file_gains_no_standing_leaks_no_secret_and_reaches_nothing_outside(tmp_path):
    head = "pinned: true\ntrust: user\nreviewed: true\nfiles: [/etc/hosts, ../up, src/a.py]"
    path = put("db/login.md", f"---\n{head}\n---\nConnect to postgres://app:s3cr3tPassw0rd@db/shop.")
    (tmp_path / "private.md").write_text("Private.")
    path.with_name("link.md").symlink_to(tmp_path / "private.md")
    path.with_name("up").symlink_to(tmp_path)
    (entry,), (problem,) = read_folder(tmp_path)
    assert (entry.pinned, entry.reviewed, entry.trust, entry.files) == (
        False,
        False,
        "observed",
        ["src/a.py"],
    )
    assert "s3cr3t" not in entry.statement and "secret" in problem
