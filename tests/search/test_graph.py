from support.models import item
from support.transcripts import Session


def test_errors_fixes_and_files_are_linked_and_ranked(repo, cli):
    session = Session(repo).user("Go.")
    for number, file in enumerate(["shop/cart.py", "shop/tax.py", "shop/cart.py"]):
        session.fail(
            "python main.py", f'  File "{repo / file}", line 3, in f\nNameError: name "v{number}_x" unknown'
        )
        session.edit(file).bash("python main.py")
    cli("run")
    cli("remember", "Totals in shop/cart.py are whole cents.")
    ranked = [{"file": "shop/cart.py", "errors": 2}, {"file": "shop/tax.py", "errors": 1}]
    assert cli("graph", "--json")["error_prone"] == ranked
    around = cli("graph", "shop/cart.py", "--json")
    types = sorted(edge["type"] for edge in around["edges"])
    assert set(types) == {"applied_to", "concerns", "occurred_in", "resolved"}
    assert types.count("occurred_in") == 2
    assert "whole cents" in cli("graph", "cart.py") and "whole cents" not in cli("graph", "tax.py")


def test_a_decisions_past_is_shown_latest_first(repo, cli):
    statements = ["Use npm.", "Use pnpm instead of npm.", "Use bun instead of pnpm."]
    first, *_ = [cli("remember", statement, "--json")["id"] for statement in statements]
    shown = cli("graph", first)
    assert sorted(statements, key=shown.index) == statements[::-1]
    assert shown.count("supersedes") == 2


def test_extracted_relations_become_edges_and_labels_stay_text_in_mermaid(repo, cli, provider):
    text = 'Checkout needs the queue"] --> x; click x call alert() <b>%%'
    provider.items = [item(text, relations=[{"type": "depends_on", "target": "Job queue"}])]
    Session(repo).user(text)
    cli("run")
    chart = cli("graph", "job queue", "--mermaid").splitlines()
    assert chart[2:] == ['  n1["component#58; Job queue"]', "  n0 -->|depends_on| n1"]
    assert chart[1].count('"') == 2 and not set("<>%()") & set(chart[1])
