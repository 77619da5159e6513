import pytest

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


def files_with_errors(cli, repo, contents, *failures):
    for path, text in contents.items():
        (repo / path).parent.mkdir(parents=True, exist_ok=True)
        (repo / path).write_text(text)
    session = Session(repo).user("Go.")
    for command, output in failures:
        session.fail(command, output)
    cli("run")
    return {row["file"]: row["errors"] for row in cli("graph", "--json")["error_prone"]}


def go_test(file, test, command="go test ./..."):
    return command, f"--- FAIL: {test} (0.01s)\n    {file}:12: {test} got 1, want 2\nFAIL"


@pytest.mark.slow
def test_a_bare_name_and_its_whole_path_are_one_file(repo, cli):
    compile_error = "go vet ./...", "shop/cart/cart_test.go:3:2: undefined: total"
    deleted = "go vet ./old", "old/gone_test.go:3:2: undefined: price"
    doubled = "go vet .", "shop/cart/cart/cart_test.go:9:2: undefined: tax"
    failures = [compile_error, doubled, deleted]
    failures += [go_test("cart_test.go", "TestSum"), go_test("gone_test.go", "TestOld")]
    counts = files_with_errors(cli, repo, {"shop/cart/cart_test.go": ""}, *failures)
    assert counts == {"shop/cart/cart_test.go": 3, "old/gone_test.go": 2}
    cli("remember", "Run cart_test.go without Node.js.")
    assert "Run cart_test.go" in cli("graph", "shop/cart/cart_test.go")
    assert {node["label"] for node in cli("graph", "--json")["nodes"] if node["type"] == "file"} == {*counts}


@pytest.mark.slow
def test_a_name_that_two_files_share_goes_by_the_test_or_the_folder_and_else_to_neither(repo, cli):
    contents = {"cart/sum_test.go": "func TestCart(t *T)", "tax/sum_test.go": "func TestTax(t *T)"}
    failures = [
        go_test("sum_test.go", "TestTax"),
        go_test("sum_test.go", "TestRenamed", "go test ./cart/..."),
        go_test("sum_test.go", "TestUnknown"),
    ]
    assert files_with_errors(cli, repo, contents, *failures) == dict.fromkeys(contents, 1)


@pytest.mark.slow
def test_a_file_that_only_printed_a_log_line_has_no_error(repo, cli):
    contents = dict.fromkeys(["e2e/hooks.go", "e2e/stop_test.go", "app/log.py", "app/tax.py"], "")
    helper = (
        "--- FAIL: TestStop (1s)\n    hooks.go:196: Hook output: failed\n    stop_test.go:9: want 2\nFAIL"
    )
    logger = '10:02:11 app/log.py:4: error: retrying\n  File "app/tax.py", line 3, in f\nKeyError: 7'
    failures = [
        ("go test ./...", helper),
        ("python main.py", logger),
        ("go build ./...", "e2e/hooks.go:3:2: undefined: total"),
    ]
    counts = files_with_errors(cli, repo, contents, *failures)
    assert counts == {"e2e/hooks.go": 1, "e2e/stop_test.go": 1, "app/tax.py": 1}
