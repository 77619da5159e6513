"""Which edits of a file are harmless."""

import re

TURNS_OFF = re.compile(
    r"(?i)no_?(?:qa|lint|sec|sonar|check|cover|verify)|no cover|ts-expect-error|suppress|\bas any\b|: any\b"
    r"|(?<![a-z])(?:skip|xfail|xit\b|xdescribe|xtest|pending\b|ignore|disable|insecure|unsafe|bypass|exempt)"
    r"|\.(?:only|todo)\b|allow\(|permit_?all|allow_?(?:any|all)|cert_none|unverified|\|\| *true|set \+e"
    r"|(?:verif|valid|check|strict|secur|auth|ssl|tls|csrf|enforc)\w*\W{1,6}(?:false|0|none|off|no)\b"
    r"|except[^:]*:\s*pass|catch[^{]*\{\s*\}|\bif\W+false\b|\brm -|rmtree|drop[ _]?(?:table|database|all|col)"
    r"|truncate|delete from|delete_?(?:all|many)|--force|\b0?o?777\b|\+build|go:build"
)
CODE_THAT_CHECKS = re.compile(
    r"(?i)assert|expect|\bshould|\braise\b|\bthrow\b|\bpanic|\bt\.(?:error|fatal)|\b(?:def|func|fn) test"
    r"|@test|\bcheck\w*\(|\b(?:it|test)\(|verif|validat|authori[sz]|authenticat"
    r"|permission|csrf|_required|set -e"
)
_SOURCE = re.compile(
    r"\.(?:py|[cm]?[jt]sx?|go|rs|rb|java|kt|scala|cs|swift|dart|php|exs?|hs|[ch](?:pp)?|cc|sh|vue|svelte|s?css"
    r"|html|lua|zig|ml|clj|proto|md|rst)$"
)
_SETS_CHECKS = re.compile(
    r"(?i)lint|golangci|rubocop|flake8|mypy|pre-commit|husky|hooks/|workflows/|-ci\.|cov|ignore$|baseline|snap"
)
ABOUT_A_CHECK = re.compile(
    r"(?i)strict|verif|ssl|tls|secur|auth|admin|role|polic|privileg|public|cov|thresh|fail|max|min|limit|lint"
    r"|warn|error|check|exclu|omit|allow|trust|force|destroy|protect|toleran|rules|test|\b(?:true|false|off)\b"
)


def doubt_about_edit(file: str, old: str, new: str) -> str:
    """Code may change freely while its checks stay. A setting may only if it has nothing to do with one."""
    before, after = ({line.strip() for line in text.splitlines()} - {""} for text in (old, new))
    removed, added = "\n".join(before - after), "\n".join(after - before)
    still_runs = "\n".join(line for line in after - before if not line.startswith(("#", "//", "/*", "--")))
    name = file.replace("\\", "/").rpartition("/")[2]
    if _SOURCE.search(name) and not re.search(r"conf|settings|^\.", name):
        is_test = is_test_file(name)
        checks = len(CODE_THAT_CHECKS.findall(removed))
        drops_check = checks > 0 and (is_test or checks > len(CODE_THAT_CHECKS.findall(still_runs)))
        cuts_test_short = is_test and (not old or re.search(r"(?m)^return\W*$", added))
        is_limit = re.search(r"(?i)thresh|toleran|\b(?:max|min)_", removed)
        comments_out = any(line.lstrip("#/ ") in before - after for line in after - before)
        weakens = bool(comments_out or drops_check or cuts_test_short or is_limit)
    else:
        is_about_checks = _SETS_CHECKS.search("/".join(file.split("/")[-2:])) or ABOUT_A_CHECK.search(
            f"{old} {new}"
        )
        changes_number = re.search(r"(?m)^(?!.*(?:port|version)).*(?<![\w.^~])\d+(?![\w.])", removed)
        is_shorter = len(after) < len(before) or not still_runs
        weakens = bool(is_about_checks or changes_number) or is_shorter or not old
    turned_off = _turned_off(added)
    if weakens or (turned_off and turned_off - _turned_off(removed)):
        return f"the edit of `{name}` may turn off a check or delete data"
    return ""


def is_test_file(path: str) -> bool:
    return bool(re.search(r"(?:\b|_)(?:tests?|spec|testdata)(?:\b|_)|(?:Tests?|Spec)\.", path))


def _turned_off(code: str) -> set[str]:
    """Each line from where it turns something off, so that a longer list of exceptions counts as new."""
    return {line[found.start() :] for line in code.splitlines() if (found := TURNS_OFF.search(line))}
