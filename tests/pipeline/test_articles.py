import re
import sys

import pytest
from markdown_it import MarkdownIt

from compile_wiki.store import open_store
from compile_wiki.store.pages import Summary
from support.models import article, item, new_entries
from support.provider import Refusal, Status
from support.wiki import git

GO, RUST, SQL = (f"Always format {language} files." for language in ("Go", "Rust", "SQL"))
PUSH = "Never run `git push --force` on main."
LATER = "Always format YAML files."


@pytest.fixture
def say(wiki, provider):
    """Compile a session that teaches these rules, and return their ids."""
    provider.replies["article"] = article

    def compile(*rules, topic="tooling"):
        provider.items += [item(rule, topic=topic) for rule in rules]
        wiki.hear(" ".join(rules))
        active = wiki.active()
        return [active[rule]["id"] for rule in rules]

    return compile


def prose(wiki, topic="tooling"):
    intro = wiki.read(topic).partition("\n# ")[2].partition("\n## ")[0]
    return [line.partition(" [†]")[0] for line in intro.strip().split("\n")[2:]]


def notes(*rules):
    return [f"Note: {rule}" for rule in rules]


def last_diff(wiki):
    diff = git(wiki.project.wiki, "show", "--format=", "--unified=0")
    return [line for line in diff.split("\n") if re.match(r"[+-](?!\+\+|--)", line)]


def a_paragraph_each(request):
    passages = [{"sentences": [one]} for one in article(request)["passages"][0]["sentences"]]
    return {"passages": passages}


def test_each_sentence_links_to_its_entry_and_the_index_says_when_to_open_the_page(wiki, say):
    ids = say(GO, RUST, SQL)
    assert sorted(prose(wiki)) == notes(GO, RUST, SQL)
    html = MarkdownIt().render(wiki.read("tooling"))
    for id in ids:
        assert f'<a href="#%5E{id}">†</a>' in html and f'<a id="^{id}"></a> ^{id}</li>' in html
    assert "(wiki_tooling.md) — Open before formatting" in wiki.files()["MEMORY.md"].decode()
    assert set(wiki.active()) == {GO, RUST, SQL} and wiki.cli("lint", "--json")["findings"] == []


@pytest.mark.slow
def test_one_more_entry_adds_two_lines_and_nothing_new_costs_nothing(wiki, say, provider):
    say(GO, RUST, SQL)
    say(LATER)
    assert [line[0] for line in last_diff(wiki)] == ["+", "+"]
    assert list(new_entries(provider.asked("article")[-1]).values()) == [LATER]
    files = wiki.files()
    wiki.hear(GO)
    assert wiki.files() == files and len(provider.asked("article")) == 2


def test_the_model_sees_only_the_nearest_paragraphs(say, provider):
    provider.replies["article"] = a_paragraph_each
    say(GO, RUST, SQL, PUSH)
    say("Never push to main on Fridays.")
    text = provider.asked("article")[-1].text
    assert text.count("Paragraph:") == 2 and f"Note: {PUSH}" in text


@pytest.mark.slow
@pytest.mark.parametrize(
    "bad",
    [
        {"text": "Files are formatted 3 times."},
        {"text": "Files are formatted with `prettier`."},
        {"text": "Files are formatted by Jenkins."},
        {"text": "Files are formatted.", "cites": ["zzzzzzzz"]},
        {"text": "Files are formatted.", "cites": []},
        {"text": "Files are formatted.", "see": "nowhere"},
        {"text": "Files are [formatted](nowhere)."},
        {"text": "Files are formatted, as [[nowhere]] says."},
        {"text": "Run `git push --force` on main."},
        {"text": "words " * 200},
    ],
    ids=range(10),
)
def test_a_bad_sentence_is_dropped_and_nothing_else(wiki, say, provider, bad):
    def reply(request):
        good = article(request)
        good["passages"][0]["sentences"].insert(1, {"cites": list(new_entries(request))} | bad)
        return good

    provider.replies["article"] = reply
    say(GO, RUST, PUSH)
    assert sorted(prose(wiki)) == notes(GO, RUST, PUSH)


