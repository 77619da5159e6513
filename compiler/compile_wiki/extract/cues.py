"""How people word a standing instruction, and how they word things that only look like one."""

import re
from typing import NamedTuple

from compile_wiki.learning import Kind


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


class Cue(NamedTuple):
    pattern: re.Pattern[str]
    kind: Kind
    doubt: str = ""  # Why a person must confirm it; "" if the wording leaves no doubt.


_VERB = (
    "(?:use|run|keep|put|write|add|make|name|call|prefer|avoid|store|check|ask|commit|push|test|log|return"
    "|raise|throw|import|include|update|create|follow|stick|treat|wrap|pass|set|send|deploy|release|publish"
    "|bump|tag|merge|rebase|squash|format|lint|document|prefix|start|open|reply|respond|mention|tell|leave"
    "|read|install|build|validate|ensure|edit|delete|remove|place|define|handle|pin|sign|target|work|ship"
    "|generate|regenerate|branch|review|support|require|mock|explain|show|give|embed|seed|do|don't|never|always)"
)
_DESCRIBING = (
    r"(?:\w+ed|\w+[^su\W]s|\w{3,}ing|mind|been|seen|had|got|heard|thought|knew|saw|did|again|a|an|the)"
)
_NOT = r"(?:do not|don['’]?t)"
_HERE = r"(?:this|our|the) (?:repo|repository|project|code ?base|team|monorepo|company)"
_THING = r"(?!(?:the|an?|this|that|these|those|it|my|your)\b)[^\s,]+(?: [^\s,]+){0,5}?"
_OVER = r"(?:not|never|instead of|rather than)"
_SCOPE = (
    r"(?:from now on|from here on|going forward|in (?:the )?future,|as a rule|by convention|at all times"
    r"|for future reference|in future sessions)"
)
_OCCASION = (
    r"(?:(?:before|after) (?:(?:every|each|any) \w+|committing|pushing|merging|releasing|deploying"
    r"|you (?:commit|push|merge)|opening a)|whenever|(?:every|each|any) ?time|everywhere)"
)
_OTHER_LANGUAGES = (
    r"\b(?:ab (?:jetzt|sofort)|von nun an|(?:verwende|benutze|nutze) (?:immer|nie|niemals)"  # German
    r"|a partir de (?:ahora|agora)|de ahora en adelante|daqui (?:em|pra) (?:diante|frente)"
    r"|(?:siempre|sempre|nunca) (?:usa|uses?|utiliza|utilices|ejecuta|execute|hagas|faça)"
    r"|(?:usa|use|utiliza|ejecuta) (?:siempre|sempre)|d'ora in poi|non usare mai"  # Romance languages
    r"|désormais,|dorénavant|à partir de maintenant|(?:utilise|lance)z? (?:toujours|jamais)"
    r"|(?:всегда|никогда не) \w+й(?:те)?|отныне|từ (?:giờ|nay)|luôn (?:luôn )?dùng|không bao giờ dùng)(?!\w)"
    r"|从现在开始|从现在起|以后(?:都|请|不要|一律)|永远不要|始终使用|一律使用|请记住"
    r"|今後は|これからは|(?:必ず|常に).{1,40}(?:ください|こと)|絶対に.{1,40}ないで"
    r"|앞으로는|항상 .{1,40}(?:세요|해줘)"
)
_CLAUSE = r"(?:^|[,;:] (?:and |but |so )?)"


def _cues(kind: Kind, *patterns: str, doubt: str = "") -> list[Cue]:
    return [Cue(_words(pattern), kind, doubt) for pattern in patterns]


_ONE_TASK = "It may have been meant for one task only."

