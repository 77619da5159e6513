"""Take secrets out of a text, in time that is linear in its length.

Every pattern that scans a text starts with a literal, which `re` finds at the speed of `str.find`.
A repeat is bounded or cannot be followed by a failure, so no stretch of text is read again and again.
Groups are made atomic with `(?>...)`, because Python before 3.11.5 gets `(...)*+` wrong.
"""

import re
import string
from collections.abc import Iterator, Sequence

REDACTED = "[redacted]"

Span = tuple[int, int]


class Redactor:
    """Replaces secrets, `<private>` spans and the user's patterns. A second pass changes nothing."""

    def __init__(self, patterns: Sequence[str] = ()) -> None:
        self._patterns = [re.compile(pattern) for pattern in patterns]

    def __call__(self, text: str) -> str:
        # A replacement can uncover a match beside it. Text built to go on doing so is withheld whole.
        for _ in range(8):
            spans = self._spans(text)
            if not spans or (cleaned := _replace(text, spans)) == text:
                return text
            text = cleaned
        return REDACTED

    def _spans(self, text: str) -> list[Span]:
        narrow = text.encode("ascii", "replace")  # Unlike `str.lower`, this keeps every position.
        lower = narrow.lower().decode()
        spans: list[Span] = []
        for hint, find in _FINDERS:
            if hint in lower:
                spans += find(text, lower, hint)
        if _LONG_WORD in (shape := narrow.translate(_WORD_SHAPE)):
            spans += _provider_keys(text, shape)
        for pattern in self._patterns:
            spans += (match.span() for match in pattern.finditer(text) if match[0])
        return spans


def _replace(text: str, spans: list[Span]) -> str:
    # Earlier markers join the spans, so that a match inside one changes nothing.
    markers = [match.span() for match in re.finditer(re.escape(REDACTED), text)]
    parts: list[str] = []
    done = 0
    for start, end in sorted(spans + markers):
        if start >= done:
            parts += text[done:start], REDACTED
        done = max(done, end)
    return "".join(parts) + text[done:]


# Keys that are known by their shape.

_WORD_SHAPE = bytes(ord("w" if chr(c).isalnum() or chr(c) in "_-.~" else " ") for c in range(256))
_LONG_WORD = b"w" * 20
_PROVIDER_KEY = r"""(?ax)
    (?: (?<![A-Za-z0-9]) | (?<=\\[nrt]) | (?<=%[23][0-9A-F]) | (?<=[0-9]m) )
    (?: sk-(?:ant|proj|svcacct|admin|or)-[\w-]{16}      # Anthropic, OpenAI, OpenRouter
      | (?:sk|xai|pplx)-[A-Za-z0-9]{20}                 # OpenAI and those who copy it
      | (?:gsk|hf|r8|npm|gh[pousr]|whsec|sbp|lin_api|ntn|do[opr]_v1|shp(?:at|ca|pa|ss))_[A-Za-z0-9]{20}
      | (?:github_pat|dckr_pat|sb_secret|sntry[su])_[\w-]{20}
      | gl(?:pat|dt|rt|ptt|cbt|oas)-[\w.-]{19,200}\w    # GitLab
      | [sr]k_(?:live|test)_[A-Za-z0-9]{12}             # Stripe
      | (?:xox[abeoprs]|xapp)-\d[\w-]{14}               # Slack
      | (?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}             # AWS
      | AIza[\w-]{30} | GOCSPX-[\w-]{20} | ya29\.[\w.-]{20,200}\w  # Google
      | [\w~.-]{3}\dQ~[\w~.-]{31,34}                    # Azure client secret
      | [A-Za-z0-9]{52}JQQJ99                           # Azure service key
      | pypi-AgE[\w-]{20} | dapi[0-9a-f]{32} | hv[sb]\.[\w-]{24} | AGE-SECRET-KEY-1\w{20}
      | AKCp[A-Za-z0-9]{40} | sq0(?:csp|atp)-[\w-]{22}  # Artifactory, Square
      | SK[0-9a-f]{32} | [0-9a-f]{32}-us\d              # Twilio, Mailchimp
      | SG\.[\w-]{20,24}\.[\w-]{20}                     # SendGrid
      | eyJ[\w-]{8}(?P<jwt>)
    ) [\w-]*+ (?(jwt)(?P<claims>(?:\.[\w-]++){1,4})?)
"""


def _provider_keys(text: str, shape: bytes) -> Iterator[Span]:
    keys = re.compile(_PROVIDER_KEY)
    end = 0
    while (start := shape.find(_LONG_WORD, end)) >= 0:
        end = shape.find(b" ", start)
        if end < 0:
            end = len(shape)
        for match in keys.finditer(text, start, end):
            if match["jwt"] is None or match["claims"]:
                yield match.span()


