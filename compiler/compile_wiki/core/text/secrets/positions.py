"""Secrets that are known by where they stand: in a URL, a call, or a file of a known format."""

import re
from collections.abc import Iterator

from compile_wiki.core.text.secrets import values
from compile_wiki.core.text.secrets.values import Span, is_placeholder, looks_random

_USER_THEN_PASSWORD = (
    r"""\s{0,40}(?:["'][^"'\n]{0,100}["']|[\w.]{1,40}),\s{0,40}["']([^\n]{1,200}?)["']\s{0,40}[,)\]]"""
)
_PGPASS = r"(?:[\w*-]{1,64}):(?:[\w.@*-]{1,64}):(?!\d{1,5}\b)(\S[^\r\n\"']{0,200}+)"
# The first group that matched is the secret.
PATTERNS = {
    "bearer ": r"bearer ++([\w.~+/-]{8,}+=*+)",
    "hooks.slack.com/": r"hooks\.slack\.com/[a-z]{1,12}/([\w/]{20,}+)",
    "/webhooks/": r"/webhooks/\d{15,22}/([\w-]{30,}+)",
    ":aa": r":aa(?<=\d{8}:aa)(?=[\w-]{33}(?![\w-]))([\w-]++)",  # A Telegram bot token.
    "sig=": r"sig=(?<=[?&;]sig=)([\w%+/=]{30,}+)",
    "signature=": r"signature=([\w%+/=]{20,}+)",
    "auth": rf"auth(?:entication)?(?: ?[=:] ?[(\[]|\(){_USER_THEN_PASSWORD}",
    "credential": rf"credentials?(?:\.\w{{1,10}})?\({_USER_THEN_PASSWORD}",
    "login(": rf"login\({_USER_THEN_PASSWORD}",
    "getconnection(": rf"getconnection\([^,\n]{{1,200}},{_USER_THEN_PASSWORD}",
    "_connect(": rf"""_connect\(["'][^,\n]{{1,200}},{_USER_THEN_PASSWORD}""",
    "> auth ": r"> auth (?:\S{1,80} )?(\S++)(?![^\r\n])",  # At redis-cli's prompt.
    "sqlplus ": r"sqlplus (?:-\w{1,10} )?\w{1,40}/([^\s@]++)",
    ":thin:": r":thin:\w{1,40}/([^\s@]++)",
    ":543": rf":543\d:{_PGPASS}",
    "432:": rf"432:(?:(?<=:6432:)|(?<=:\d5432:)){_PGPASS}",
    ":*:": rf":\*:(?<!\d:\*:){_PGPASS}",
}


def by_pattern(text: str, lower: str, hint: str) -> Iterator[Span]:
    for match in re.finditer(PATTERNS[hint], lower):
        value = text[match.start(1) : match.end(1)]
        if not is_placeholder(value) and (hint != "bearer " or looks_random(value)):
            yield match.span(1)


def url_passwords(text: str, lower: str, _hint: str) -> Iterator[Span]:
    """A password may hold `/` and `@`, so it ends at the first `@` before a full host name, or the last."""
    with_password = r"""://([^\s:/"'<>\[]{0,100}+):
        (?: ([^\s"<>]{1,300}?)@[\w-]++(?:\.[\w-]++)++(?![^\s:/?"'`),])
          | ([^\s"<>]{1,300})(?<!/)@[\w\[$({/] )"""
    for match in re.finditer(with_password, lower, re.VERBOSE):
        start, end = match.span(match.lastindex or 0)
        is_web = lower.endswith(("http", "https", "ws", "wss"), 0, match.start())
        is_host = is_web or "." in match[1] or match[1] == "localhost"
        is_port = is_host and re.match(r"(?:\d{1,5}|\$?\{\w++\}|\$\w++)[/?,']", text[start:end])
        if not is_port and not is_placeholder(text[start:end]):
            yield start, end
    for match in re.finditer(r"://([\w-]{20,200}+)(?::|:x-oauth-basic)?@", lower):
        if looks_random(match[1]):
            yield match.span(1)


def go_passwords(text: str, lower: str, _hint: str) -> Iterator[Span]:
    """In the address that Go's MySQL driver takes: `user:password@tcp(host)/db`."""
    for match in re.finditer(r"@tcp\(", lower):
        user = re.compile(r"\w:([^\s\"]++)$").search(
            text, values.line_start(text, match.start()), match.start()
        )
        if user and not is_placeholder(user[1]):
            yield user.span(1)


def kubernetes_data(text: str, lower: str, _hint: str) -> Iterator[Span]:
    """Every value under `data` or `stringData` of a Secret, whatever its name."""
    for document in re.finditer(r"(?>(?:(?!---).*+\n?)+)|.*+\n?", lower):
        if not re.search(r"kind: secret\s", document[0]):
            continue
        for data in re.compile(r"(?m)^( *+)(?:string)?data:(?=\r?\n)").finditer(lower, *document.span()):
            block = values.indented(text, data.end(), len(data[1]))
            for entry in re.compile(r"(?<![\w.-])[\w.-]++: ++([^\r\n]++)").finditer(text, *block):
                start, end = values.quoted(text, entry.start(1)) or entry.span(1)
                if not is_placeholder(text[start:end]):
                    yield start, end
