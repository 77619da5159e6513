from compile_wiki.store import open_store
from support.code import commit, findings
from support.wiki import LINT, SECRETS, git


def test_duplicates_and_contradictions_are_found_and_lookalikes_are_not(wiki):
    one, same, rule, opposite, *_ = wiki.learn(
        *(LINT, "Run `make lint` before committing.", "Squash commits.", "Never squash commits."),
        *(
            "Run `make test` before committing.",
            "Run the seed before the build.",
            "Run the build before the seed.",
        ),
    )
    assert findings(wiki.cli) == [("duplicate", one, same), ("contradiction", rule, opposite)]


def test_broken_links_are_reported_with_their_lines(wiki, repo):
    commit(repo, {"docs/a b.md": ""})
    wiki.learn(LINT)
    line = wiki.read().count("\n") + 2
    wiki.append(
        "\nSee [[wiki_gone]], [[wiki_general]], `[[wiki_code]]`, [a](docs/a%20b.md#top), [b](#rules)\n"
        "and [c](https://example.com/x).\n\n```\n[d](fenced.md)\n```\n"
    )
    index = wiki.project.wiki / "MEMORY.md"
    index.write_text("- [Mine](mine.md)\n" + index.read_text())
    found = wiki.cli("lint", "--json", status=1)["findings"]
    assert [(one["place"], one["message"].split()[0]) for one in found] == [
        (f"wiki_general.md:{line}", "wiki_gone.md"),
        ("MEMORY.md:1", "mine.md"),
    ]


def test_pages_that_are_too_long_or_not_read_are_reported(wiki):
    wiki.learn(*(f"Shelf {number} is blue." for number in range(61)))
    (wiki.project.wiki / "wiki_my notes.md").write_text("- Mine.\n")
    assert findings(wiki.cli) == [("oversized",), ("ignored",)]


def test_faded_entries_and_repeated_rules_are_reported(wiki):
    (faded,) = wiki.learn("The cache is warm.", kind="fact", trust="assistant")
    (repeated,) = wiki.learn(LINT, relapses=2, importance=5)
    wiki.learn(SECRETS, relapses=1, importance=5)
    assert findings(wiki.cli) == [("repeated", repeated)]
    with open_store(wiki.project) as store:
        store.state.latest_activity = "2027-06-01T00:00:00.000Z"
    assert findings(wiki.cli) == [("faded", faded), ("repeated", repeated)]
    assert "reword it" in wiki.cli("lint", status=1)


def test_the_teams_folder_is_linted_with_no_store_and_nothing_written(cli, repo, user_home):
    folder = ".claude/knowledge/tooling"
    commit(
        repo,
        {"src/cart.py": "def cart_total(): pass\n", f"{folder}/a.md": "Prices are summed by `cart_total`.\n"},
    )
    before = set(user_home.rglob("*"))
    assert cli("lint", "--fix") == "No findings.\n"
    commit(repo, {"src/cart.py": None, f"{folder}/b.md": "---\nkind: [\n---\nText.\n"})
    git(repo, "checkout", "-q", "--detach")
    git(repo, "branch", "-D", "main")
    found = cli("lint", "--json", status=1)["findings"]
    places = [(one["type"], one["place"].split(":")[0]) for one in found]
    assert places == [("malformed", f"{folder}/b.md"), ("stale", f"{folder}/a.md")]
    assert set(user_home.rglob("*")) == before