# Secrets that are known by what surrounds them.


def _private_spans(_text: str, lower: str, _hint: str) -> Iterator[Span]:
    depth = start = 0
    for tag in re.finditer(r"<(/?)private[ \t]*+>", lower):
        if not tag[1]:
            start = start if depth else tag.start()
            depth += 1
        elif depth:
            depth -= 1
            if not depth:
                yield start, tag.end()
    if depth:
        yield start, len(lower)


_KEY_LABEL = r"[a-z0-9 ]{0,30}private[ ]key(?:[ ]block)?[ ]?-{4,5}"
_KEY_BREAK = r"""(?>(?:[\s"',+>#]++|\\++[nr]|\d++[\t?])*)"""  # With a listing's quotes or line numbers.
_PRIVATE_KEY = rf"""(?x) begin[ ]{_KEY_LABEL}
    (?: (?>(?:[^-]++|-(?!---))*) -{{4,5}}+[ ]?end[ ]{_KEY_LABEL}
      # With no end marker, the key runs for as long as its lines look like a key's.
      | (?:{_KEY_BREAK}(?:(?:proc-type|dek-info|version|comment):[^\n\\]{{0,80}}+|[a-z0-9+/=]{{16,}}+))+
        (?:(?:\s++|(?:\\++[nr]){{1,2}})[a-z0-9+/=]++(?![^\r\n\\"']))? )
"""


def _private_keys(_text: str, lower: str, _hint: str) -> Iterator[Span]:
    for match in re.finditer(_PRIVATE_KEY, lower):
        start = match.start()
        before = lower[max(start - 6, 0) : start]
        yield start - len(before) + len(before.rstrip(" ").rstrip("-")), match.end()


_AFTER = {
    "://": r"://[^\s:/\"'<>]{0,100}+:(?!\d{1,5}[/?,])([^\s/\"'<>]{1,300})@",
    "bearer ": r"bearer ++([\w.~+/-]{8,}+=*+)",
    "authorization": r"authorization[\\\"'\]]{0,3} ?[:=,] ?[\\\"']{0,2}(?:basic|token|bot) ([\w.~+/=-]{8,}+)",
    "hooks.slack.com/": r"hooks\.slack\.com/[a-z]{1,12}/([\w/]{20,}+)",
    "/webhooks/": r"/webhooks/\d{15,22}/([\w-]{30,}+)",
    ":aa": r":aa(?<=\d{8}:aa)(?=[\w-]{33}(?![\w-]))([\w-]++)",  # A Telegram bot token.
    "sig=": r"sig=(?<=[?&;]sig=)([\w%+/=]{30,}+)",
    "curl ": r"curl [^\n]{0,200}?(?<= )(?:-u|--user)[ =]?[\"']?[\w.@-]{1,64}+:([^\s\"']++)",
    "mysql": r"mysql[^\n|;&]{0,120}? -p[\"']?([^\s\"']++)",
    "sshpass ": r"sshpass -p ?[\"']?([^\s\"']++)",
    " login ": r" login (?:-[^\n|;&]{0,120}? )?-p [\"']?([^\s\"']++)",
}


def _after_hint(text: str, lower: str, hint: str) -> Iterator[Span]:
    for match in re.finditer(_AFTER[hint], lower):
        value = text[match.start(1) : match.end(1)]
        if not _is_placeholder(value) and (hint != "bearer " or _looks_random(value)):
            yield match.span(1)


# Values given to a name that says they are secret.

_NAME_ENDS = {
    "pass": r"pass(?:word|wd|phrase)?",
    "pwd": "pwd",
    "secret": "secret",
    "token": "token",
    "key": "key",
    "credential": "credentials?",
    "auth": "auth",
}
_ASSIGNMENT = r"""(?:_?\d{1,2}|_(?:base|value|prod|production|staging|dev|test|live))?(?x:
    (?P<sign> [\\"'`\]*]{0,3}+ [ \t]{0,40}+
              (?::[ ]?&?(?:str|string)[ ]?=|:=|=>|={1,3}+|:\**+) [ \t]{0,40}+
            | [ ](?:is|was|to):?[ ] | [ ] | > )
    (?: [br]?(?P<quote>\\?["'`]) (?P<quoted>(?:[^\n\\"'`]++|(?!(?P=quote))(?:\\.|[^\n]))*)
      | (?P<bare>(?:[^\s"'`\\&;,<]++|[&;,<](?![\w.-]{1,40}=|[\s&/"']|$))+) ))"""
_NAME_CHARACTERS = string.ascii_letters + string.digits + "_-"
_PASSWORD_NAME = r"(?i:pass(?:word|wd|phrase)|[_-]pass|[_-]pwd|secret)$|Pwd$"
_TOKEN_NAME = r"""(?ix) token$
    | (?:api|access|secret|private|account|signing|encryption|master|license|subscription|auth)[ _-]?key$"""