@pytest.mark.slow
def test_a_link_to_another_page_goes_with_that_page(wiki, say, provider):
    others = say(PUSH, "Always sign commits.", "Always squash on merge.", topic="git")

    def reply(request):
        linked = article(request)
        linked["passages"][0]["sentences"][0]["see"] = "git"
        return linked

    provider.replies["article"] = reply
    say(GO, RUST, SQL)
    assert "See [Git](wiki_git.md)." in wiki.read("tooling")
    for id in others:
        wiki.cli("forget", id)
    assert "wiki_git" not in wiki.read("tooling") and len(prose(wiki)) == 3


def test_a_secret_in_a_reply_is_not_kept(wiki, say, provider):
    wiki.cli("config", "set", "redact", '["hunter[a-z]+"]')

    def reply(request):
        leaky = article(request, "About huntergate")
        leaky["passages"][0]["sentences"][0]["text"] = "The password is huntergate."
        return leaky

    provider.replies["article"] = reply
    say(GO, RUST, SQL)
    assert "huntergate" not in str(wiki.files()) and len(prose(wiki)) >= 2


@pytest.mark.slow
@pytest.mark.parametrize("way", ["forget", "undo", "revert", "reword", "delete"])
def test_a_sentence_goes_with_its_entry_and_no_call(wiki, say, provider, way):
    say(GO, RUST, SQL)
    (id,) = say(LATER)
    calls = len(provider.requests)
    if way == "forget":
        wiki.cli("forget", id)
    elif way == "undo":
        wiki.cli("undo")
    elif way == "revert":
        git(wiki.project.wiki, "-c", "user.name=A", "-c", "user.email=a@b.c", "revert", "--no-edit", "HEAD")
    elif way == "reword":
        wiki.replace(f"- {LATER}", "- Never format TOML files.", "tooling")
    else:
        wiki.cut(f"<!-- {id}", "tooling")
    wiki.cli("run")
    assert sorted(prose(wiki)) == notes(GO, RUST, SQL) and len(provider.requests) == calls
    if way in ("forget", "undo"):
        assert [line[0] for line in last_diff(wiki) if LATER in line] == ["-", "-"]


@pytest.mark.slow
@pytest.mark.parametrize("is_edited", [False, True])
def test_a_purge_erases_the_prose_too(wiki, say, provider, is_edited):
    def reply(request):
        paraphrased = article(request)
        for sentence in paraphrased["passages"][0]["sentences"]:
            sentence["text"] = sentence["text"].replace(GO, "gophers get tidied.")
        return paraphrased

    provider.replies["article"] = reply
    id, *_ = say(GO, RUST, SQL)
    if is_edited:
        wiki.replace("Note: Always format SQL", "We format SQL", "tooling")
    assert "gophers" in wiki.read("tooling")
    wiki.cli("forget", id, "--purge", "--yes")
    assert "gophers" not in git(wiki.project.wiki, "log", "--all", "--patch") + str(wiki.files())
    assert b"gophers" not in wiki.project.store_path.read_bytes() and len(prose(wiki)) == 2


@pytest.mark.slow
def test_a_paragraph_that_a_person_edited_is_theirs_and_lint_watches_it(wiki, say, provider):
    provider.replies["article"] = a_paragraph_each
    go, rust, _ = say(GO, RUST, SQL)
    wiki.replace(f"Note: {GO}", "We love gofmt.", "tooling")
    say(LATER)
    wiki.cli("forget", rust)
    assert sorted(filter(None, prose(wiki))) == [*notes(SQL, LATER), "We love gofmt."]
    assert "\n\n\n" not in wiki.read("tooling") and wiki.cli("lint", "--json")["findings"] == []
    wiki.replace(f"- {GO}", "- Never format Go files.", "tooling")
    (finding,) = wiki.cli("lint", "--json", status=1)["findings"]
    assert f"cites {go}, which was reworded" in finding["message"]
    wiki.cli("forget", go)
    (finding,) = wiki.cli("lint", "--json", status=1)["findings"]
    assert f"cites {go}, which is retired" in finding["message"] and "We love gofmt." in prose(wiki)


