"""Keys that are known by their shape."""

import re
from collections.abc import Iterator

from compile_wiki.core.text.secrets.values import Span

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


def provider_keys(text: str, narrow: bytes) -> Iterator[Span]:
    shape = narrow.translate(_WORD_SHAPE)
    end = 0
    while (start := shape.find(_LONG_WORD, end)) >= 0:
        end = shape.find(b" ", start)
        if end < 0:
            end = len(shape)
        for match in re.compile(_PROVIDER_KEY).finditer(text, start, end):
            if match["jwt"] is None or match["claims"]:
                yield match.span()


_KEY_LABEL = r"[a-z0-9 ]{0,30}private[ ]key(?:[ ]block)?[ ]?-{4,5}"
_KEY_BREAK = r"""(?>(?:[\s"',+>#]++|\\++[nr]|\d++[\t?])*)"""  # With a listing's quotes or line numbers.
_PRIVATE_KEY = rf"""(?x) begin[ ]{_KEY_LABEL}
    (?: (?>(?:[^-]++|-(?!---))*) -{{4,5}}+[ ]?end[ ]{_KEY_LABEL}
      # With no end marker, the key runs for as long as its lines look like a key's.
      | (?:{_KEY_BREAK}(?:(?:proc-type|dek-info|version|comment):[^\n\\]{{0,80}}+|[a-z0-9+/=]{{16,}}+))+
        (?:(?:\s++|(?:\\++[nr]){{1,2}})[a-z0-9+/=]++(?![^\r\n\\"']))? )
"""


def private_keys(_text: str, lower: str, _hint: str) -> Iterator[Span]:
    for match in re.finditer(_PRIVATE_KEY, lower):
        start = match.start()
        before = lower[max(start - 6, 0) : start]
        yield start - len(before) + len(before.rstrip(" ").rstrip("-")), match.end()
