"""Values given to a name that says they are secret. The name decides, and the syntax says where they end."""

import re
import string
from collections.abc import Iterator

from compile_wiki.core.text.secrets import values
from compile_wiki.core.text.secrets.names import Says, names_a_secret, says, words_of
from compile_wiki.core.text.secrets.signs import SIGN, SMALL_WORDS, Name, assigns
from compile_wiki.core.text.secrets.unquoted import Found, is_call, unquoted_values
from compile_wiki.core.text.secrets.values import Span, is_placeholder, looks_random

_NAME_CHARACTERS = string.ascii_letters + string.digits + "_-."
# What can stand between the sign and a literal: a constructor, a YAML tag or anchor, or a line break.
_WRAPPER = r"""(?x) (?: (?:new[ ])?[\w:.\[\]]{0,30}?(?i:str|string|bytes?|secret|some|from|of|encode|new)\(
    | Field\((?:default=)?
    | (?:!!|&)\w{1,30}[ ] | \(?\s{1,80}+(?=["'][^\n]{0,200}(?<![{\[])$(?<!["']:)) | \(  ){1,2}"""
_FIELD_THAT_NAMES = r"""(?i)(?:name|key|variable|\bid)[\\"']{0,2}(?: ?[:=>] *+| )[\\"']{0,2}[\w/]*$"""
_ELEMENT = r"""<(?:input [^<>]*type=["'])?$"""
_VALUE_FIELD = r"""(?i)(?:value|default|secret-string)(?=[\\"']{0,2} *+[:=>]|(?<=--value) |(?<=-string) )"""
_NEXT_ITEM = r"""\n\s*+- |\}|/>|\n\n|\b(?:name|key)["']?\s?[:=]|\n(?![Vv]alue)\w"""


def named_values(text: str, lower: str, hint: str) -> Iterator[Span]:
    pattern, position = re.compile(rf"{hint}(?>(?:[\w-]|\.(?=\w)){{0,60}})"), 0
    while match := pattern.search(lower, position):
        position = match.end()
        lead = text[max(match.start() - 60, 0) : match.start()]
        start = match.start() - len(lead) + len(lead.rstrip(_NAME_CHARACTERS))
        if text[start - 1 : start + 1] in ("\\n", "\\t"):
            start += 1
        written = text[start:position]
        strength = says(written)
        if written.lower() == "key" and text[start - 1 : start] in ("?", "&"):
            strength = Says.TOKEN if text.startswith("=", position) else Says.NOTHING
        elif written.lower() == "key":  # It may be the last word of a name with spaces: "API key".
            strength = says(" ".join(text[max(start - 20, 0) : position].split(" ")[-2:]).lower())
        if written == "auth" and text[start - 1 : start] in ("?", "&"):
            strength = Says.TOKEN
        if written == "PWD" and text[start - 1 : start] == ";":
            strength = Says.PASSWORD
        if strength is Says.NOTHING:
            continue
        name = Name(written, text[values.line_start(text, start) : start], strength)
        for span, is_secret in _values(text, name, start, position):
            value = text[span[0] : span[1]]
            if is_secret and (_fits(name, value) or _is_no_variable(text, span)):
                yield span
                position = max(position, span[1])
            elif len(value) > 300:  # A shorter one is searched for assignments of its own.
                position = max(position, span[1])


def _is_no_variable(text: str, span: Span) -> bool:
    """Whether this is `$word` between single quotes, where a shell takes it as it stands."""
    dollar = re.fullmatch(r"'\$([a-z]++)", text[span[0] - 1 : span[1]])
    return dollar is not None and not names_a_secret(dollar[1])


def _fits(name: Name, value: str) -> bool:
    """Whether the value could be the kind of secret that the name speaks of."""
    if is_placeholder(value):
        return False
    if names_a_secret(value) and words_of(value) == words_of(name.text):  # As in `api_key=apiKey`.
        return False
    if name.text.lower() in ("auth", "credentials") and re.fullmatch(r"[A-Za-z0-9+/]{12,}+=*+", value):
        return not re.fullmatch(r"[A-Za-z][a-z]++(?:[A-Z][a-z]{2,}+)*", value)  # Base64, and not words.
    if name.text == "pwd" and value.startswith(("(", "'(")):
        return False
    if name.says is Says.MAYBE:
        return looks_random(value) and bool(re.search(r"[A-Za-z0-9+/]{16}|^[\w.@-]++:[^\s:]++$", value))
    if name.text.lower() in ("pass", "pin"):  # Also a test's result, a count, or a pinned version.
        return len(value) > 3 and not re.fullmatch(r"Test.*|v?\d+\.[\d.]+", value)
    return not (value.isupper() and names_a_secret(value))


