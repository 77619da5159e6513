"""Whether a name says that its value is a secret."""

import re
from enum import Enum
from functools import lru_cache

# Every telling name holds one of these.
HINTS = (
    *("pass", "pw", "secret", "token", "key", "cred", "auth", "pin", "cookie", "psk", "salt"),
    *("sessid", "jsessionid", "_pat", "mnemonic", "otp_seed"),
)


class Says(Enum):
    NOTHING = 0
    MAYBE = 1  # A secret if the value looks like one.
    TOKEN = 2
    PASSWORD = 3  # Unlike a token, it can hold spaces.


_PASSWORD = r"""(?x) \w*(?:passwords?|passwd|passphrase|passcode|passwort|pwd) | pw | pin | pincode | psk
    | (?:db|ssh|smtp|mail|ftp|user|admin|root|require|bind|(?:src|dest)?(?:store|key))?(?:pass|pw)
    | masterauth | mnemonic"""
_TOKEN = r"""(?x) \w*(?:secret|token) | credential
    | (?:api|access|secret|private|license|auth|app|master)keys? | authorization
    | (?:php|j)sess(?:ion)?id"""
_TOKEN_PAIRS = {("otp", "seed"), ("totp", "seed"), ("oauth", "bearer"), ("tls", "key")}
_MAYBE = r"keys?|auth|cred|creds|credentials?|secrets|tokens|salt|cookie"
_SECRET_KIND = r"""(?x) api | access | secret | private | priv | account | signing | sign | encryption
    | encrypt | master | licen[cs]e | subscription | auth | app | client | admin | service | shared
    | preshared | hmac | jwt | aes | deploy | consumer | webhook | session | role | functions | unseal
    | recovery | basic"""
# A name with one of these after its telling word is about a secret: `password_min_length`, `TOKEN_URL`.
_ABOUT = r"""(?x) (?: file | filename | path | dir | ur[li] | endpoint | host | port | name | id | type
    | kind | ref | arn | env | var | header | field | param | prefix | suffix | label | prompt | hint
    | message | msg | error | err | text | title | placeholder | description | help | input | form | length
    | len | min | max | size | count | limit | budget | usage | used | cost | ttl | timeout | expir\w+
    | lifetime | age | at | day | second | minute | hour | m | time | interval | policy | rule | regex
    | pattern | format | mode | method | algorithm | alg | encoder | encoding | hasher | validator
    | strength | required? | enabled? | disabled? | reset | changed? | rotation | stdin | fd | command | cmd
    | helper | provider | source | store | storage | manager | service | class | scope | issuer | audience
    | version | index | user | username | email | login | merge | remote | status | state | rate | round
    | attempt | authentication | encryption | location | backend | strategy | check | valid | scanning
    | detection | list | map | column | level | threshold | page | route | domain | selector | template
    | schema | config | option | setting | alias | region | address | weight | through | py | go | j | t
    | tsx | jsx | r | rb | java | md | json | ya?ml | txt | sh | toml | html | com | io )s?"""
# So is one with one of these before it: `has_password`, `next_token`.
_ASKS = (
    r"is|has|use|uses|no|skip|ask|allow|enable|disable|require|show|hide|update|max|min|num|total|existing"
)
_OTHER_PASS = r"proxy|fastcgi|uwsgi|grpc|led|gpio|version|one|two|single|multi|first|second|render|compiler"
_OTHER_TOKEN = r"""(?x) next | prev | page | continuation | [eb]os | pad | unk | sep | cls | mask | stop
    | start | end | per | first | last | cancel\w* | design | color | input | output"""
_OTHER_KEY = r"""(?x) public | pub | publishable | cache | sort | primary | foreign | partition
    | idempotency | gpg | site | ssh | tls | ssl | host | s | object | redis | lock | hot | kms | routing
    | message | group | project"""


def words_of(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]


@lru_cache(maxsize=4096)
def says(name: str) -> Says:
    words = words_of(name)
    if not words or re.fullmatch(_ASKS, words[0]) or name in ("PWD", "OLDPWD"):
        return Says.NOTHING
    found = Says.NOTHING
    for index in reversed(range(len(words))):
        is_whose = words[index] == "user" and words[0] == "password"
        if re.fullmatch(_ABOUT, words[index]) and len(words[index]) > 1 and not is_whose:
            break
        found = max(found, _word_says(name, words, index), key=lambda one: one.value)
    return found


def _word_says(name: str, words: list[str], index: int) -> Says:
    word, before = words[index], words[index - 1] if index else ""
    is_last = index == len(words) - 1
    if name == "pwd" or (before, word) in _TOKEN_PAIRS:  # `pwd` is as often the working folder.
        return Says.TOKEN
    if word == "pat" and index and name.isupper():  # A personal access token.
        return Says.TOKEN
    if re.fullmatch(_PASSWORD, word):
        if word not in ("pass", "pin", "pw"):
            return Says.PASSWORD
        is_everyday = re.fullmatch(_OTHER_PASS, before)
        is_clear = is_last or (index and name.isupper()) or words[-1] == "code"
        return Says.PASSWORD if is_clear and not is_everyday else Says.NOTHING
    if word.startswith("token") and re.fullmatch(_OTHER_TOKEN, before):
        return Says.NOTHING
    if word.startswith("key") and re.fullmatch(_OTHER_KEY, before):
        return Says.MAYBE if name.isupper() and not before.startswith("pub") else Says.NOTHING
    is_of_secret_kind = re.fullmatch(_SECRET_KIND, before)
    if re.fullmatch(_TOKEN, word):
        return Says.TOKEN if is_last or is_of_secret_kind or name.isupper() else Says.MAYBE
    if not re.fullmatch(_MAYBE, word):
        return Says.NOTHING
    if is_of_secret_kind and word.startswith(("key", "auth", "tokens", "cred")):
        return Says.TOKEN
    if name == "_auth" or (name.isupper() and index and is_last):
        return Says.TOKEN
    # Most things called a key are not secret: a JSON key, a map's key.
    if word.startswith("key") and not name.isupper():
        return Says.NOTHING
    return Says.MAYBE


def names_a_secret(value: str) -> bool:
    """Whether a value is itself such a name, as in `password=new_password`."""
    if not re.fullmatch(r"[A-Za-z_.]{1,80}", value) or not (words := words_of(value)):
        return False
    return bool(re.fullmatch(r"pass(?:word|wd|phrase)?|pwd?|secret|token|key|creds?|auth|hash", words[-1]))
