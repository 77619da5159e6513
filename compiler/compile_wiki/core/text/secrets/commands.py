"""The credential arguments of common tools. Flags with a telling name are found as assignments."""

import re
from collections.abc import Iterator

from compile_wiki.core.text.secrets import values
from compile_wiki.core.text.secrets.values import Span, is_placeholder

# For each flag, the tools that take a password after it.
_PASSWORD_FLAGS = {
    "-p": r"sshpass(?: -\w)*+\s*+\\?\s*+$|(?<!\S)login\s|mongo\w*|useradd|usermod|xfreerdp|rabbitmqadmin"
    r"|twine|cqlsh|cypher-shell|beeline|security |wpa_|rdesktop|couchbase-cli",
    "-P": r"sqlcmd|\bbcp |osql|isql|tsql|mosquitto_\w+|ipmitool|\bzip |unzip",
    "-a": r"(?:redis|valkey|keydb)-(?:cli|benchmark)",
    "-w": r"ldap[a-z]+ |security add-",
    "-N": r"ssh-keygen",
    "-k": r"openssl (?:enc|aes)|nuget push",
    "-s": r"slappasswd",
    "-A": r"snmp[a-z]+ ",
    "-X": r"snmp[a-z]+ ",
    "-b": r"gh secret set",
    "--body": r"gh secret set",
}
# These take it only joined to the flag. After a space comes a database or a file.
_JOINED_FLAGS = {"-p": r"mysql|mariadb|\b7z|\b(?:un)?rar "}
# These take a user, then a separator, then the password.
_USER_FLAGS = {
    "-u": r"curl|lftp|etcdctl",
    "-U": r"curl|smbclient|rpcclient",
    "-a": r"\b(?:https?|xh) ",
    "--user": r"curl|smbclient|etcdctl",
    "--proxy-user": r"curl",
    "--auth": r"\b(?:https?|xh) ",
    "--creds": r"podman|skopeo|buildah",
}
_FLAG = r"""-(?<![^\s"']-)(?:-(?:user|proxy-user|auth|creds|body)\b|[sSfLkiv]{0,4}u|[pPawNksAXbU])"""
_GAP = r"""(?:["'], ?|=|(?:[ \t]|[\\`^]\r?\n){0,100}+)"""

_SPACE = r"(?:[ \t]|\\\r?\n){1,100}+"
_FLAGS = rf"(?:-\S{{1,40}}+{_SPACE}){{0,6}}+"
_ARGUMENT = rf"""(?:"[^"\n]{{0,200}}"|'[^'\n]{{0,200}}'|\S{{1,200}}+){_SPACE}"""
_READER = r"password-stdin|with-token|sudo -s|passwd|passphrase-fd|secret (?:create|set|put)|kinit"
_PIPED_TO_READER = (
    rf"""(?=(?:"[^"\n]{{0,200}}"|'[^'\n]{{0,200}}'|\S{{1,200}}+)[\s\\]{{0,100}}+\|"""
    rf"(?:[^\n|]|\\\n){{0,200}}?(?:{_READER}))"
)
# What stands before a secret, by a word that it starts with.
BEFORE_SECRET = {
    "echo ": rf"echo {_FLAGS}{_PIPED_TO_READER}",
    "printf ": rf"printf (?:.%s(?:\\n)?. )?{_PIPED_TO_READER}",
    "<<<": r"<<<(?:(?<=stdin <<<)|(?<=token <<<)) ?",
    "htpasswd ": rf"htpasswd (?:-\w{{0,4}}(?:nb|bn)\w{{0,4}} {_FLAGS}"
    rf"|{_FLAGS}(?<=[bc] ){_ARGUMENT}){_ARGUMENT}",
    "rabbitmqctl ": rf"rabbitmqctl (?:add_user|change_password|authenticate_user) {_ARGUMENT}",
    "vault ": rf"vault (?:login|operator unseal) {_FLAGS}(?!\w{{1,20}}=)(?=\S{{8}})",
    "mc alias set ": rf"mc alias set (?:{_ARGUMENT}){{3}}",
    "net use": rf"net use(?:r(?<![a-z] net user) {_ARGUMENT}| [^\n]{{0,100}}?/user:\S{{1,80}}+ )(?!/)",
    "password for ": r"password for \S{1,100} ?= ?(?=')",
    "wifi connect ": rf"wifi connect {_ARGUMENT}password ",
    "identified ": r"""identified (?:with \w{1,40} )?by\s{1,40}(?:password )?(?=["']|\S{1,80};)""",
    "securestring": r"""securestring (?:-\w{1,20} ){0,3}(?=["'])""",
    "redis-cli ": r"redis-cli (?:-\w \S{1,80} ){0,4}auth (?:\w{1,40} (?=\w))?",
    "cargo login ": r"cargo login (?=\w\S{7})",
    " /p": r" /p(?:ass|assword)?:(?![\w.]{1,60}=)",
    "jwt.": r"""jwt\.(?:sign|verify|encode|decode)\((?:\w{1,40}|\{[^\n]{0,200}?\}), ?(?=["'])""",
    " pass:": r" pass:(?=\S)",
}


def after_flag(text: str, _lower: str, _hint: str) -> Iterator[Span]:
    position = 0
    while match := re.compile(f"({_FLAG})({_GAP})").search(text, position):
        position = match.end()
        flag = "-u" if match[1].endswith("u") else match[1]
        command = _command_before(text, match.start())
        if _takes(_PASSWORD_FLAGS, flag, command) or (not match[2] and _takes(_JOINED_FLAGS, flag, command)):
            start, end = values.argument(text, position)
        elif flag == "-b" and "curl" in command:
            start, end = _after(r"[\w.-]++=", text, values.argument(text, position))
        elif _takes(_USER_FLAGS, flag, command):
            start, end = _after(r"[^:%,]*+[:%,]", text, values.argument(text, position))
        else:
            continue
        position = max(position, end)
        if not is_placeholder(text[start:end]) and not text.startswith("-", match.end()):
            yield start, end


def _command_before(text: str, position: int) -> str:
    """The command so far, with the lines that it continues."""
    joined = re.sub(r"[\\`^]\r?\n", " ", text[max(position - 400, 0) : position])
    return re.split(r"\n|&&|; | \| ", joined)[-1]


def _takes(tools: dict[str, str], flag: str, command: str) -> bool:
    if flag not in tools:
        return False
    # In `docker run --name mongo -p 27017:27017`, the flag is docker's.
    is_dockers = flag == "-p" and re.search(r"(?:docker|podman|compose) (?:run|create)", command)
    if is_dockers and not re.search(r" -u ?\w| -h", command):
        return False
    return bool(re.search(tools[flag], command))


def _after(lead: str, text: str, span: Span) -> Span:
    """The part of an argument that follows `lead`, which may be quoted on its own. Empty without it."""
    match = re.compile(lead).match(text, *span)
    if not match:
        return span[1], span[1]
    if text[match.end() : match.end() + 2].strip("\"' \n") and (own := values.quoted(text, match.end())):
        return own
    return match.end(), span[1]


def after_words(text: str, lower: str, hint: str) -> Iterator[Span]:
    pattern, position = re.compile(BEFORE_SECRET[hint]), 0
    while match := pattern.search(lower, position):
        start, position = values.argument(text, match.end())
        if not is_placeholder(text[start:position]):
            yield start, position
