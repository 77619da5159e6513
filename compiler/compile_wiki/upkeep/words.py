"""What a learning's words commit to: the symbols and values that they name, and what they rule out."""

import re

from compile_wiki.core.learning import Learning, paths_in
from compile_wiki.core.text.markdown import masked, pieces
from compile_wiki.hook.shared.keywords import content_words, stem

_CLAUSE_END = re.compile(
    r"[.;:!?](?:\s|$)|\s[-–—]+\s|,\s(?:and|so|then)\s|\s(?:but|because|unless)\s"
    r"|,\s(?=(?:use|call|run|go|prefer|import|always|put)\s)",
    re.IGNORECASE,
)
_NEGATION = re.compile(
    r"(?<![\w/-])(?:never|not|no|nor|neither|avoid|stop|cannot|dont|without|instead of|rather than"
    r"|\w+n['’]t)(?![\w/-])",
    re.IGNORECASE,
)
_SLIP = re.compile(r"\b(?:instead of|rather than) (?!using\b)[a-z]+ing\b[^.;:`]*(?=[.;:]|$)")
_PREFERRED_OVER = re.compile(r"\bprefer\w*\s.*?\sover\s", re.IGNORECASE)
_SAYS_GONE = re.compile(
    r"\b(?:removed|deleted|dropped|deprecated|obsolete|gone|replace[sd]|renamed|banned|forbidden|no longer"
    r"|(?:not|never|n['’]t) be)\b",
    re.IGNORECASE,
)
_IDENTIFIER = re.compile(r"(?<![\w-])[A-Za-z_]\w{2,}(?![\w-])(\()?", re.ASCII)
_URL = re.compile(r"""\w+://[^\s<>"'`)]*[^\s<>"'`).,;:!?]""")
_NUMBER = re.compile(r"(?:[<>]=? ?|(?<![\w-])-)?\d+(?:[.,:]\d+)*(?:%|[A-Za-z]+)?")
_UNIT = re.compile(r"(?i)\d (ms|[kmgt]i?b|(?:milli)?second|minute|hour|day|week|month|year|byte)s?\b")
_SPELLED = re.compile(r"(?i)\b(?:zero|two|three|four|five|six|seven|eight|nine|ten|twice)\b")
_NAME = re.compile(r"(?<![\w-])--?[A-Za-z][\w-]*|\b\w*(?:_|[a-z][A-Z]|[A-Z]{2})\w*")
_SETTING = re.compile(r"(?:[\w.]+\.|-{1,2}|\$)?([A-Za-z_][\w-]+)(?:\"?\s*(?::?=|:\s).*)?", re.ASCII)
_CODE_NAME = re.compile(r"(?<![\w/-])(?=\w*(?:_|[a-z][A-Z])|[A-Z]{3,}\b)[A-Za-z_]\w+(?![\w(/-])", re.ASCII)
_VALUE = re.compile(r"""(?<![\w.#-])-?\d[\w.]*(?:,\d{3})*|\b(?i:true|false)\b|"[^"]+"|(?<!\w)'[^']+'""")
_LIGHT_VERBS = {"use", "using", "run", "call", "ever", "must", "always"}


def all_words(learning: Learning) -> str:
    return f"{learning.text()} Why: {learning.why}" if learning.why else learning.text()


def symbols_in(text: str) -> list[str]:
    """The identifiers in code spans. A plain word in one may as well be a command or a value."""
    symbols = []
    for span in _spans(text):
        for path in paths_in(span):
            span = span.replace(path, " ")
        for found in _IDENTIFIER.finditer(span):
            name = found[0].rstrip("(")
            if found[1] or "_" in name or not (name.islower() or name.isupper()):
                symbols.append(name)
    return list(dict.fromkeys(symbols))


def _spans(text: str) -> list[str]:
    return [part.strip("` ") for part, is_code in pieces(text) if is_code]


def _clauses(text: str) -> list[tuple[str, str]]:
    """Each clause, as what comes before its negation and what comes after."""
    prose = masked(text)
    clauses, start = [], 0
    for end in [*(found.end() for found in _CLAUSE_END.finditer(prose)), len(text)]:
        negation = _NEGATION.search(prose, start, end) or _PREFERRED_OVER.search(prose, start, end)
        turn = negation.end() if negation else end
        clauses.append((text[start:turn], text[turn:end]))
        start = end
    return clauses


