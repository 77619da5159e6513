"""A value without quotes: where it ends, and whether it is prose or source code instead."""

import re
from collections.abc import Iterator

from compile_wiki.core.text.secrets import values
from compile_wiki.core.text.secrets.names import Says, names_a_secret
from compile_wiki.core.text.secrets.signs import SMALL_WORDS, Name
from compile_wiki.core.text.secrets.values import Span, is_placeholder, looks_random

_PROGRAMS = r"""(?x) (?:psql | pg_\w+ | mysql\w* | mongo\w* | redis\S* | npm | npx | pnpm | yarn | bun
    | node | make | just | go | cargo | uv | python3? | pytest | poetry | docker | bash | sh | sudo | git
    | gh | curl | rails | rake | bundle | php | java | mvn | gradle | dotnet | terraform | kubectl | helm
    | restic | borg | mise | flask | alembic | sshpass | and | in | to | is | for | then)\b"""
_PATH = r"[-!&*@:]*+[A-Za-z_$][\w$]*+(?>(?:(?:\??\.|::|->)[A-Za-z_][\w$]*+)*)"
_VARIABLE = r"""(?x) [&*!]*+ (?: (?:self | this | os | process | env | ENV | config | cfg | conf | settings
    | opts | options | args | params | props | req | request | res | resp | response | data | var | local
    | module | secrets | user | ctx | import | [a-z] | [A-Za-z\d]*+_\w++)\??\.[A-Za-z_].*
    | (?:await | new | async | lambda | function | typeof | not | raw | result | data | input | Buffer
    | object | Optional | SecretStr) )"""


# A span, and whether its syntax allows it to be a secret.
Found = Iterator[tuple[Span, bool]]


def unquoted_values(text: str, name: Name, sign: re.Match[str]) -> Found:
    start = sign.end()
    if mark := re.compile(r"(?:!!|&)\w++ (?=[\w\[])").match(text, start):  # YAML's type or anchor.
        yield values.word(text, mark.end()), bool(sign["colon"])
    elif sign[0] == "=" and re.search(r"""(?:-e|--env|-|set|export) ["']$""", name.before):  # "NAME=a b"
        whole = values.quoted(text, sign.start() - len(name.text) - 1) or (start, start)
        yield (start, whole[1]), True
    elif block := re.compile(r"(?:[|>][-+\d]{0,2})?[ \t]*+(?:#[ ].*)?(?=\r?\n)").match(text, start):
        if sign["colon"] and name.starts_line and name.says is not Says.MAYBE:
            yield from _block(text, name, block)
    elif heredoc := re.compile(r"""(?s)<<[-~]?["']?(\w++)["']?\s++(.{1,4000}?)\s++\1""").match(text, start):
        yield heredoc.span(2), True
    elif strings := re.compile(r"""\[(?>(?:\s*+(?:"[^"\n]*+"|'[^'\n]*+'),?)+)""").match(text, start):
        for item in re.finditer(r"""(["'])(.*?)\1""", strings[0]):
            yield (start + item.start(2), start + item.end(2)), True
    elif name.before.endswith(";") and (
        braces := re.compile(r"\{(?:[^}\n]|\}\}){1,200}\}").match(text, start)
    ):
        yield braces.span(), True
    else:
        yield _bare(text, name, sign)


def _block(text: str, name: Name, opening: re.Match[str]) -> Found:
    """A YAML value on the lines below its name: a block scalar, a plain one, a list, or a `value` field."""
    start, end = values.indented(text, opening.end(), len(name.before))
    if opening[0].startswith(("|", ">")) or re.fullmatch(r"[^\s:(]++", text[start:end]):
        yield (start, end), True
    elif re.match(r"- \S++(?<!:)(?:[ \r]*+\n|$)|value: ", text[start:end]):
        for item in re.compile(r"(?:- |value: )").finditer(text, start, end):
            yield values.argument(text, item.end()), True