# The first that matches a sentence decides, so the surest come first.
CUES = [
    *_cues(
        "preference",
        r"^I (?:always|never|generally|usually) (?:prefer|like|use)\b",
        r"^I prefer .+ (?:over|to|rather than)\b",
    ),
    *_cues("process", rf"^(?:(?:{_VERB} .*)?\b{_OCCASION}[^,]*, {_VERB}|{_VERB} .*\b{_OCCASION})\b"),
    *_cues(
        "convention",
        rf"^(?:always|never|{_NOT} ever),? (?:{_VERB}\b|(?!{_DESCRIBING}\b)\S+[ -]\S)",
        rf"^{_VERB} [^,;]+[,;] (?:and |but )?never \S",
        rf"^(?:when|if|for|in|before|after)\b[^,]+, (?:always|never) {_VERB}\b",
        rf"\b{_SCOPE}",
        r"\b(?:must|please|(?:sure|remember|you|need|have) to) (?:always|never) \w",
        r"(?<!this )(?<!that )\bshould (?:always|never) (?!have\b|happen)\w",
        rf"{_CLAUSE}we (?:always|never|only) (?!{_DESCRIBING}\b|get|see|need|have|want)\w",
        rf"^(?:use|prefer) {_THING},? (?:and )?(?:{_OVER}|over) {_THING}\W*$",
        rf"^{_NOT} use {_THING}[,;] use \S",
        rf"^we(?:'re| are)? (?:{_VERB}|using)\b.*(?:\w,? {_OVER}|\b(?:only|here|{_HERE}))\b",
        rf"^we (?:{_NOT}|no longer) (?:use|allow|support|commit|push|deploy|merge)\b",
        rf"^{_HERE} (?:only )?(?:uses|requires|follows|targets|(?:does not|doesn't) use)\b",
        rf"^in {_HERE},? (?:we )?{_VERB}\b",
        r"^(?:our|house|team) (?:\w+ )?(?:rule|convention|policy|standard)(?: here)?(?: is\b|:)",
        _OTHER_LANGUAGES,
    ),
    *_cues("fact", r"^(?:remember|keep in mind|bear in mind)(?: that\b|[:,])"),
    *_cues(
        "preference",
        r"^I(?: would|'d)? (?:prefer|rather|hate|dislike)\b",
        rf"\b(?:I|we) {_NOT} (?:really )?(?:want|like)\b",
        r"\b(?:I want|I'd like|I would like)\b.*(?:, not|\binstead of|\brather than|\bevery)\b",
        doubt=_ONE_TASK,
    ),
    *_cues(
        "process",
        rf"\b(?:remember to|next time|in general|{_NOT} forget|where(?:ver)? possible)\b",
        rf"^(?:when|if) (?:you|we|\w+ing)\b.+(?:, {_VERB}|\bshould)\b",
        doubt=_ONE_TASK,
    ),
    *_cues(
        "decision",
        r"\bwe(?:'re| are|'ve| have)? (?:use|using|decided|agreed|switched|moved)\b",
        r"\blet['’]?s (?:also |just )?(?:use|keep|(?:go|stick|switch|migrate|move) (?:to|with|for))\b",
        rf"^{_VERB} .*\b(?:instead of|rather than)\b",
        doubt=_ONE_TASK,
    ),
    *_cues(
        "convention",
        rf"^(?:{_NOT}(?! worry| know| think)|stop \w+ing|avoid|no more|only {_VERB}|use)\b",
        rf"{_CLAUSE}we {_NOT} (?!need|have|know|see|get)\w",
        r"^(?:make sure|ensure)\b|\bmust\b|\b(?:all|every|any|only)\b.+ should\b|\bshould (?:not|only|all)\b",
        doubt=_ONE_TASK,
    ),
]