def affirmed_in(text: str) -> str:
    """The text without what it rules out."""
    return " ".join(before.strip() + ("." if after else "") for before, after in _clauses(text))


def relies_on(learning: Learning, name: str) -> bool:
    """Whether the learning needs this to exist. "Never call `foo`" does not need `foo`."""
    clauses = _clauses(learning.text())
    named = re.compile(rf"(?<!\w){re.escape(name.rpartition('/')[2])}(?!\w)")
    if not named.search(learning.text()):
        before, after = clauses[0]  # It is only filed under the name, so its first clause decides.
        return not after and not _SAYS_GONE.search(before)
    return any(named.search(before) and not _SAYS_GONE.search(before + after) for before, after in clauses)


def stated_values(text: str) -> dict[str, set[str]]:
    """Each name that could be a setting's, with the values that a clause affirms beside it."""
    stated: dict[str, set[str]] = {}
    for affirmed, denied in _clauses(text):
        if _SAYS_GONE.search(affirmed + denied):
            continue
        names = [found[1] for span in _spans(affirmed) if (found := _SETTING.fullmatch(span))]
        for name in names + _CODE_NAME.findall(affirmed):
            if values := values_in(affirmed) - {plain_value(name)}:
                stated.setdefault(name, set()).update(values)
    return stated


def values_in(text: str) -> set[str]:
    """Numbers, truth values, quoted text and code spans. Of `a = b`, the value is `b`."""
    spans = [re.split(r"=|:\s", span, maxsplit=1)[-1] for span in _spans(text)]
    return {plain_value(value) for value in spans + _VALUE.findall(text)}


def plain_value(value: str) -> str:
    """The same for `"30_000"`, 30,000 and 30000ms."""
    value = value.strip(" \"'").rstrip(".").lower()
    number = re.fullmatch(r"(-?\d[\d_,.]*)[a-z]{0,3}", value)
    return re.sub("[_,]", "", number[1]).removesuffix(".0") if number else value


def literals(text: str) -> set[str]:
    """Numbers with their units, code spans, paths, URLs, flags and identifiers."""
    patterns = (_URL, _NUMBER, _UNIT, _SPELLED, _NAME)
    return {*_spans(text), *paths_in(text), *(value for one in patterns for value in one.findall(text))}


def missing_literals(source: str, text: str) -> list[str]:
    """The source's literal values that the text lacks. Quoting one as code, or not, changes nothing."""
    unquoted = {
        span for span in _spans(source) if re.search(rf"(?<![\w./-]){re.escape(span)}(?![\w/-]|\.\w)", text)
    }
    return sorted(literals(source) - literals(text) - unquoted)


def invented_literals(text: str, source: str) -> list[str]:
    """The text's literals that the source lacks. A name may be in another case, as in many quotes."""
    missing = missing_literals(text, source)
    return [one for one in missing if one[:1].isdigit() or one.lower() not in source.lower()]


def meaning(text: str) -> list[str]:
    """The stems of the words that carry the text's meaning, in order."""
    return [stem(word) for word in content_words(_NEGATION.sub(" ", text)) if word not in _LIGHT_VERBS]


def keeps_negations(sources: list[str], text: str) -> bool:
    """Whether the text rules out what the sources rule out, and nothing else of theirs."""
    denials = [meaning(after) for source in sources for _, after in _clauses(source) if after]
    affirmed = {word for source in sources for word in meaning(source)}.difference(*denials)
    new_denials = [meaning(after) for _, after in _clauses(text) if after]
    denied_now = {word for denial in new_denials for word in denial}
    if (new_denials and not denials) or denied_now & affirmed:
        return False
    # "Reuse helpers instead of duplicating them" says as much without its last words.
    bans = [meaning(after) for source in sources for _, after in _clauses(_SLIP.sub("", source)) if after]
    turned_round = set(meaning(affirmed_in(text))) - affirmed
    needed = bans + [denial for denial in denials if turned_round.intersection(denial[:1])]
    return bool(new_denials or not needed) and all(denial[0] in denied_now for denial in needed if denial)
