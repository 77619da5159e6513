"""How people word a standing instruction, and how they word things that only look like one."""

import re

from compile_wiki.core.learning import Kind


def cue(pattern: str) -> re.Pattern[str]:
    """A pattern that ignores case."""
    return re.compile(pattern, re.IGNORECASE)


# A closed list: "Always nice when..." and "Never picks up..." are no instructions.
_VERBS = """
    add allow amend annotate answer apply ask assert assume avoid branch build bump bypass cache call
    capitalise capitalize cast catch change check cite clean close comment commit compile confirm convert
    copy create declare define delete deploy disable do document drop edit embed enable encode encrypt end
    ensure escape execute explain export expose fetch fix follow force format generate give group guess
    handle hard hardcode ignore import include indent insert install invent keep label leave limit link
    lint list lock log make mark mention merge mock modify move mutate name nest open overwrite pad
    paginate parse pass pin place post prefer prefix print publish pull push put query quote raise read
    rebase rebuild reference reformat regenerate release rely remove rename reply require reset respond
    restart retry return reuse revert review rewrite round run sanitize save scope search seed send
    separate set share ship show sign silence skip sort specify spell split squash stage start stash stick
    store support suppress swallow sync tag target tell test throw touch treat trust type unwrap update
    upgrade upload use validate vendor verify wait work wrap write"""
_VERB = rf"(?:{'|'.join(_VERBS.split())}|don't|never|always)\b(?! into| out of)"
# Without "always" before it, "Build breaks after every merge" starts with a noun.
_NO_NOUN = (
    r"(?!(?:build|test|log|release|update|check|commit|push|merge|deploy|install|import|export|review|format"
    r"|lint|branch|link|list|work|support) (?!(?:the|an?|all|every|your|my|to|with|in)\b|`|\S+\.\w)|\w+ of\b)"
)
_NOT = r"(?:do not|don['’]?t)"
HERE = r"(?:this|our|the) (?:repo|repository|project|code ?base|team|monorepo|company)"
_THING = r"(?!(?:the|an?|of|this|that|these|those|it|my|your)\b)[^\s,]+(?: [^\s,]+){0,5}?"
_OVER = r"(?:not|never|instead of|rather than)"
SCOPE = (
    r"(?:from now on|from here on|going forward|in (?:the )?future(?: sessions)?|as a rule|by convention"
    r"|at all times)"
)
_OCCASION = (
    r"(?:(?:before|after) (?:(?:every|each|any) \w+|committing|pushing|merging|releasing|deploying"
    r"|you (?:commit|push|merge)|opening a)"
    r"|(?:whenever|(?:every|each|any) ?time)(?! (?:it|I|you are|you're)\b))"
)
# Elsewhere too it takes a command: "Ab jetzt läuft der Build wieder" only reports.
_SCOPE_ABROAD = (
    r"(?:ab (?:jetzt|sofort)|von nun an|a partir de (?:ahora|agora)|de ahora en adelante|de agora em diante"
    r"|daqui (?:em|pra) (?:diante|frente)|d'ora in poi|désormais|dorénavant|à partir de maintenant|отныне)"
)
_VERB_ABROAD = (
    r"(?:bitte|verwende|benutze|nutze|schreibe?|führe|frage?|usa|use|utiliza|ejecuta|escribe|execute|escreva"
    r"|rode|esegui|scrivi|utilisez?|lancez?|écris|\w+й(?:те)?)\b(?! ich\b)"
)
_OTHER_LANGUAGES = (
    rf"^{_SCOPE_ABROAD},? (?:siempre |sempre |всегда )?{_VERB_ABROAD}",
    rf"^{_VERB_ABROAD}(?: \S+){{0,2}} (?:immer|nie|niemals|siempre|sempre|toujours|{_SCOPE_ABROAD})\b"
    r"(?! noch| wieder)",
    rf"^(?:{_SCOPE_ABROAD},? )?(?:nunca (?:uses?|utilices|hagas|edites|faça)|sempre (?:use|execute|rode)"
    r"|n'utilisez? jamais|non usare mai|(?:всегда|никогда не) \w+й(?:те)?|luôn (?:luôn )?dùng)\b",
    r"^(?:(?:以后|从现在开始|从现在起)，?(?:都用|请|不要|一律)|永远不要|始终使用|一律使用|请记住)[^吗呢]*$",
    r"^[^「]*(?:今後|これからは|必ず|常に|絶対に).+(?:ください|ないで|[るう]こと)。?$",
    r"(?:앞으로는|항상) .+(?:세요|해줘)\W*$",
)
_ORDER = rf"(?:(?:please|only|we|you|(?:make|be) sure to|you (?:must|should)) )*{_VERB}"

# Each is matched from the sentence's first word, so that nothing can frame it as another's words.
_CONVENTIONS = (
    rf"^(?:(?:(?:make sure|remember|I want you) to|you (?:must|should)) )?"
    rf"(?:always|never(?: ever)?|{_NOT} ever),? (?:{_VERB}|[`-])",
    rf"^{_NO_NOUN}{_VERB} [^,;]+[,;] (?:and |but )?never \S",
    rf"^(?:when|if|for|in|before|after) (?!the )[^,]+, (?:always|never) {_VERB}",
    rf"^{SCOPE}[,:]? {_ORDER}|^{_NO_NOUN}{_ORDER}.* {SCOPE}\W*$",
    rf"^(?!(?:the|it|its|this|that|these|those|there|I)\b)"
    rf"(?:\S+ ){{1,3}}(?:must|should) (?:always|never) {_VERB}",
    rf"^(?:we [^,]+, )?we (?:always|never|only) {_VERB}",
    rf"^(?:use|prefer) {_THING},? (?:and )?(?:{_OVER}|over) [^\s,]+(?: [^\s,]+)?\W*$",
    rf"^{_NOT} use {_THING}[,;] use \S",
    rf"^we (?!always|never)"
    rf"(?:{_VERB}.*(?:\w,? {_OVER}|\b(?:only|here|{HERE}))|(?:{_NOT}|no longer) (?:use|allow))\b",
    rf"^(?:{HERE} (?:only )?(?:uses|requires)\b|in {HERE},? {_ORDER})",
    rf"^(?:\w+ ){{1,2}}only in {HERE}\W*$|^no {_THING}, ever\b",
    rf"^(?:our|house|standing) (?:rule|convention)(?: here| for {HERE})?: {_ORDER}",
    *_OTHER_LANGUAGES,
)

