"""Secrets stay out of what we keep, and `doctor` finds those that got in before redaction knew them."""

import json
import subprocess

import pytest

from compile_wiki.core.text.redact import Redactor
from support.reading import read
from support.transcripts import Session
from support.wiki import git

MARK = "zebrafalcon"


def holders(wiki):
    folders = wiki.project.home, wiki.project.wiki, wiki.root
    paths = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    found = {path.name for path in paths if MARK.encode() in path.read_bytes().lower()}
    objects = subprocess.check_output(
        ["git", "cat-file", "--batch-all-objects", "--batch"], cwd=wiki.project.wiki
    )
    return found | ({"git"} if MARK.encode() in objects.lower() else set())


def findings(wiki):
    from compile_wiki.install import checks

    return [
        finding.message for finding in dict(checks.CHECKS)["secrets"](wiki.project) if finding.level != "ok"
    ]


def use(wiki):
    session = wiki.session().user(f"Always start the mailer with SMTP_PASS={MARK}.One7 in this repo.")
    session.fail("make seed", "KeyError: 'DB_PASS'").bash(f"DB_PASS={MARK}.Two7 make seed")
    session.fail(f"mongosh -p {MARK}3 shop", "Error: connect ECONNREFUSED")  # It leaves no learning.
    session.user(f"Now try ADMIN_PASSWORD: {MARK}Four").edit("mail.py").assistant("Next I will restart it.")
    wiki.cli("run")
    wiki.cli("share", *[one["id"] for one in wiki.active().values()], "--claude-md")


@pytest.mark.slow
def test_a_secret_in_a_fix_reaches_no_file(wiki):
    use(wiki)
    wiki.cli("report")
    assert wiki.active() and holders(wiki) == set() and findings(wiki) == []


@pytest.mark.slow
def test_doctor_finds_stored_secrets_and_its_advice_removes_them(wiki, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(Redactor, "spans", lambda self, text: [])
        use(wiki)
    wiki.append(f"\nA note of mine: API_TOKEN={MARK}5\n")
    ids = {one["id"] for one in wiki.active().values()}

    stored, *shared = findings(wiki)
    for place in ("learnings", "quotes", "past errors", "hand-offs", "the queue", "pages", "git history"):
        assert place in stored
    assert "CLAUDE.md" in shared[-1] and MARK not in stored + "".join(shared)

    assert "`compile-wiki forget secrets --purge`" in stored
    wiki.cli("forget", "secrets", "--purge", "--yes")
    assert findings(wiki) == shared
    assert all(any(f"{name} holds" in message for message in shared) for name in holders(wiki))
    assert ids <= {one["id"] for one in wiki.active().values()}
    assert git(wiki.project.wiki, "status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("file", "old", "new", "lines"),
    [
        ("app.yml", f"password: {MARK}1", f"password: {MARK}2", []),
        ("app.yml", f"{MARK}1", f"{MARK}2", [f"-password: {MARK}1", f"+password: {MARK}2"]),
        ("app.yml", "value: a", f"value: {MARK}", [" - name: DB_PASS", "-  value: a", f"+  value: {MARK}"]),
        (".env", f"{MARK}1", f"{MARK}2", []),
    ],
)
def test_an_edit_of_a_secret_is_described_without_it(tmp_path, file, old, new, lines):
    session = Session(tmp_path, folder=tmp_path).user("Go.").fail("make seed", "Error: access denied")
    session.edit(file, old, new).bash("make seed")
    records = [json.loads(line) for line in session.path.read_text().splitlines()]
    records[-3]["toolUseResult"] = {"structuredPatch": [{"lines": lines}] if lines else []}
    session.path.write_text("".join(json.dumps(record) + "\n" for record in records))
    digest = read(session.path, root=tmp_path)
    assert file in digest.failures[-1].fix and MARK not in repr(digest)