def test_a_deleted_paragraph_stays_deleted_and_a_wrapped_one_stays_ours(wiki, say, provider):
    provider.replies["article"] = a_paragraph_each
    _, rust, _ = say(GO, RUST, SQL)
    wiki.cut(f"Note: {GO}", "tooling")
    wiki.replace("Note: Always format Rust", "Note: Always\nformat Rust", "tooling")
    say(LATER)
    wiki.cli("forget", rust)
    assert list(filter(None, prose(wiki))) == notes(SQL, LATER)


def test_a_refusal_or_a_blank_reply_leaves_the_article_as_it_stands(wiki, say, provider):
    say(GO, RUST, SQL)
    for rule, reply in ((LATER, Refusal()), (PUSH, {})):
        provider.replies["article"] = reply
        say(rule)
        assert sorted(prose(wiki)) == notes(GO, RUST, SQL)


def test_an_outage_leaves_the_article_for_the_next_run(wiki, provider):
    provider.items, provider.replies["article"] = list(map(item, (GO, RUST, SQL))), Status(401)
    wiki.session().user(f"{GO} {RUST} {SQL}")
    wiki.cli("run", status=1)
    provider.replies["article"] = article
    wiki.cli("run")
    assert sorted(prose(wiki)) == notes(GO, RUST, SQL)


def test_routine_fixes_stay_out(wiki, say, provider):
    fields = {"kind": "pitfall", "topic": "tooling", "model": "offline", "importance": 2}
    wiki.learn("The build fails.", fix="Run `npm install`.", **fields)
    say(GO, RUST, SQL)
    assert "build" not in provider.asked("article")[0].text and "The build fails." in wiki.read("tooling")


def test_where_review_is_required_no_prose_is_written_or_shown(wiki, say, provider):
    ids = say(GO, RUST, SQL)
    wiki.cli("config", "set", "review", "required")
    for id in ids:
        wiki.cli("restore", id)
    wiki.cli("run")
    assert GO in wiki.read("tooling") and not prose(wiki) and len(provider.asked("article")) == 1


def test_an_article_survives_export_and_import(wiki, say, tmp_path, monkeypatch):
    say(GO, RUST, SQL)
    page = wiki.read("tooling")
    (tmp_path / "all.jsonl").write_text(wiki.cli("export"))
    monkeypatch.setenv("COMPILE_WIKI_HOME", str(tmp_path / "other home"))
    monkeypatch.setenv("COMPILE_WIKI_WIKI", str(tmp_path / "other wiki"))
    wiki.cli("import", tmp_path / "all.jsonl")
    assert wiki.read("tooling") == page


def test_an_old_overview_stands_until_there_is_an_article(wiki, say):
    ids = wiki.learn(GO, RUST, SQL, topic="tooling")
    with open_store(wiki.project) as store:
        store.pages.save_summary("tooling", Summary("Formatters", "What is formatted.", [], ids))
    wiki.learn(PUSH)
    assert prose(wiki) == ["What is formatted."]
    say(LATER)
    assert sorted(prose(wiki)) == notes(GO, RUST, SQL, LATER)


def test_overrides_apply_also_under_the_prompts_old_name(wiki, say, provider, monkeypatch):
    overrides = {
        "prompts/overview.md.j2": "Write like a pirate.",
        "wiki_templates/page.md.j2": "# {{ title }}\n\n{{ overview }}{{ related | join }}",
        "wiki_templates/sentence.md.j2": "{{ text }}{% for to in citations %} [source]({{ to }}){% endfor %}",
    }
    for name, text in overrides.items():
        (wiki.project.home / name).parent.mkdir(parents=True, exist_ok=True)
        (wiki.project.home / name).write_text(text)
    id, *_ = say(GO, RUST, SQL)
    assert "pirate" in provider.asked("article")[0].system
    assert f"\nNote: {GO} [source](#^{id})\n" in wiki.read("tooling")
    monkeypatch.setenv("VISUAL", f"'{sys.executable}' -c pass")
    assert "article.md.j2" in wiki.cli("prompts", "edit", "overview")
    assert "pirate" in wiki.cli("prompts", "show", "article")
    (wiki.project.home / "wiki_templates/sentence.md.j2").write_text("- {{ text }}")
    assert "one line of prose" in wiki.cli("run", "--redo", "--yes", status=1)