COMMAND = _words(rf"^(?:{_VERB})\b")
NAMES_A_TOOL = _words(rf"^(?:just )?use ({_THING})(?: instead)?\.$")
QUESTION = _words(
    r"[?？]\W*$|^(?:¿|why|what|how|which|where|who|(?:is|are|does|did|was|should|can|could|would|will|do) "
    r"(?:we|you|i|there|they)\b|(?:is|are|does|did|was|should|can|could|would|will) (?:it|this|that|the)\b)"
)
POLITE_REQUEST = _words(r"^(?:can|could|would|will) (?:you|we) (?:please |just |also )*")
WHAT_IF = _words(
    r"\b(?:what if|suppose|supposing|imagine|pretend|hypothetically|let'?s say|if we (?:were|had|ever)"
    r"|I wonder|wondering|thinking (?:about|of|out loud)|not sure|used to|just kidding|for the sake of)\b"
)
HEDGE = _words(r"\b(?:maybe|perhaps|probably|might|possibly|I (?:think|guess|believe|feel)|ideally)\b")
ONE_OFF = _words(
    r"\b(?:for now|right now|just now|this time|this once|today|tonight|yet|temporarily|for the moment"
    r"|let me know|tell me|your best guess"
    r"|(?:for|in|on) this (?:one|task|pr|run|session|change|commit|test|case|experiment|demo|ticket))\b"
)
REPORTED = _words(r"\b(?:says|said|claims?|told|wrote|reads|according to|suggest(?:s|ed))\b")
INTRODUCES_PASTE = _words(
    r"\b(?:here(?:'s| is| are)|below|following|this|pasted?|got)\b[^.:]{0,60}\b(?:e-?mail|message|comments?"
    r"|review|readme|article|post|page|docs?|issue|ticket|output|logs?|error|text|feedback|prompt|thread)"
    r"\b[^.:]{0,60}:(?!\S)"
    r"|(?<!\bI )\b(?:says|said|wrote|it has|translate|summari[sz]e|proofread)\b[^.:]{0,60}:(?!\S)"
)
# With nothing before it, such a sentence cannot be understood on a page.
POINTS_BACK = _words(
    r"^(?:it|this(?! (?:repo|project|code ?base|team|monorepo))|that|these|those|they)\b"
    r"|^(?:\S+ ){1,3}(?:it|that|this|them|those|these|so)(?: again| like that| here)?\W*$"
    r"|\b(?:do|like) (?:that|this|it)\b|\bthis (?:function|method|line|variable|file|loop|block)\b"
)
PASTED_WARNING = _words(r"\b(?:error|warning|failed|exception):|^\W+ (?:warn|info|error)\b")

# The assistant's findings about how something behaves, and its summaries of a rule that was settled.
FINDING = _words(
    r"\b(?:root cause|the (?:real |actual )?(?:issue|problem|cause|culprit) (?:is|was)|turns out)\b"
    r"|^(?:\S+ ){1,6}(?:does ?n[o']t|can ?not|can't|silently|only (?:supports|works|accepts)|requires)\b"
)
FINDING_FRAME = _words(
    r"^.{0,40}?\b(?:(?:cause|issue|problem|culprit)(?: is| was|(?=:))|turns out)(?: that|:)? "
)
RECAP = _words(
    r"^\W*(?:(?:final|amended|agreed|new|updated|the) (?:rule|policy|convention|contract)|recap)\b[^.]*:"
)
LASTING_CHOICE = _words(
    r"^(?:which|where|what)\b.*\b(?:use|go|live|method|approach|library|framework|format|convention|strategy)\b"
)
# Errors that come from how the machine or the project is set up, and so will come again.
SETUP_ERROR = _words(
    r"command not found|not recognized as|no module named|environment variable|is not set|not installed"
    r"|KeyError: '[A-Z_]+'|connection refused|ECONNREFUSED|configured to use|externally.managed"
    r"|requires? (?:python|node|go|java)|unsupported engine|no such table|relation \S+ does not exist"
)
SLIP = _words(r"(?:unknown|unrecognized|invalid|illegal) (?:option|argument|flag)|usage:|\bcd: ")
RISKY = _words(r"https?://|\bsudo\b|\brm -|--force|--no-verify|--insecure|--break-system|--hard\b|chmod 777")
LIST_NUMBER = re.compile(r"(?:^| )\d\.(?: |$)")
