"""The names of shared files, and the folder's README."""

import shutil
import unicodedata
from pathlib import Path

import pytest

from compile_wiki.core.learning import Learning, make_id
from compile_wiki.core.text.redact import Redactor
from compile_wiki.team.entry import id_of
from compile_wiki.team.names import name_for
from support.team import FOLDER, change, commit, file_of, put
from support.wiki import LINT, SECRETS, TABS, git

README = Path(FOLDER, "README.md")
FALCON = "Falcon invoices go out on Mondays."


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        (LINT, "always-run-make-lint-before-committing"),
        ("Don't edit the <x>|?*.json in C:\\tmp or ../up, ever.", "dont-edit-in-or-ever"),
        ("Sign with hunter2 or [REDACTED] as jo@example.com on db.corp.example", "sign-with-or-as-on"),
        (unicodedata.normalize("NFD", "Prüfe die Größe im Café."), "prüfe-die-größe-im-café"),
        ("コミットの前に、テストを実行する。", "コミットの前に-テストを実行する"),
        ("हमेशा परीक्षण चलाएँ।", "हमेशा-परीक्षण-चलाएँ"),
        ("لا تنشر\u202e يوم الجمعة", "لا-تنشر-يوم-الجمعة"),
        ("测" * 300, "测" * 48),
        ("NUL.", "nul"),
        ("❤️ 404 ...", "fact"),
    ],
)
def test_a_name_has_the_plain_words_in_any_script_and_the_id(statement, words):
    name = name_for(Learning("k3f9x2ab", "fact", statement, "", topic="con"), statement, Redactor(()))
    assert name[:-8] == f"con-notes/{words}--k3f9x2ab"
    assert id_of(name) == "k3f9x2ab"


@pytest.mark.parametrize("name", ["a/use-postgres.md", "a/db--postgres.md", "a/db--postgres-tips.md"])
def test_a_word_in_a_name_that_a_person_gave_is_no_id(name):
    assert id_of(name) == make_id("team", name)


def test_old_and_new_names_stay_when_the_entries_are_reworded(wiki, cli):
    lint, tabs = wiki.learn(LINT, TABS)
    cli("share")
    paths = [file_of(lint), file_of(tabs).rename(file_of(tabs).with_name(f"{tabs}.md"))]
    commit()
    wiki.replace("make lint", "make check")
    wiki.replace("with tabs", "with spaces")
    report = cli("share", "--json")
    assert (report["updated"], report["added"]) == ([path.as_posix() for path in paths], [])


def test_the_readme_is_the_teams_to_change_or_remove(wiki, cli):
    def share(statement):
        wiki.learn(statement)
        cli("share")

    share(LINT)
    README.write_text("Ours.")
    share(TABS)
    assert README.read_text() == "Ours."
    commit()
    README.unlink()
    share(SECRETS)
    assert not README.exists()


@pytest.mark.slow
@pytest.mark.parametrize("importance", [3, 5])
def test_two_branches_that_add_the_readme_and_the_same_entry_merge(importance, wiki, cli, repo, tmp_path):
    lint, tabs, secrets = wiki.learn(LINT, TABS, SECRETS)
    theirs = shutil.copytree(repo, tmp_path / "theirs")
    cli("share", lint, tabs)
    shutil.move(repo / ".claude", theirs)
    commit(theirs)
    wiki.learn(LINT, importance=importance)
    cli("share", lint, secrets)
    commit()
    assert README.exists() and (theirs / README).exists()

    git(repo, "pull", "--no-rebase", "--no-edit", str(theirs))

    assert len(list(repo.glob(f"{FOLDER}/*/*{lint}*"))) == (1 if importance == 3 else 2)
    assert cli("context").count("make lint") == 1
    wiki.replace("make lint", "make check")
    cli("share")
    commit()
    assert "make lint" not in cli("context")
    cli("forget", lint)
    cli("share")
    assert not list(repo.glob(f"{FOLDER}/*/*{lint}*"))


@pytest.mark.slow
def test_a_name_goes_with_a_purge(wiki, cli):
    (id,) = wiki.learn(FALCON)
    cli("share")
    wiki.replace("Falcon invoices", "Invoices")
    cli("share")
    path = file_of(id).resolve()
    assert cli("forget", id, "--purge", "--yes", "--json")["still_in"] == [str(path)]
    cli("share")
    assert not path.exists()
    ours = [file for file in wiki.project.home.rglob("*") if file.is_file()]
    assert [file for file in ours if b"falcon" in file.read_bytes().lower()] == []


def test_a_purge_reports_a_name_whose_text_a_teammate_has_changed(wiki, cli):
    (id,) = wiki.learn(FALCON)
    cli("share")
    change(id, FALCON, "Bill weekly.")
    assert cli("forget", id, "--purge", "--yes", "--json")["still_in"] == [str(file_of(id).resolve())]


def test_a_word_that_is_declared_a_secret_is_reported_in_old_names_and_kept_out_of_new_ones(wiki, cli):
    old = put("billing/falcon-invoices--k3f9x2ab-3f9a.md", "Bill weekly.")
    (id,) = wiki.learn(FALCON)
    cli("config", "set", "redact", "Falcon")
    assert "its name seems to hold a secret" in cli("share", "--json")["problems"][0]
    assert file_of(id).name.startswith("invoices-go-out")
    assert cli("forget", "secrets", "--purge", "--yes", "--json")["still_in"] == [str(old.resolve())]