_PLACEHOLDER = r"""(?x)
    \$[{(] | \$(?:env:)?(?:[A-Z_][A-Z0-9_]*+|[a-z_][A-Za-z_]*+|\d)(?![\w$])
  | \{ | \#\{ | %[\w(]++[%)] | %[sv]$
  | < | \[ | \*\*\* | \.\.\. | … | ~?\.{0,2}/[a-z.]++(?:/|$) | [A-Z]:\\ | [a-z]{2,10}://
  | [\w-]{0,16}(?:\.\.\.|…)$
  | (?i: x{3,}+$ | your[_ -] | (?:true|false|null|nil|none|undefined|yes|no|required|optional
       |str|string|bytes|int|number|bool|boolean|text|any|unknown|inherit|read|write
       |flag|option|argument|and|for|with)[.?)]?$ )
"""
_CODE = r"[-!&*@:(]*+[A-Za-z_][\w$]*+(?>(?:(?:\??\.|::|->)[A-Za-z_][\w$]*+)*)(?P<call>[(\[<].*+)?[?!)\]}.:]*+"


def _is_placeholder(value: str) -> bool:
    """Whether this is a variable, a placeholder, a path or a type, and not the secret itself."""
    return re.match(_PLACEHOLDER, value) is not None


def _looks_random(value: str) -> bool:
    if len(value) < 8 or " " in value:
        return False
    digits = sum(map(str.isdigit, value))
    capitals = sum(map(str.isupper, value))
    return 0 < digits < len(value) or (len(value) >= 16 and 0.3 < capitals / len(value) < 0.75)


def _assignments(text: str, lower: str, hint: str) -> Iterator[Span]:
    pattern = re.compile(f"(?P<name>{_NAME_ENDS[hint]}){_ASSIGNMENT}")
    position = 0
    while match := pattern.search(lower, position):
        start, position = match.span("quoted" if match["quote"] else "bare")
        value = text[start:position]
        if _is_secret(text, match, value):
            yield start, start + len(value if match["quote"] else value.rstrip(".)]}"))
        elif len(value) < 100:
            position = start  # The value may hold an assignment of its own.


def _is_secret(text: str, match: re.Match[str], value: str) -> bool:
    """The more surely the name means a secret, the less the value has to look like one."""
    before = text[max(match.start() - 40, 0) : match.end("name")]
    name = before[len(before.rstrip(_NAME_CHARACTERS)) :]
    sign = match["sign"]
    takes_a_space = name.startswith("--") or name.isupper() or name == "password"  # Flag, Dockerfile, netrc.
    if sign == " " and (not takes_a_space or value.startswith("(")):
        return False
    if len(value) < 3 or value[0] in " ,)" or _is_placeholder(value):
        return False
    if not match["quote"] and _is_expression(value):
        return False

    is_setting = sign == "=" and (name.isupper() or name.startswith("--"))
    if re.search(_PASSWORD_NAME, name):
        return is_setting or _is_password(match, name, value)
    if re.search(_TOKEN_NAME, before):
        return _looks_random(value) or (is_setting and len(value) >= 8 and " " not in value)
    # Most things called a key are not secret: a cache key, a sort key, a JSON key.
    is_telling = name.isupper() or match["name"] != "key" or before.endswith(("?key", "&key"))
    is_test_result = name == "PASS" and ":" in sign
    has_noise = re.search(r"[A-Za-z0-9+/]{16}", value) is not None
    return is_telling and not is_test_result and has_noise and _looks_random(value)


def _is_expression(value: str) -> bool:
    """Whether this unquoted value is a call, a subscript or an attribute."""
    code = re.fullmatch(_CODE, value)
    if code is None:
        return False
    return bool(code["call"]) or ("." in value.rstrip(".") and sum(map(str.isdigit, value)) < 4)


def _is_password(match: re.Match[str], name: str, value: str) -> bool:
    if _looks_random(value):
        return True
    if re.search(r"(?i)passw|passphrase|secret|token|key", value):
        return False  # A label, or the name of the variable that holds the secret.
    if match["quote"]:
        return match["sign"] != " " or name.startswith("--") or name.isupper()
    if len(value) > 4 and re.search(r"[\d@#$%^]", value):
        return True
    after = match.string[match.end() : match.end() + 1]
    if match["sign"] == "=" or name.startswith("--"):
        return after != "," and not value.endswith(")")  # Not a keyword argument.
    return match["sign"].strip() == ":" and after in "\r\n" and value.isalpha() and value.islower()  # YAML.


_FINDERS = (
    ("<private", _private_spans),
    ("private key", _private_keys),
    *((hint, _after_hint) for hint in _AFTER),
    *((hint, _assignments) for hint in _NAME_ENDS),
)
