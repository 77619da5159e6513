"""`eval`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from compile_wiki.actions.projects import current_project
from compile_wiki.actions.query import reading
from compile_wiki.cli.options import JsonOption, ModelOption, ProjectOption, ProviderOption
from compile_wiki.cli.terminal import count, progress_bar, say, say_json, warn
from compile_wiki.core.errors import CompileWikiError, UsageError
from compile_wiki.core.files import asset
from compile_wiki.core.project import Project
from compile_wiki.evaluate import cases
from compile_wiki.evaluate.cases import GOLD
from compile_wiki.evaluate.scores import COUNTS, RATES, is_noise
from compile_wiki.evaluate.trial import Trial

PROMPT_HELP = "Try this prompt. It is extraction's, unless its name starts with `judge` or `reflect`."


def evaluate(
    cases_folder: Annotated[
        Path | None,
        typer.Argument(metavar="[DIR]", help="Holds gold.jsonl or pairs.jsonl. Default: our cases."),
    ] = None,
    fail_under: Annotated[
        float | None, typer.Option(min=0, max=1, metavar="X", help="Exit 1 if recall is below this fraction.")
    ] = None,
    from_reviews: Annotated[
        bool, typer.Option("--from-reviews", help="Make the cases from your reviews, in DIR if given.")
    ] = False,
    provider: ProviderOption = None,
    model: ModelOption = None,
    prompt: Annotated[list[Path] | None, typer.Option(metavar="FILE", help=PROMPT_HELP)] = None,
    replies: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the requests here and score the replies found.")
    ] = None,
    record: Annotated[bool, typer.Option("--record", help="Have the provider fill in --replies.")] = False,
    vs_provider: Annotated[str | None, typer.Option(metavar="P", help="Compare with this provider.")] = None,
    vs_model: Annotated[str | None, typer.Option(metavar="M", help="Compare with this model.")] = None,
    vs_prompt: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Compare with this prompt.")
    ] = None,
    vs_replies: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Compare with these replies.")
    ] = None,
    folder: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    project = current_project(folder, provider=provider, model=model)
    if record and (not replies or project.settings.provider == "offline"):
        raise UsageError("--record needs --replies DIR and a provider other than offline.")
    if from_reviews:
        cases_folder = _cases_from_reviews(project, cases_folder)
    labelled = cases.load(cases_folder or asset("fixtures/eval"))
    trials = [Trial(project, prompt or [], replies, record)]
    if vs_provider or vs_model or vs_prompt or vs_replies:
        if not vs_provider and not vs_model:  # The same model answers, so it keeps its folder of replies.
            vs_model, vs_replies = model, vs_replies or replies
        other = current_project(folder, provider=vs_provider or provider, model=vs_model)
        trials.append(Trial(other, vs_prompt or prompt or [], vs_replies, record))
    with progress_bar() as progress:
        scores = [trial.run(labelled, progress) for trial in trials]

    reports = [one.to_json() for one in scores]
    noise = {name: is_noise(name, scores[0].rates[name], scores[-1].rates[name]) for name in RATES}
    if as_json and len(reports) > 1:
        say_json(reports[0] | {"versus": reports[1], "within_noise": noise})
    elif as_json:
        say_json(reports[0])
    else:
        _print_findings(reports)
        _print_table(reports, noise)
    name = "recall" if labelled.transcripts else "pairs"
    if fail_under is not None and (value := scores[0].rates[name].value or 0) < fail_under:
        raise CompileWikiError(f"{RATES[name]} is {value:.3f}, which is under {fail_under}.")


def _cases_from_reviews(project: Project, folder: Path | None) -> Path:
    if folder and (folder / GOLD).exists():
        raise UsageError(f"{folder / GOLD} exists. Score it without --from-reviews, or give a new folder.")
    folder = folder or project.folder / "cases"
    with reading(project) as store:
        expired = cases.write_cases(store, folder)
    left_out = f" {count(expired, 'review')} had no transcript any more." if expired else ""
    warn(f"The cases are in {folder / GOLD}. What you have not reviewed counts as extra.{left_out}")
    return folder


def _print_findings(reports: list[dict[str, Any]]) -> None:
    for letter, report in zip("AB", reports, strict=False):
        for finding in sorted(report["findings"], key=lambda finding: finding["type"]):
            label = f"{letter} {finding['type']}" if len(reports) > 1 else finding["type"]
            say(f"{label:<8} {finding['statement']}")
            say(f'{"":<8} "{finding["quote"]}" ({finding["case"]})', dim=True)
    say()


def _print_table(reports: list[dict[str, Any]], noise: dict[str, bool]) -> None:
    for letter, report in zip("AB", reports, strict=False):
        version = f", prompt {report['prompt_version']}" if report["prompt_version"] else ""
        prefix = f"{letter}: " if len(reports) > 1 else ""
        say(prefix + report["model"] + version, bold=True)
    rows = [["", "A", "B"]] if len(reports) > 1 else []
    for name, label in RATES.items():
        rows.append([label, *(_rate(report[name]) for report in reports)])
        if len(reports) > 1:
            rows[-1].append("within noise" if noise[name] else "a real difference")
    for name, label in {**COUNTS, "median_words": "Median words in a statement"}.items():
        rows.append([label, *("not measured" if r[name] is None else f"{r[name]:g}" for r in reports)])
    rows.append(["Tokens in / out", *map(_tokens, reports)])
    rows.append(
        ["Cost", *("not measured" if r["cost_usd"] is None else f"${r['cost_usd']:.4f}" for r in reports)]
    )
    for row in rows:
        say("".join(f"{cell:<34}" for cell in row).rstrip())
    say("Brackets hold 95% confidence intervals.", dim=True)


def _rate(rate: dict[str, Any] | None) -> str:
    if not rate:
        return "not measured"
    low, high = rate["interval"]
    return f"{rate['count']} of {rate['of']}, {rate['value']:.0%} [{low:.0%}, {high:.0%}]"


def _tokens(report: dict[str, Any]) -> str:
    note = " (estimated)" if report["tokens_are_estimated"] else ""
    note += f" ({report['cached_calls']} cached)" if report["cached_calls"] else ""
    return f"{report['input_tokens']:,} / {report['output_tokens']:,}{note}"
