"""How people word a standing instruction, and how they word things that only look like one."""

import re

from compile_wiki.core.learning import Kind


def words(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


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
HERE = r"(?:this|our|the) (?:repo|repository|project|code ?base|team|monorepo|company)"
_THING = r"(?!(?:the|an?|this|that|these|those|it|my|your)\b)[^\s,]+(?: [^\s,]+){0,5}?"
_OVER = r"(?:not|never|instead of|rather than)"
SCOPE = (
    r"(?:from now on|from here on|going forward|in (?:the )?future,|as a rule|by convention|at all times"
    r"|for future reference|in future sessions)"
)
_OCCASION = (
    r"(?:(?:before|after) (?:(?:every|each|any) \w+|committing|pushing|merging|releasing|deploying"
    r"|you (?:commit|push|merge)|opening a)"
    r"|(?:whenever|(?:every|each|any) ?time)(?! (?:it|I|you are|you're)\b))"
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
_GENERAL = r"^(?!(?:the|it|its|this|that|these|those|there)\b)"  # "The button must..." specifies one feature.

_CONVENTIONS = (
    rf"^(?:always|never|{_NOT} ever),? (?:{_VERB}\b|(?!{_DESCRIBING}\b)\S+[ -]\S)",
    rf"^{_VERB} [^,;]+[,;] (?:and |but )?never \S",
    rf"^(?:when|if|for|in|before|after)\b[^,]+, (?:always|never) {_VERB}\b",
    rf"\b{SCOPE}",
    r"\b(?:please|(?:sure|remember|you|need|have) to) (?:always|never) \w",
    rf"{_GENERAL}.*(?<!this )(?<!that )(?<!it )\b(?:must|should) (?:always|never) (?!have\b|happen)\w",
    rf"{_CLAUSE}we (?:always|never|only) (?!{_DESCRIBING}\b|get|see|need|have|want)\w",
    rf"^(?:use|prefer) {_THING},? (?:and )?(?:{_OVER}|over) {_THING}\W*$",
    rf"^(?:use|keep) {_THING} everywhere\b",
    rf"^{_NOT} use {_THING}[,;] use \S",
    rf"^we(?:'re| are)? (?:{_VERB}|using)\b.*(?:\w,? {_OVER}|\b(?:only|here|{HERE}))\b",
    rf"^we (?:{_NOT}|no longer) (?:use|allow|support|commit|push|deploy|merge)\b",
    rf"^{HERE} (?:only )?(?:uses|requires|follows|targets|(?:does not|doesn't) use)\b",
    rf"^in {HERE},? (?:we )?{_VERB}\b",
    rf"^(?!.*\b(?:is|are|happens?|occurs?|fails?|works?|\w+ed only)\b){_THING} only in {HERE}",
    rf"^no {_THING}, ever\b",
    r"^(?:our|house|team) (?:\w+ )?(?:rule|convention|policy|standard)(?: here)?(?: is\b|:)",
    _OTHER_LANGUAGES,
)

# Wording that leaves no doubt. What is less sure is weighed in `signals`.
RULES: dict[Kind, re.Pattern[str]] = {
    "preference": words(
        r"^I (?:always|never|generally|usually) (?:prefer|like|use)\b|^I prefer .+ (?:over|to|rather than)\b"
    ),
    "process": words(rf"^(?:(?:{_VERB} .*)?\b{_OCCASION}[^,]*, {_VERB}|{_VERB} .*\b{_OCCASION})\b"),
    "convention": words("|".join(_CONVENTIONS)),
    "fact": words(r"^(?:remember|keep in mind|bear in mind)(?: that\b|[:,])"),
}

COMMAND = words(rf"^(?:{_VERB})\b")
NAMES_A_TOOL = words(rf"^(?:just )?use ({_THING})(?: instead)?\.$")
QUESTION = words(
    r"[?？]\W*$|^(?:¿|why|what|how|which|where|who|(?:is|are|does|did|was|should|can|could|would|will|do) "
    r"(?:we|you|i|there|they)\b|(?:is|are|does|did|was|should|can|could|would|will) (?:it|this|that|the)\b)"
)
ASKS_FOR_ADVICE = words(r"^(?:(?:should|shall) (?:we|I)|(?:can|could) you (?:explain|tell|show|check))\b")
POLITE_REQUEST = words(r"^(?:can|could|would|will) (?:you|we) (?:please |just |also )*")
WHAT_IF = words(
    r"\b(?:what if|suppose|supposing|imagine|pretend|hypothetically|let'?s say|if we (?:were|had|ever)"
    r"|I wonder|wondering|thinking (?:about|of|out loud)|not sure|used to|just kidding|for the sake of)\b"
)
HEDGE = words(r"\b(?:maybe|perhaps|probably|likely|might|possibly|I (?:think|guess|believe|feel)|ideally)\b")
ONE_OFF = words(
    r"\b(?:for now|right now|just now|this time|this once|today|tonight|yet|temporarily|for the moment"
    r"|let me know|tell me|your best guess"
    r"|(?:for|in|on) this (?:one|task|pr|run|session|change|commit|test|case|experiment|demo|ticket))\b"
)
REPORTED = words(r"\b(?:says|said|claims?|told|wrote|reads|according to|suggest(?:s|ed))\b")
INTRODUCES_PASTE = words(
    r"\b(?:here(?:'s| is| are)|below|following|this|pasted?|got)\b[^.:]{0,60}\b(?:e-?mail|message|comments?"
    r"|review|readme|article|post|page|docs?|issue|ticket|output|logs?|error|text|feedback|prompt|thread)"
    r"\b[^.:]{0,60}:(?!\S)"
    r"|(?<!\bI )\b(?:says|said|wrote|it has|translate|summari[sz]e|proofread)\b[^.:]{0,60}:(?!\S)"
)
# With nothing before it, such a sentence cannot be understood on a page.
POINTS_BACK = words(
    r"^(?:it|this(?! (?:repo|project|code ?base|team|monorepo))|thats?|these|those|they)\b"
    r"|^(?:\S+ ){1,3}(?:it|that|this|them|those|these|so)(?: again| like that| here)?\W*$"
    r"|\b(?:do|like|we use) (?:that|this|it)\b"
    r"|\bthis (?:function|method|line|variable|file|loop|block)\b"
)
PASTED_WARNING = words(r"\b(?:error|warning|failed|exception):|^\W+ (?:warn|info|error)\b")

FINDING_FRAME = words(
    r"^.{0,40}?\b(?:(?:cause|issue|problem|culprit)(?: is| was|(?=:))|turns out)(?: that|:)? "
)
RECAP = words(
    r"^\W*(?:(?:final|amended|agreed|new|updated|the) (?:rule|policy|convention|contract)|recap)\b[^.]*:"
)
# Errors that come from how the machine or the project is set up, and so will come again.
SETUP_ERROR = words(
    r"command not found|not recognized as|no module named|environment variable|is not set|not installed"
    r"|KeyError: '[A-Z_]+'|connection refused|ECONNREFUSED|configured to use|externally.managed"
    r"|requires? (?:python|node|go|java)|unsupported engine|no such table|relation \S+ does not exist"
)
# A wrong folder or option, or a server's bad minute, teaches nothing.
PASSING_ERROR = words(
    r"(?:unknown|unrecognized|invalid|illegal) (?:option|argument|flag)|usage:|\bcd: "
    r"|service unavailable|bad gateway|gateway time-?out|too many requests"
)
RISKY = words(r"https?://|\bsudo\b|\brm -|--force|--no-verify|--insecure|--break-system|--hard\b|chmod 777")
