"""Score the guards' matcher on labelled shell commands.

python benchmarks/guards.py CASES

Each line of CASES is {"guard": {...}, "command": "...", "breach": true or false}. Every command is taken
to start in /repo, the project's root. None is run.
"""

import argparse
import json
from pathlib import Path

from compile_wiki.hook.guards.match import ToolCall, breach

ROOT = "/repo"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    lines = parser.parse_args().cases.read_text(encoding="utf-8").splitlines()
    fired: dict[bool, list[bool]] = {True: [], False: []}
    for case in map(json.loads, filter(str.strip, lines)):
        matched = breach(case["guard"], ToolCall(case["command"], ROOT), ROOT)
        fired[case["breach"]].append(bool(matched))
        if bool(matched) != case["breach"]:
            verdict = f"blocked wrongly, for {matched!r}" if matched else "missed"
            print(f"{verdict}: {case['command']!r}\n    {json.dumps(case['guard'])}")
    print(f"breaches caught: {sum(fired[True])} of {len(fired[True])}")
    print(f"look-alikes blocked wrongly: {sum(fired[False])} of {len(fired[False])}")


if __name__ == "__main__":
    main()