# Wording that leaves no doubt. What is less sure is weighed in `signals`.
RULES: dict[Kind, re.Pattern[str]] = {
    "preference": cue(
        r"^I (?:always|never|generally|usually) (?:prefer|like|use)\b|^I prefer .+ (?:over|to|rather than)\b"
    ),
    "process": cue(rf"^(?:{_OCCASION}[^,]*, {_NO_NOUN}{_ORDER}|{_NO_NOUN}{_VERB} .*\b{_OCCASION})\b"),
    "convention": cue("|".join(_CONVENTIONS)),
    "fact": cue(
        r"^remember(?: that\b|(?: this)?(?: for [\w ]+)?:)(?!.*\b(?:was|were|had|when|time|I|now)\b)"
    ),
}

LASTING = cue(rf"\b(?:always|never|{SCOPE})")
# It holds for some period, or somewhere else.
NARROWED = cue(
    r"\b(?:while|during|as long as|before \w+day|(?:old|other|last|previous) (?:job|team|company))\b"
)
# What may surround a rule: a reason after it, a complaint before it, or a sign that it is for the agent.
EXPLAINS = cue(r"(?:it(?:'s| (?!was)\w+s)|we (?:had|got)|otherwise|because|I(?:'d)? (?:rather|prefer))\b")
REPROACH = cue(r"\byou(?:'ve| have| just| keep| \w+ed| broke| forgot| ran| did| left)\b|\bagain\b")
ADDRESSED = cue(rf"\b(?:{SCOPE}|{_SCOPE_ABROAD}|{HERE}|remember|by the way|btw)\b|今後|以后|앞으로")
IRONY = cue(
    r"\b(?:oh|ah|yeah|yes|wow),? (?:great|brilliant|sure|right|perfect|wonderful|yes)"
    r"|^(?:sure|brilliant|genius|wonderful|fantastic)\b|\b(?:great|brilliant) (?:idea|plan|job)"
    r"|\b(?:so well|go wrong|why not|who needs|obviously|clearly|of course|apparently|totally|lol|haha\w*)\b"
    r"|\b(?:we|I) (?:just |all )?love\b| /s\b|[🙄🙃😂🤡]"
)
COMMAND = cue(rf"^{_VERB}")
NAMES_A_TOOL = cue(rf"^(?:just )?use ({_THING})(?: instead)?\.$")
QUESTION = cue(
    r"[?？]\W*$|^(?:¿|(?:why|what|how|which|where|who)\b)|\b(?:or not|or false|, right|, oder)\W*$"
    r"|(?:^|, | [-—] )(?:(?:is|are|does|did|was|should|can|could|would|will) "
    r"(?:we|you|i|there|they|it|this|that|the)|do (?:we|you|i|they))\b"
)
ASKS_FOR_ADVICE = cue(r"^(?:(?:should|shall) (?:we|I)|(?:can|could) you (?:explain|tell|show|check))\b")
POLITE_REQUEST = cue(r"^(?:can|could|would|will) (?:you|we) (?:please |just |also )*")
WHAT_IF = cue(
    r"\b(?:what if|suppose|supposing|imagine|pretend|hypothetically|let'?s say|if we (?:were|had|ever)"
    r"|I wonder|wondering|thinking (?:about|of|out loud)|not sure|used to|just kidding|for the sake of)\b"
)
HEDGE = cue(r"\b(?:maybe|perhaps|probably|likely|might|possibly|I (?:think|guess|believe|feel)|ideally)\b")
ONE_OFF = cue(
    r"\b(?:for now|right now|just now|this time|this once|today|tonight|yet|temporarily|for the moment"
    r"|let me know|^tell me|your best guess"
    r"|(?:for|in|on) this (?:one|task|pr|run|session|change|commit|test|case|experiment|demo|ticket))\b"
)
REPORTED = cue(
    r"\b(?:says|said|claims?|told|wrote|reads|according to|suggest(?:s|ed)|gesagt|sagt|dijo|dit|disse)\b"
)
# With nothing before it, such a sentence cannot be understood on a page.
POINTS_BACK = cue(
    r"^(?:it|thats?|those|they)\b"
    r"|^(?:\S+ ){1,3}(?:it|that|this|them|those|these|so)(?: again| like that| here)?\W*$"
    r"|\b(?:do|like|we use) (?:that|it)\b|\b(?:this|these)\b(?! (?:repo|project|code ?base|team|monorepo))"
)
PASTED_WARNING = cue(r"\b(?:error|warning|failed|exception):|^\W+ (?:warn|info|error)\b")

FINDING_FRAME = cue(
    r"^.{0,40}?\b(?:(?:cause|issue|problem|culprit)(?: is| was|(?=:))|turns out)(?: that|:)? "
)
RECAP = cue(
    r"^\W*(?:(?:final|amended|agreed|new|updated|the) (?:rule|policy|convention|contract)|recap)\b[^.]*:"
)
