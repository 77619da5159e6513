"""Where a value ends, and whether it only stands for a secret."""

import re

Span = tuple[int, int]

_OPENING = r"""(?i:[bruflne@$]{0,2}|r#)(\\{0,3}(?:\"\"\"|'''|["'`])|[“‘]|\$\$(?=\S{1,100}\$\$))"""
_CLOSING = {"“": "”", "‘": "’"}
# Punctuation belongs to a word unless it ends a command, a string, or a field of a URL or connection string.
_WORD = r"""(?x)(?> (?: \$?\{\{[^\n{}]{0,100}\}\} | \$\{[^\n{}]{0,100}\} | \$\([^\n()]{0,200}\)
      | <[A-Za-z%][^\n<>]{0,100}> | [^\s"'`\\&;,<|]++ | \\\r?\n(?=\S) | \\[^\r\nnrt"]
      | ["'`](?=\w) | [&;,<|](?![\w.-]{1,40}=|(?<=;)\w{1,20}[ ]\w{1,20}=|[\s"'`]|(?<=<)/|$) )*)"""
_PLACEHOLDER = r"""(?xs)
    (?: \\?\$ (?: \{.*\} | \(.*\) | (?i:env:)\w++ | [A-Z_][A-Z0-9_]*+ | [a-z_][A-Za-z_.>-]*+ | \d )
        [:/._-]? )++
  | \$[({][\w\s({].*\s.* | \{\{.* | \{%.* | \#?\{[A-Za-z_][A-Za-z_.]*+(?:[(\[].*)?\} | %\w++% | %\(\w++\)s
  | %[svq] | <[A-Za-z%][^>]*+> | \[[A-Za-z _-]*+\] | @[A-Z_]++@ | __[A-Z_]++__ | \W{0,2} | [*•.…\#_-]++
  | (?:~|\.{1,2}|\$\w++|\$\{\w++\})/.* | /[a-z._-]++/[\w./-]*+ | [A-Z]:\\.* | [a-z]{2,10}://.*
  | (?:arn:aws|ENC\[|(?:env|file|vault|secretref):).* | [\w-]{0,16}(?:\.\.\.|…|\*{3,}+)
  | (?i: (?:\w{1,8}[_-]){0,3}x{3,}+ | (?:your|insert|enter|replace|paste)[_ -].* | .*[_ -]here
       | your(?:password|token|secret|apikey|key) | change[_-]?me | placeholder | redacted | todo | tbd
       | true | false | null | nil | none | undefined | empty | unset | set | yes | no | on | off | [01]
       | required | optional | missing | invalid | expired | hidden | enabled | disabled | include | omit
       | always | never
       | same-origin | inherit | read | write | n/a | ok | str | string | bytes | int | number | bool
       | boolean | text | any | unknown | pass(?:word)? | secret | token | key | value )[.?]?
"""


def is_placeholder(value: str) -> bool:
    """Whether this is a variable, a placeholder, a path or a type, and not the secret itself."""
    return re.fullmatch(_PLACEHOLDER, value.strip()) is not None


def looks_random(value: str) -> bool:
    if len(value) < 8 or " " in value:
        return False
    digits = sum(map(str.isdigit, value))
    capitals = sum(map(str.isupper, value))
    return 0 < digits < len(value) or (len(value) >= 16 and 0.3 < capitals / len(value) < 0.75)


def quoted(text: str, start: int) -> Span | None:
    """The inside of the string that opens at `start`. One that never closes ends with its line."""
    opening = re.compile(_OPENING).match(text, start)
    if not opening:
        return None
    quote = re.escape(_CLOSING.get(opening[1], opening[1]))
    # A doubled quote is how SQL and YAML escape one, and a shell joins strings that touch.
    part = rf"""(?:(?<!{quote}){quote}(?:{quote}|\\''|"'"')(?=\w)|(?!{quote})(?:\\[\s\S]|%s))"""
    inside = re.compile(rf"(?>{part % '.'}*)").match(text, opening.end())
    assert inside
    if text.startswith("\n", inside.end()) and (len(opening[1]) == 3 or inside[0].strip()[-1:] not in "),;:"):
        lines = re.compile(rf"(?>{part % '(?s:.)'}{{1,4000}})(?={quote}[,;)]?\r?(?:\n|$))")
        inside = lines.match(text, opening.end()) or inside
    return inside.span()


def word(text: str, start: int) -> Span:
    """The unquoted word at `start`, without a full stop or a bracket that closes something around it."""
    match = re.compile(_WORD).match(text, start)
    assert match
    value = match[0]
    if not value.endswith("..."):
        value = value.removesuffix(".")
    for opening, closing in ("()", "[]", "{}", "()"):
        if value.count(closing) > value.count(opening):
            value = value.removesuffix(closing)
    return start, start + len(value)


def argument(text: str, start: int) -> Span:
    return quoted(text, start) or word(text, start)


def line_start(text: str, position: int) -> int:
    """The start of this line, or 200 characters back if that is nearer."""
    earliest = max(position - 200, 0)
    return max(text.rfind("\n", earliest, position) + 1, earliest)


def indented(text: str, start: int, column: int) -> Span:
    """The lines after the one that ends at `start`, for as long as they are indented beyond `column`."""
    match = re.compile(rf"(?>(?:[\r\n]++[ \t]{{{column + 1},}}+[^\r\n]*+)*)").match(text, start)
    assert match
    return match.end() - len(match[0].lstrip()), match.end()
