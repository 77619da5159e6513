"""Kill a compile, and fill its disk, at seeded steps. The next run must end as an undisturbed one does.

    python benchmarks/crashes.py [--kills 200] [--fills 100] [--small-disk DIR]

With --small-disk, such as a tmpfs of 32 MB, that file system is really filled. Without it, a limit on
file size makes every write fail.
"""

import argparse
import os
import random
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.crashes import PRELOADED, Trials
from support.models import ScriptedProvider


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--fills", type=int, default=100)
    parser.add_argument("--small-disk", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    os.environ["PYTHONPATH"] = sys.path[0]
    PRELOADED.append("chromadb")
    failed = 0
    with (
        tempfile.TemporaryDirectory(dir=args.small_disk) as disk,
        tempfile.TemporaryDirectory() as scratch,
        ScriptedProvider() as provider,
    ):
        trials = Trials(Path(disk).resolve() / "trial", Path(scratch, "saved"), provider)
        print(f"An undisturbed compile takes {trials.steps} steps and {trials.calls} calls.")
        for fault, count in {"kill": args.kills, "fill" if args.small_disk else "limit": args.fills}.items():
            steps = random.Random(args.seed).sample(range(trials.steps), min(count, trials.steps))
            problems = [found for step in steps if (found := trials.disturb(fault, step))]
            print(*(found[0] for found in problems), sep="\n")
            print(f"{fault}: {len(steps) - len(problems)} of {len(steps)} recovered", flush=True)
            failed += len(problems)
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