def _values(text: str, name: Name, start: int, end: int) -> Found:
    is_element = re.search(_ELEMENT, name.before) and not text.startswith(">", end)
    is_pair = is_element or re.search(_FIELD_THAT_NAMES, name.before[-60:])
    if is_pair and (field := _value_field(text, start, end)):
        name, end = Name(name.text, text[values.line_start(text, field[0]) : field[0]], name.says), field[1]
        if text[end] == " " and name.before.endswith("-"):
            name.text = f"--{name.text}"
    sign = re.compile(SIGN).match(text, end)
    if not sign or not assigns(text, name, sign):
        return
    start = sign.end()
    if sign["tag"]:
        inside = re.compile(r"((?:[^<]|<(?![/\w-]++[ >/]))*?)\s{0,80}+(?:\]\]>|</)").match(
            text, start, start + 4000
        )
        if inside:
            yield inside.span(1), not _is_label(name, inside[1])
    elif name.text.lower().endswith("authorization"):
        yield from _authorization(text, name, sign)
    elif name.text.lower().endswith("cookie") and name.says is Says.MAYBE:
        yield from _cookies(text, name, start)
    elif literal := _literal(text, sign):
        value = text[literal[0] : literal[1]]
        is_command = text[literal[0] - 1] == "`" and " " in value
        yield literal, not (is_command or _is_label(name, value))
    elif not (sign["call"] or sign["fallback"]):
        yield from unquoted_values(text, name, sign)


def _value_field(text: str, start: int, end: int) -> Span | None:
    """The `value` that goes with a `name`, in the same item of a list, object or element."""
    after = re.split(_NEXT_ITEM, text[end : end + 300], maxsplit=1)[0]
    if field := re.search(_VALUE_FIELD, after):
        return end + field.start(), end + field.end()
    earliest = max(start - 300, 0)
    before = text[earliest:start]
    field = re.search(r"""(?i)(?:- |\{\s*+"?|<\w++ )(value)\b.*+(?:\n *+"?\w[^\n]*+)?\Z""", before)
    if field and not re.search(r"\}|/>", field[0]):
        return earliest + field.start(1), earliest + field.end(1)
    return None


def _literal(text: str, sign: re.Match[str]) -> Span | None:
    if literal := values.quoted(text, sign.end()):
        return literal
    wrapper = re.compile(_WRAPPER, re.MULTILINE).match(text, sign.end())
    if wrapper and (literal := values.quoted(text, wrapper.end())):
        return None if re.match(r"""["'] ?:""", text[literal[1] : literal[1] + 3]) else literal
    return None


def _is_label(name: Name, value: str) -> bool:
    """Whether a string talks of the secret, as "Password is required" does."""
    if name.text.isupper() or len(value) > 300:
        return False
    return bool(
        re.fullmatch(r"(?=[A-Z])(?:[A-Za-z']+ )*(?i:password|token|secret|key)\b[A-Za-z ',.:?!]*", value)
    )


def _authorization(text: str, name: Name, sign: re.Match[str]) -> Found:
    """What follows the scheme, whichever that is."""
    header = r"""(?x) [f]?\\?["'`]? (?: (?P<scheme>[A-Za-z][\w-]{1,30}+) [ ]++ (?:\\\n\s*+)? )?
        (?P<value> (?>(?:,?[ ]?[\w-]{1,30}=(?:\\?"[^"\n]*+"|[^\s"',=]++)){2,}) )?"""
    match = re.compile(header).match(text, sign.end())
    assert match
    span = match.span("value") if match["value"] else values.word(text, match.end())
    value, scheme = text[span[0] : span[1]], match["scheme"] or ""
    if looks_random(scheme) and not scheme.isupper():
        yield match.span("scheme"), True
    elif not sign["verb"]:
        ends = re.compile(r"""[ \t]*+(?:[\r\n"'`\\]|$)""").match(text, span[1])
        is_known = scheme.lower() in ("bearer", "basic", "token") or match["value"]
        is_code = not scheme and (is_call(text, span) or names_a_secret(value))
        is_prose = re.fullmatch(SMALL_WORDS, value) or value.lower() in ("bearer", "basic", "header")
        yield span, bool(is_known or ends or looks_random(value)) and not (is_code or is_prose)


def _cookies(text: str, name: Name, start: int) -> Found:
    """Every cookie's value. Those after the first of a `Set-Cookie` are its attributes."""
    name.says = Says.TOKEN
    cookie = re.compile(r"""(?:\\?["']|; ?)?[\w.-]{1,80}=("[^\s";]++"|[^\s;"'`\\]*+)""")
    while match := cookie.match(text, start):
        yield match.span(1), True
        if "set" in name.text.lower():
            return
        start = match.end()
