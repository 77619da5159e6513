"""The whole compile on public transcripts."""

import json

import pytest


def jsonl(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


@pytest.mark.parametrize("name", ["offline", "anthropic", "groq"])
def test_every_project_compiles(data, provider, cli, tmp_path, name):
    provider.items = [item for reply in jsonl(data / "replies.jsonl") for item in reply["learnings"]]
    learned = {}
    for transcripts in (data / "sessions/claude-code").iterdir():
        project = tmp_path / transcripts.name
        project.mkdir()
        cli("run", transcripts, "--project", project, "--provider", name, "--yes")
        status = cli("status", "--project", project, "--json")
        assert (status["queued"], status["problems"]) == (0, [])
        learned[transcripts.name] = status["learnings"]
    assert learned["chkit"] >= (1 if name == "offline" else 10)
    if name == "groq":
        assert all(r.size / 3.5 + r.reply_limit <= 8000 for r in provider.requests)
    if name == "anthropic":
        size = sum(path.stat().st_size for path in (data / "sessions/claude-code").rglob("*.jsonl"))
        sent = " ".join(request.text for request in provider.requests)
        gold = [one for row in jsonl(data / "sessions/gold.jsonl") for one in row["learnings"]]
        assert sum(request.size for request in provider.requests) <= 0.04 * size
        assert sum(" ".join(one["evidence_quote"].split()) in sent for one in gold) >= 40
