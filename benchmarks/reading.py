"""Time reading, redacting and digesting against a bare json.loads of the same lines.

python benchmarks/reading.py DATA [--megabytes 1000]

Builds that much of ordinary transcripts, and one transcript of half the size, from the public sessions.
"""

import argparse
import json
import multiprocessing
import re
import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from compile_wiki.agents.claude_code.read import read_transcript
from compile_wiki.core.text.redact import Redactor


def copies(data: Path, size: int) -> Iterator[bytes]:
    """The sessions over and over, with new uuids so that no line is dropped as a repeat."""
    paths = sorted((data / "sessions" / "claude-code").rglob("*.jsonl"))
    if not paths:
        sys.exit(f"There are no transcripts in {data / 'sessions' / 'claude-code'}.")
    for number in count():
        for path in paths:
            content = re.sub(rb'"uuid": ?"\w{8}', b'"uuid":"%08x' % number, path.read_bytes())
            yield content.rstrip() + b"\n"
            size -= len(content)
            if size <= 0:
                return


def measure(paths: list[Path]) -> tuple[float, float, float]:
    """CPU seconds for json.loads and for us, taken in turns, and the process's peak memory in MB."""
    redact, bare, ours = Redactor(), 0.0, 0.0
    for path in paths:
        start = time.process_time()
        with path.open("rb") as file:
            for line in file:
                try:  # noqa: SIM105 (a context manager would slow the baseline down)
                    json.loads(line)
                except ValueError:
                    pass
        middle = time.process_time()
        read_transcript(path, {}, redact, Path("/project"))
        bare, ours = bare + middle - start, ours + time.process_time() - middle
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return bare, ours, peak / (1e6 if sys.platform == "darwin" else 1e3)


def report(name: str, folder: Path) -> None:
    paths = sorted(folder.iterdir())
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        bare, ours, peak = pool.apply(measure, (paths,))
    size = sum(path.stat().st_size for path in paths) / 1e6
    print(f"{name}, {size:.0f} MB: {ours:.1f} s, {ours / bare:.2f}x json.loads, {peak:.0f} MB of memory")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--megabytes", type=int, default=1000)
    arguments = parser.parse_args()
    size = arguments.megabytes * 10**6
    with tempfile.TemporaryDirectory() as folder:
        for number, content in enumerate(copies(arguments.data, size)):
            Path(folder, f"{number}.jsonl").write_bytes(content)
        report("Many transcripts", Path(folder))
    with tempfile.TemporaryDirectory() as folder:
        with Path(folder, "one.jsonl").open("wb") as file:
            file.writelines(copies(arguments.data, size // 2))
        report("One transcript", Path(folder))


if __name__ == "__main__":
    main()