def _bare(text: str, name: Name, sign: re.Match[str]) -> tuple[Span, bool]:
    """The plain word or words after the sign, and whether they can be a secret."""
    start, end = span = values.word(text, sign.end())
    value, after = text[start:end], text[end : end + 200].partition("\n")[0]
    is_tight = sign["equals"] == "=" and sign[0].startswith("=") and " " not in sign[0]
    if value in ("!secret", "!vault", "!Ref", "!Sub", "!GetAtt") and after:
        return span, False
    if (
        is_placeholder(value)
        or value.endswith("):" if is_tight else ":")
        or re.match(r"[{(\[]++(?:$|[A-Za-z_]++$)", value)
    ):
        return span, False
    if sign["verb"]:
        is_odd = looks_random(value) or (len(value) > 4 and re.search(r"[\d@#$%^]", value))
        if name.says is Says.PASSWORD and not after.strip(". "):  # The sentence's last word.
            is_odd = is_odd or re.fullmatch(r"(?:[A-Z][a-z]++){2,}|\w++(?:-\w++){2,}", value)
        return span, bool(is_odd) and not _is_code(text, name, sign, span)
    if sign["space"]:
        return span, True
    if _is_code(text, name, sign, span):
        return span, False
    rest = re.split(r"\s+(?:#|//|;)|\r", after)[0].rstrip()
    if is_tight:
        if ";" in name.before[-2:] and (field := re.match(r"""[^;"'=]++(?=;)""", after)):
            end += field.end()  # A connection string's field ends at the semicolon.
        elif name.says is Says.PASSWORD and name.starts_line and re.fullmatch(r"(?: [\w!]++){1,6}", rest):
            is_command = re.match(_PROGRAMS, rest[1:])
            if not is_command:  # It is an env file's value, with spaces.
                end += len(rest)
        return (start, end), True
    is_plain_word = re.fullmatch(r"[A-Z]?[a-z'-]++|[A-Z]++|\d{1,3}", value)
    is_sentence = rest.startswith(" ") and bool(
        re.match(SMALL_WORDS, value)
        or re.search(r"(?i)`|\b(?:passwords?|tokens?)\b|\.$", rest)
        or (name.says is not Says.PASSWORD and re.search(SMALL_WORDS, rest))
    )
    if name.starts_line and not is_sentence:
        is_whole_line = rest.startswith(" ") and not re.search(r"""["'=:|]""", rest)
        is_phrase = name.says is Says.PASSWORD or not (name.text.istitle() or looks_random(value))
        if is_whole_line and is_phrase:
            return (start, end + len(rest)), True
        return span, not (is_plain_word and is_whole_line)
    if not is_plain_word:
        return span, True
    is_everyday_word = name.text.lower() in ("token", "secret", "pass", "pin")
    if name.text.isalpha() and re.search(r"\w $", name.before):  # A sentence: "failed to read token: EOF".
        return span, not (is_everyday_word or re.match(r" \w", rest))
    return span, not is_sentence


def is_call(text: str, span: Span) -> bool:
    """Whether the word opens a call, a subscript or a generic type. `p(9x!Lq` and `Tiger(9)x` do not."""
    call = rf"""(?x) {_PATH}!?[(\[<]
        (?:[\w.,:=*&$\[\]()<>-]*?(?:[)\]>][!?]?$|[)\]]\.[a-z]|["'`]|,\s|[(\[]$)|$|[\w.]*+\s)"""
    value = text[span[0] : span[1]][:200]
    if re.match(call, value):
        return not re.fullmatch(r"[A-Za-z]++\(\d++\)|[A-Z][a-z]++\([A-Z][a-z]++\)", value)
    is_open = re.fullmatch(rf"{_PATH}[(\[<][A-Za-z_{{&*][\w.]*+", value)
    return bool(is_open and re.match(r"""[,"']| [^\n]*[)\]>]""", text[span[1] : span[1] + 200]))


def _is_code(text: str, name: Name, sign: re.Match[str], span: Span) -> bool:
    """Whether an unquoted value is an expression or a type in source code."""
    value, after = text[span[0] : span[1]], text[span[1] : span[1] + 40]
    if name.is_setting and sign[0] == "=":
        return bool(re.match(r"(?:os|process|settings|config)\.[a-z]", value) or value.endswith(("(", "()")))
    if is_call(text, span) or (name.before.endswith("$") and sign["equals"] and " " in sign[0]):
        return True
    if not re.fullmatch(rf"{_PATH}[!?]?", value):
        return False
    if re.fullmatch(_VARIABLE, value):
        return True
    if looks_random(value) and re.search(r"\d", value):
        return False
    if names_a_secret(value.strip("&*!?:@")):
        # Alone in YAML or a properties file, `SuperSecret` is a password that happens to end in the word.
        is_assigned = " " in sign[0] and sign["equals"] and not value[0].isupper()
        if is_assigned or re.search(r"^[*&]|\.", value) or re.match(r"[,;)]| ?[}|=?]", after):
            return True
    if sign["equals"] not in (None, "=") and not name.text.isupper():
        return True
    if re.search(r"(?:\b(?:const|let|var|val|if|return) |\t\t)$", name.before):
        return True
    if name.text.startswith(("self.", "this.")):
        return True
    return sign[0] != "=" and bool(re.match(r";|,[ \t]*+(?:\r?\n|$)|\)| [{|=+?]| if ", after))
