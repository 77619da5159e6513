"""Turn the fixes that were seen to work into finds, since only a learning's fix is ever told to an agent."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from compile_wiki.core.learning import LINT_RULE, make_id
from compile_wiki.core.text.lines import GAP, clip
from compile_wiki.extract.offline.finds import Find
from compile_wiki.extract.offline.statements import finished
from compile_wiki.extract.topics import TOOLING, topic_of_command
from compile_wiki.hook.harmless.prose import doubt_about_advice
from compile_wiki.sources.commands import actions
from compile_wiki.sources.digest import ERROR_BREAK, Failure, Line

_MAX_CHANGES = 2  # A long search proves little.
_MAX_ROUTINE = 1  # For one session's lines.
# Errors that come from how the machine or the project is set up, and so will come again.
_SETUP_ERROR = re.compile(
    r"command not found|not recognized as|no module named|environment variable|is not set|not installed"
    r"|KeyError: '[A-Z_]+'|connection refused|ECONNREFUSED|configured to use|externally.managed"
    r"|requires? (?:python|node|go|java)|unsupported engine|no such table|relation \S+ does not exist",
    re.IGNORECASE,
)
# A wrong option, or a server's bad minute, teaches nothing.
_PASSING_ERROR = re.compile(
    r"(?:unknown|unrecognized|invalid|illegal) (?:option|argument|flag)|usage:|\bcd: "
    r"|service unavailable|bad gateway|gateway time-?out|too many requests",
    re.IGNORECASE,
)
# Deleting what a linter complains of says no more than the linter did.
_ONLY_REMOVES = re.compile(r"Edit \S+ \(remove `[^`]*`\)\.")


def from_fixes(lines: Sequence[Line], failures: Sequence[Failure]) -> Iterator[Find]:
    verified = {line.id: line for line in lines if line.verified}
    routine = Counter[str]()
    lint_reports = {failure.part_of for failure in failures}  # Each rule in one is a failure of its own.
    for failure in failures:
        if failure.part_of and _ONLY_REMOVES.fullmatch(failure.fix):
            continue
        if failure.part_of in verified and not failure.doubt:
            yield _example(failure, replace(verified[failure.part_of], id=failure.id))
        if failure.routine and failure.id in lint_reports:
            continue
        if failure.id not in verified or not _is_worth_keeping(failure):
            continue
        if failure.routine:
            routine[failure.session] += 1
            if routine[failure.session] > _MAX_ROUTINE:
                continue
        yield _find(failure, verified[failure.id])


def _is_worth_keeping(failure: Failure) -> bool:
    steps = actions(failure.command)
    if failure.fix.count(", then ") >= _MAX_CHANGES or not steps or _PASSING_ERROR.search(failure.error):
        return False
    if _SETUP_ERROR.search(failure.error) and not failure.routine:
        return True
    if GAP in failure.fix or any(step.is_throwaway for step in steps):
        return False
    if not failure.routine:
        return True
    # Ordinary work is worth no review, and an edit far from the error is seldom its fix.
    blamed = {file for file in failure.files if not re.search("test|spec", file)}
    is_elsewhere = blamed and failure.fixed_files and blamed.isdisjoint(failure.fixed_files)
    return bool(failure.signature) and not failure.doubt and not is_elsewhere


def _example(failure: Failure, line: Line) -> Find:
    """How a lint rule was satisfied in one place. A rule has one such learning, which later ones confirm."""
    message = failure.error.partition(" ")[2]
    statement = finished(f"{LINT_RULE}{failure.signature.removeprefix('rule ')}` reports: {message}")
    id = make_id(failure.signature)
    return Find(line, failure.error, "pitfall", statement, fix=failure.fix, topic=TOOLING, minor=True, id=id)


def _find(failure: Failure, line: Line) -> Find:
    command = clip(" && ".join(step.text for step in actions(failure.command)), 80)
    errors = failure.error.split(ERROR_BREAK)
    error = next(filter(_SETUP_ERROR.search, errors), errors[0])
    symptom = re.sub(r"^(?:E|(?i:error):?) ", "", error)
    statement = finished(f"`{command}` fails with: {clip(symptom, 160)}")
    files = tuple(dict.fromkeys([*failure.files, *failure.fixed_files]))
    # Any package can print to a command's output, and the statement would pass its orders on.
    orders = doubt_about_advice(symptom.replace("`", " "), failure.command, error)
    return Find(
        line,
        error,
        "pitfall",
        statement,
        fix=failure.fix,
        files=files,
        topic=topic_of_command(command),
        doubt=failure.doubt or orders,
        minor=failure.routine,
    )
