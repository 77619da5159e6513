"""Measure redaction: what it takes from real sessions, its speed, and its growth on hostile text.

python benchmarks/redaction.py DATA [--show]

DATA is the public data, or any folder of transcripts.
"""

import argparse
import difflib
import json
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from compile_wiki.core.text.redact import REDACTED, Redactor

# Each is a start and a unit to repeat: an opening that never closes, or a near match over and over.
HOSTILE = [
    *(("", unit) for unit in ("a", " ", "é", "-", "eyJ", "-eyJaaaaaaaa", "sk-", "-glpat-", "ya29.", "AKIA")),
    *(("", unit) for unit in ("key", "key=", "key=a.", "token:", 'token="', "token=$a", "password is ")),
    *(("", unit) for unit in ("://a:", "://a:@", "bearer ", "curl ", "mysql", " login -", "authorization:")),
    *(("", unit) for unit in ("<private>", "</private>", "<private ", REDACTED, f"secret={REDACTED}a")),
    *(("password=", unit) for unit in ("a", "a.", "(", "&a", " ", "\\", "x")),
    *(('password="', unit) for unit in ("a", "\\", '\\"')),
    *(("-----BEGIN PRIVATE" + " KEY-----", unit) for unit in ("A", "\n", "\\", "1", "-", "version:")),
    *(
        ("", unit)
        for unit in (" -p", " -p ", "curl -u ", "echo ", "pass", "password:\n", "<password>", "@tcp(")
    ),
    *(
        ("", unit)
        for unit in ("name: password\n", "password='", "password=<<A ", "password: ", "password=${")
    ),
    *(
        ("", unit)
        for unit in ("cookie: a=b;", "kind: secret\ndata:\n", "password=a(", "'password',", "auth(")
    ),
    *(("", unit) for unit in ("password=['a',", "htpasswd -b ", "password: a b\n", "authorization: a=")),
    *(("password: ", unit) for unit in ("a ", "a(", "$a", "${", "a_", "A", "<", "x_", "a.", "$(a ")),
    *(("password='", unit) for unit in ("$a", "${a}", "$(", "A ", "{a", "a\n", "x", "_here")),
    *(("kind: secret\ndata:\n", unit) for unit in (" ", " a", " a: b\n", "\n")),
    *(("authorization: ", unit) for unit in ("a=b", "a=b,", "a ", 'a="')),
    ("", "BEGIN PRIVATE" + " KEY----"),
    ("", "BEGIN PRIVATE" + " KEY----- a "),
]


def strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)


def session_texts(data: Path) -> tuple[list[str], list[str]]:
    """What the user and the assistant wrote, and what went into and came out of tools."""
    said, tools = [], []
    sessions = data / "sessions" / "claude-code"
    for path in sorted((sessions if sessions.exists() else data).rglob("*.jsonl")):
        for line in path.read_bytes().splitlines():
            try:
                content = json.loads(line)["message"]["content"]
            except (ValueError, KeyError, TypeError):
                continue
            for block in [{"text": content}] if isinstance(content, str) else content:
                said += strings(block.get("text"))
                tools += strings([block.get("input"), block.get("content")])
    return said, tools


def seconds(work: Callable[[str], object], texts: list[str]) -> float:
    """The least CPU time of three runs."""
    times = []
    for _ in range(3):
        start = time.process_time()
        for text in texts:
            work(text)
        times.append(time.process_time() - start)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--show", action="store_true", help="print each line that was changed")
    args = parser.parse_args()
    redact = Redactor()

    for name, texts in zip(("user and assistant", "tools"), session_texts(args.data), strict=True):
        megabytes = sum(map(len, texts)) / 1e6
        changed = [(text, cleaned) for text in texts if (cleaned := redact(text)) != text]
        speed = megabytes / seconds(redact, texts)
        print(f"{name}: {len(changed)} of {len(texts)} texts changed; {megabytes:.1f} MB at {speed:.0f} MB/s")
        for text, cleaned in changed if args.show else ():
            lines = difflib.unified_diff(text.splitlines(), cleaned.splitlines(), n=0)
            print(*(f"    {line[:200]}" for line in list(lines)[2:] if line[0] != "@"), sep="\n")
    print(f"a short string: {seconds(redact, ['Run the tests again, please.'] * 20_000) * 50:.1f} µs")

    results = []
    for start, unit in HOSTILE:
        small, large = (seconds(redact, [start + unit * (size // len(unit))]) for size in (10_000, 80_000))
        results.append((large / small, 0.08 / large, start + unit))
    growth, _, text = max(results)
    print(f"{len(results)} hostile texts, 8 times as long: at most {growth:.1f} times the time ({text!r})")
    _, speed, text = min(results, key=lambda result: result[1])
    print(f"the slowest of them: {speed:.2f} MB/s ({text!r})")


if __name__ == "__main__":
    main()
