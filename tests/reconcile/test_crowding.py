from support.models import item

TOOLS = [
    "apples",
    "bridges",
    "candles",
    "dragons",
    "engines",
    "forests",
    "gardens",
    "harbours",
    "islands",
    "jungles",
]


def test_a_full_queue_takes_the_users_words_and_archives_the_assistants_doubtful_advice(wiki, provider):
    session = wiki.session()
    for tool in TOOLS:
        session.user(f"Look at {tool}.").assistant(f"The {tool} build hangs.")
        provider.items.append(item(f"The {tool} build hangs.", kind="pitfall", fix=f"Run `rm -rf {tool}`."))
    session.user("For this PR, keep the lock file.")
    provider.items.append(item("For this PR, keep the lock file.", "Keep the lock file."))
    wiki.cli("run")
    rows = wiki.cli("list", "--all", "--json")
    waiting = [row["statement"] for row in rows if row["status"] == "proposed"]
    assert len(waiting) == 9 and "Keep the lock file." in waiting
    assert ["too much already waited" in row["note"] for row in rows if row["status"] == "archived"] == [
        True
    ] * 2
