"""Whether what follows a telling name gives it a value."""

import re
from dataclasses import dataclass

from compile_wiki.core.text.secrets.names import Says
from compile_wiki.core.text.secrets.values import looks_random

SIGN = r"""(?x) (?P<closing> [\\"'`\]*]{0,5}+ )
    (?: (?: (?: \[\d{0,4}\] | \??:[ ]?[&\w][\w&'\[\]<>|.?; ]{0,30}?(?=[ ]=) | :[ ]?str | [ ]string )?
            [ \t]{0,40}+ (?P<equals> :=|\?=|=>|<-|[!=]==?|= )
          | [ \t]{0,40}+ (?P<colon> :(?!:)-? | ： ) (?:\*\*(?!\*))?
          | \)?[ ](?P<fallback> \|\| | \?\? | \?: | or(?=[ ]["']) )
          | [ ](?P<verb> (?:for[ ](?:the[ ])?[\w@.-]{1,40}[ ])?(?:is|was|to)(?:[ ]now)? ):?(?=[ ])
          | (?P<call> [,(] | \)[ ]\{ ) (?:\s{0,40}+(?:default=)?)
          | (?:[ ]\w{1,20}="[^"\n]{0,200}"){0,3} (?P<tag> > | </key>(?=\s{0,80}+<string>) )
            \s{0,80}+ (?:<!\[CDATA\[|<(?:value|string)>)?
        ) [ \t]{0,40}+
      | (?P<space> [ \t]{1,40}+ | \r?\n[ ]{0,40}+-[ ] ) )
    (?: (?<!=[ ])[\\`^]\r?\n[ \t]{0,80}+ )?"""
_LINE_LEAD = r"""\s*+(?:\d++[\t→:]\s*+)?(?:[-+>#*]\s*+)?(?:export )?["']?"""
SMALL_WORDS = r"""(?ix) \b(?: the | an? | is | are | was | be | to | of | for | from | in | if | not | no
    | and | or | with | by | as | it | this | that | must | should | can | will | see | use | used | when
    | too | you )\b"""
_HELP_TEXT = r"[A-Z][a-z]+ [a-z]|[A-Z_]++(?:\s\s|\]|$)|-|(?:flag|option|argument|support)s?\b"
_SETS_A_NAME = r"""(?x) (?: \bENV | \#define | \bsetx?(?:[ ]-\w++)? | \b(?i:setenv) | \bconfig(?:[ ]--\w++)?
    | \bSET | _param ) [ ]++ (?:"|//\S++)? $"""


@dataclass
class Name:
    text: str
    before: str  # On the same line.
    says: Says

    @property
    def is_flag(self) -> bool:
        return self.text.startswith("-")

    @property
    def is_setting(self) -> bool:
        return self.is_flag or self.text.isupper()

    @property
    def starts_line(self) -> bool:
        return re.fullmatch(_LINE_LEAD, self.before) is not None


def assigns(text: str, name: Name, sign: re.Match[str]) -> bool:
    """Whether this sign gives the name a value. A comma, a bracket or a space seldom does."""
    before, after = name.before, text[sign.end() : sign.end() + 200]
    if sign["call"] == "(":
        return bool(re.match(r"(?:.*\.)?(?:set|with|Set|With)[A-Z_]|.*\.password$|PASSWORD$", name.text))
    if sign["call"]:
        is_first = re.search(r"""\w\(\s?["']#?$""", before) or name.is_flag
        return bool(sign["closing"] and is_first) and not re.match(r"""["']-""", after)
    if sign["tag"]:
        return bool(re.search(r"""<(?:\w++:|key>)?$|<(?!label|a |button)[^<>]*(?:name|key)=["']$""", before))
    if name.text == "pass" and sign["colon"] and re.search(r"[a-z] $", before) and after.startswith("`"):
        return False  # The verb: "these would pass: `x`".
    if name.text == "PASS" and sign["colon"] and not name.before.isspace():  # A test's result.
        return False
    if sign["verb"] and name.text == "pass":
        return False
    if sign["colon"]:
        is_prompt = sign["closing"] == "" and re.match(r"""["'`](?:[\s),;]|$)""", after)
        is_path = before.endswith("/") and not before.endswith(":/") and not name.text.startswith("_")
        return not (
            is_prompt or is_path or before.endswith(("? ", '? "', "://")) or _is_modifier(before, after)
        )
    if sign["space"]:
        return _space_assigns(name, sign, after)
    if sign[0].startswith("= ") and name.is_setting and re.match(r"\\|\S++ ?[-=]", after):
        return False  # A shell's empty value, and then another word.
    return not re.match(r"""["'`](?:[\s),;]|$)""", after)  # The end of a string that holds the name.


def _space_assigns(name: Name, sign: re.Match[str], after: str) -> bool:
    """It does after a flag, after a word such as `ENV`, before a string, and in files such as .netrc."""
    before, is_password = name.before, name.says is Says.PASSWORD
    is_prose = re.match(SMALL_WORDS + r"(?:\s|$)", after)
    if sign["closing"] and not re.search(r"\bset[x ]|define ", before):
        return False
    if name.is_flag:
        return not (is_prose or re.match(_HELP_TEXT, after))
    if "\n" in sign["space"]:
        return False
    if re.search(_SETS_A_NAME, before):
        return not is_prose and (is_password or not name.text.isalpha())
    if name.text == "password" and re.search(
        r"\b(?:login|user|username|machine|mysqladmin.*) \S++ ++$", before
    ):
        return bool(re.match(r"\S++(?:[ \t]*+(?:\r?\n|$)| (?:machine|account|login) )", after))
    if re.match(r"""(?:[EN]?["']|\$\$)\S""", after):
        return is_password or name.starts_line or "_" in before[-20:] + name.text
    if name.text == "PASS":
        return False
    if is_password and name.starts_line and re.match(r"\S++[ \t]*+(?:\r?\n|$)", after):
        return not (name.text.istitle() or before.lstrip().startswith(("#", "*", "-")))
    if name.text.isupper() or name.text == "password":
        return bool(re.match(r"\w[^\s/\\]{5}|[\w+/=]{16}", after)) and looks_random(after.split()[0])
    return False


def _is_modifier(before: str, after: str) -> bool:
    """Whether this is the shell's `${TOKEN:+set}` or `${TOKEN:0:4}`, and not a default value."""
    return before.endswith("${") and bool(re.match(r"[+?]|\d{1,2}[:}]", after))
