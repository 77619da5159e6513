"""Replay one project's history through the hooks and compiles, and score what was learned and delivered.

    history.py DATA --out DIR               offline, with a compile after each day
    history.py DATA --out DIR --relay URL   with the Messages API at URL, and a compile after each week
    history.py DATA --out DIR --score       score the replay in DIR again, with a reader's verdicts

DATA holds sessions.tar.xz, sessions.tsv, repo.bundle and the labels: repeats.jsonl, singles.jsonl and
errors.jsonl. DIR gets the raw replay, and in questions/ what a reader has yet to judge. The replay uses only
commands and hooks, so the Python of an earlier release measures that release.
"""

import argparse
import json
import tempfile
from collections import Counter
from pathlib import Path
from statistics import median

from history_reader import Reader
from history_replay import replay
from history_score import Scores

from compile_wiki.index import embeddings

EMBEDDING_MODEL = "Xenova/all-MiniLM-L6-v2"
PERIODS = {"Weeks 1-3": range(1, 4), "Weeks 4-6": range(4, 7), "Together": range(1, 7)}
NOTES = """
A case with no verdict yet is either scored by keywords alone, or is unread and makes its figure a range.
Quoted tokens are the estimate of `run --dry-run`, a third of the bytes. Used tokens are what the provider
reported. The two are counted differently, so compare used with used, and quoted with quoted.
"""


def share(cases):
    outcomes = [case.is_hit for case in cases]
    hits, unread = outcomes.count(True), outcomes.count(None)
    if unread:
        return f"{hits}..{hits + unread}/{len(outcomes)}"
    return f"{hits}/{len(outcomes)} {hits / len(outcomes):4.0%}" if outcomes else "-"


def print_row(name, cells, note=""):
    print(f"{name:<43}{''.join(f'{cell:>15}' for cell in cells)}  {note}".rstrip())


def report(scores):
    figures = [(name, list(cases), listed) for name, cases, listed in scores.figures()]
    for name, cases, listed in figures:
        shown = [case for case in cases if listed is not None and case.is_hit is listed]
        if shown:
            print(name if listed else f"Missed. {name}")
            for case in sorted(shown, key=lambda case: case.at):
                print(f"  {case.at[:10]} {case.name}")
            print()
    print_row("", PERIODS)
    for name, cases, _ in figures:
        cells = [
            share(case for case in cases if scores.week_of(case.at) in weeks) for weeks in PERIODS.values()
        ]
        open_cases = Counter(
            "unread" if case.is_hit is None else "by keywords" for case in cases if not case.is_read
        )
        print_row(name, cells, ", ".join(f"{number} {how}" for how, number in open_cases.items()))
    for name, by_week in scores.counts():
        print_row(name, [f"{sum(by_week[week] for week in weeks):,}" for weeks in PERIODS.values()])
    print(NOTES)


def report_diffs(sessions):
    for name, title in (("first", "one more session"), ("again", "the same session again")):
        counts = sorted(len(one[name]["lines"]) for one in sessions if not one[name]["error"])
        print(f"Lines changed by {title}: {counts}, median {median(counts) if counts else '-'}")
        print(*(one[name]["error"] for one in sessions if one[name]["error"]), sep="\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--out", type=Path, metavar="DIR", help="Default: a new temporary folder.")
    parser.add_argument("--relay", metavar="URL")
    parser.add_argument("--weeks", type=int, metavar="N", help="Stop after that many weeks.")
    parser.add_argument(
        "--singly",
        type=int,
        default=0,
        metavar="N",
        help="Count the lines that each of N last sessions changes.",
    )
    parser.add_argument("--score", action="store_true", help="Do not replay.")
    parser.add_argument("--verdicts", type=Path, nargs="+", default=[], metavar="FILE", help="The reader's.")
    args = parser.parse_args()
    if args.score and not (args.out and (args.out / "replay.json").exists()):
        parser.error("--score needs --out with the folder of a finished replay.")
    if args.weeks is not None and args.weeks < 1:
        parser.error("--weeks must be at least 1.")
    model = embeddings.model_folder(EMBEDDING_MODEL)
    if not model:
        parser.error(f"{EMBEDDING_MODEL} is missing. Set HF_HOME, or run `compile-wiki doctor --download`.")
    data, out = args.data.resolve(), (args.out or Path(tempfile.mkdtemp())).resolve()
    reader = Reader(args.verdicts)
    if not args.score:
        replay(data, out, model, args.relay, args.weeks, args.singly)
    report(Scores(data, out, reader, embeddings.load(model)))
    if args.singly:
        report_diffs(json.loads((out / "diffs.json").read_text(encoding="utf-8")))
    reader.write_questions(out / "questions")


if __name__ == "__main__":
    main()
