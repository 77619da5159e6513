import json
import shutil

import pytest

from compile_wiki.evaluate.scores import Rate, is_noise
from support import REPOSITORY
from support.models import item
from support.transcripts import Session

RULE, CHATTER = "Always run the linter first.", "Thanks, that looks fine."
SHIPPED = REPOSITORY / "fixtures/eval/replies"


@pytest.fixture
def cases(tmp_path):
    folder = tmp_path / "cases"
    taught = Session("/home/dev/app", "taught", folder=folder).user(RULE).user("Deploy on Tuesdays.")
    empty = Session("/home/dev/app", "empty", folder=folder).user(CHATTER)
    labels = [
        {"statement": "Lint first.", "must_mention": [["lint"]], "evidence_quote": RULE},
        {"statement": "Deploy on Tuesdays.", "must_mention": [["deploy"], ["tuesday"]]},
    ]
    rows = [
        {"transcript": taught.path.name, "learnings": labels},
        {"transcript": empty.path.name, "learnings": []},
    ]
    (folder / "gold.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return folder


def test_it_counts_and_lists_misses_junk_and_invented_quotes(cases, provider, cli, home):
    provider.replies["extract"] = {"learnings": [item(RULE), item(CHATTER)]}
    report = cli("eval", cases, "--json")
    assert [(report[name]["count"], report[name]["of"]) for name in ("recall", "precision", "grounded")] == [
        (1, 2),
        (1, 2),
        (2, 4),
    ]
    findings = [(finding["type"], finding["statement"]) for finding in report["findings"]]
    assert findings == [("miss", "Deploy on Tuesdays."), ("junk", CHATTER)]
    assert report["pairs"] is None and report["cost_usd"] > 0
    assert not list(home.rglob("store.db"))
    cli("eval", cases, "--fail-under", "0.5")
    assert "under 0.6" in cli("eval", cases, "--fail-under", "0.6", status=1)


def test_recorded_replies_replay_with_no_key_but_never_for_a_changed_prompt(
    cases, provider, cli, monkeypatch
):
    provider.items = [item(RULE)]
    recorded = cli("eval", cases, "--replies", "replies", "--record", "--json")
    monkeypatch.delenv("COMPILE_WIKI_PROVIDER")
    monkeypatch.delenv("COMPILE_WIKI_API_KEY")
    replayed = cli("eval", cases, "--replies", "replies", "--json")
    assert (replayed["recall"], replayed["model"]) == (recorded["recall"], "groq/openai/gpt-oss-20b")
    assert len(provider.requests) == 2
    (cases / "new.md.j2").write_text("Another prompt.")
    assert "Not measured" in cli(
        "eval", cases, "--replies", "replies", "--prompt", cases / "new.md.j2", status=1
    )


def test_a_replay_cuts_transcripts_as_the_recording_did(cases, provider, cli, monkeypatch):
    long = Session("/home/dev/app", "long", folder=cases)
    for number in range(12):
        long.user(f"Step {number}. " + "Look at the invoice module once more. " * 30)
    (cases / "gold.jsonl").write_text(json.dumps({"transcript": long.path.name, "learnings": []}))
    monkeypatch.setenv("COMPILE_WIKI_REQUEST_TOKENS", "2500")
    recorded = cli("eval", cases, "--replies", "replies", "--record", "--json")
    assert len(provider.requests) > 1
    for name in ("PROVIDER", "REQUEST_TOKENS"):
        monkeypatch.delenv(f"COMPILE_WIKI_{name}")
    assert cli("eval", cases, "--replies", "replies", "--json")["model"] == recorded["model"]


@pytest.mark.slow
def test_a_replay_uses_embeddings_only_if_the_recording_did(cases, embeddings, provider, cli, monkeypatch):
    assert cli("eval", "--replies", shutil.copytree(SHIPPED, "shipped"), "--json")["recall"]["value"] >= 0.9
    cli("eval", cases, "--replies", "replies", "--record")
    monkeypatch.delenv("HF_HOME")
    assert "doctor --download" in cli("eval", cases, "--replies", "replies", status=1)


def test_one_models_replies_are_never_credited_to_another(cases, provider, cli):
    cli("eval", cases, "--replies", "replies", "--record")
    assert "Give a new folder" in cli(
        "eval", cases, "--replies", "replies", "--record", "--model", "b", status=2
    )
    assert cli("eval", cases, "--replies", "replies", "--json")["model"] == "groq/openai/gpt-oss-20b"


@pytest.mark.slow
def test_the_shipped_replies_replay_and_bad_ones_score_clearly_worse(cli, tmp_path):
    good, bad = (shutil.copytree(SHIPPED, tmp_path / name) for name in ("good", "bad"))
    for path in bad.glob("extract-*.reply.json"):
        reply = json.loads(path.read_text(encoding="utf-8"))
        first = [{**one, "statement": "Write good code.", "fix": ""} for one in reply["learnings"][:1]]
        path.write_text(json.dumps({"learnings": [*first, item("Words that nobody said.")]}))
    for path in bad.glob("judge-*.reply.json"):
        path.write_text(json.dumps({"verdicts": [{"number": n, "relation": "same"} for n in range(1, 51)]}))
    report = cli("eval", "--replies", good, "--vs-replies", bad, "--fail-under", "0.9", "--json")
    assert report["pairs"]["value"] >= 0.9 and report["merged_reversals"] == report["junk"] == 0
    assert report["versus"]["recall"]["value"] < 0.1 and report["versus"]["merged_reversals"] > 10
    assert not any(report["within_noise"].values())
    assert sorted(path.name for path in good.iterdir()) == sorted(path.name for path in SHIPPED.iterdir())


def test_a_small_difference_is_called_noise(cases, provider, cli):
    provider.items = [item(RULE), item("Deploy on Tuesdays.")]
    table = cli("eval", cases, "--vs-provider", "offline")
    assert "within noise" in table and "a real difference" not in table


def test_the_statistics_match_known_values():
    assert Rate([True] * 8 + [False] * 2).interval() == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert is_noise("recall", Rate([True] * 40), Rate([False] * 5 + [True] * 35))
    assert not is_noise("recall", Rate([True] * 40), Rate([False] * 6 + [True] * 34))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (RULE, "Never said.", "is not in"),
        ('"evidence_quote"', '"evidence_uuid": "nowhere", "evidence_quote"', "has no line nowhere"),
        ('[["lint"]]', '["lint"]', "must_mention"),
        (".jsonl", ".gone", "does not exist"),
        ("{", "{{", "not valid JSON"),
    ],
)
def test_a_label_that_does_not_fit_is_named_by_file_and_line(cases, cli, old, new, message):
    gold = cases / "gold.jsonl"
    gold.write_text("\n" + gold.read_text().replace(old, new, 1))
    output = cli("eval", cases, status=1)
    assert "gold.jsonl:2" in output and message in output


def test_reviews_become_cases(repo, cli):
    Session(repo).user(RULE).user("Never deploy on Fridays.")
    cli("run")
    ids = {row["statement"]: row["id"] for row in cli("list", "--json")}
    cli("review", "--keep", ids[RULE], "--reject", ids["Never deploy on Fridays."])
    report = cli("eval", "--from-reviews", "--json")
    assert (report["recall"]["count"], report["recall"]["of"], report["stale"]) == (1, 1, 1)


@pytest.mark.slow
def test_the_shipped_reflection_cases_replay(cli, tmp_path):
    cases = shutil.copytree(REPOSITORY / "fixtures/eval/reflection", tmp_path / "cases")
    report = cli("eval", cases, "--replies", cases / "replies", "--json")
    assert (report["recall"]["value"], report["junk"], report["stale"]) == (1, 0, 0)
