"""Signs that a sentence will still matter in a later session. Few decide alone, so their weights add up."""

from collections.abc import Sequence
from re import Pattern
from typing import NamedTuple

from compile_wiki.core.learning import Kind
from compile_wiki.extract.offline import cues
from compile_wiki.extract.offline.cues import cue

WORTH_PROPOSING = 3
CLEAR_RULE = 2 * WORTH_PROPOSING


class Signal(NamedTuple):
    weight: float
    pattern: Pattern[str]
    kind: Kind | None = None


def score(signals: Sequence[Signal], text: str) -> float:
    return sum(signal.weight for signal in signals if signal.pattern.search(text))


def kind_of(text: str) -> Kind:
    return next((one.kind for one in PERSON if one.kind and one.pattern.search(text)), "convention")


_CLAUSE = r"(?:^|[,;:(—–] ?| - |\b(?:and|but|so|please|pls|just|also) )"
_NOT = r"(?:do not|don'?t)"

_PREFERENCE = cue(
    r"\b(?:I|we)(?: would|'?d| really| much| \w+ly)* (?:prefer|rather|hate|dislike"
    rf"|{_NOT} (?:\w+ )?(?:want|like))\b"
    r"|\b(?:my preference|not a fan|prefiero|prefiro|préfère|preferisco|bevorzuge|lieber|предпочитаю)\b"
    r"|我喜欢|我不喜欢|我不想|我希望|が好き|선호"
)
_CHOICE = cue(
    r"\b(?:let'?s|we'?ll|we will|I'?ll) (?:\w+ )?(?:use|keep(?! going)|stay|stick"
    r"|switch|migrate|adopt|standardi[sz]e"
    r"|go (?:with|for)|move to|(?:do|try) (?!(?:it|that|this|again|the|an?|some|all|one|\d+)\b))"
    r"|\b(?:decided|agreed|chose|settled on|went with|(?:go|going|stick|sticking) with|switched to|moved to"
    r"|on purpose|by design|deliberate(?:ly)?|intentional(?:ly)?|decidimos|entschieden|décidé|решили)\b"
    r"|决定|採用|にしよう|하기로"
)
_HABIT = cue(
    rf"\b(?:always|never|nobody|no one)\b|, ever\b|\b{cues.SCOPE}"
    r"|\b(?:siempre|sempre|nunca|jamás|toujours|jamais|immer|niemals|nie|altijd|nooit|zawsze|nigdy|всегда"
    r"|никогда|selalu|asla|her zaman|luôn|không bao giờ)\b"
    r"|总是|永远|一律|每次|以后|始终|统一|必ず|常に|毎回|絶対|今後|ことになって|항상|절대|앞으로|매번"
)
_BAN = cue(
    rf"{_CLAUSE}(?:{_NOT} (?!worry|know|think|see|understand|have|get)\w|(?:stop|quit) \w+ing|avoid\b)"
    rf"|\b(?:we|you) (?:{_NOT}|no longer) (?!know|see|get|think|understand)\w"
    r"|\b(?:not allowed|forbidden|banned|off.limits|(?:should|must)(?: not|n'?t)|no (?:uses|hagas)"
    r"|não (?:use|faça)"
    r"|n'utilise|non usare|не (?:используй|надо|нужно|делай)|нельзя|jangan|đừng)\b"
    r"|不要|禁止|不能|别用|ないで|하지 ?마|지 말"
)
_NONE_OF = cue(rf"{_CLAUSE}no (?!(?:idea|problem|worries|luck|change|errors?|it|i|that|the|thanks)\b)\w")
_DUTY = cue(
    r"\b(?:must|should|(?:has|have|needs?|supposed|ought) to|\w+ needs (?:an?|the)|mandatory|required"
    r"|deben?|tienen? que|hay que|devem?|doit|doivent|il faut|muss|müssen|soll(?:te|en)?|долж\w+|нужно|harus"
    r"|phải)\b"
    r"|必须|应该|需要|べき|なければ|해야"
)
_REMINDER = cue(
    r"\b(?:remember|(?:keep|bear) in mind|make sure|ensure|next time|in general|by default|usually|normally"
    r"|whenever|(?:every|each|any) ?time|where(?:ver)? possible|if possible|conventions?|policy|rule|standard"
    r"|I (?:already )?told you|you (?:keep|forgot)|(?:before|after) (?:you \w+|\w+ing))\b"
    r"|^(?:when|if) (?:you|we|\w+ing)\b|记住|覚えて|기억"
)
_CONTRAST = cue(
    r"\b(?:instead|rather than|in favou?r of|except(?:ion is)?|unless|(?:is|be|not) better"
    r"|too (?:slow|verbose|long|\w+y)"
    r"|en (?:vez|lugar) de|em vez de|au lieu de|plutôt|statt|invece|вместо)\b|(?:,|\band) not \S"
    r"|而不是|改用|ではなく|じゃなく|代わりに|대신|말고"
)
_PLACE = cue(
    r"\b(?:belongs?|lives?|go(?:es)?|stays?|(?:is|are) (?:kept|stored|defined)) (?:in|into|to|under|on|at)\b"
)
_MEANS = cue(
    rf"{_CLAUSE}(?:use|prefer|keep|follow|stick to|usa|utiliza|utilise|verwende|nutze|benutze|используй)\b"
    r"(?! going| it\b)|(?<!can )(?<!could )\b(?:we|you) (?:\w+ )?(?:use|using)\b|\bcan we (?:just )?use\b"
    r"|使用|を使|사용"
)
_WISH = cue(r"\bI(?: do)? want\b|\bI(?:'?d| would) like\b")
_LIMIT = cue(
    r"\b(?:(?:does ?n[o']?t|do ?n[o']?t|won'?t|can'?t|cannot) (?:support|allow|accept|handle|read|run on"
    r"|work (?:on|with|in))"
    r"|only (?:supports|works|accepts|runs)|requires|limit(?:ed)? (?:is|of|to)|at most|silently|deprecated"
    r"|source of truth|(?:is|are) (?:auto-?)?generated)\b"
)
_EVERY = cue(
    r"\b(?:all|every\w*|each|any(?:thing|where)|only|tod[oa]s|solo|tous|toutes|alle|nur|все|только)\b"
    r"|所有|全部|すべて|全て|모든"
)
_WE = cue(r"\b(?:we|our|ours|nosotros|nuestr\w+|wir|unser\w*|nous|notre|мы|у нас)\b|我们|うちの|우리")
_PRACTICE = cue(
    rf"{_CLAUSE}we (?!(?:need|have|want|can|could|should|will|are|were|had|did|got|see|also|\w+ed)\b)\w"
)
_REASON = cue(
    r"\b(?:because|since|otherwise|so that|or else|as (?:that|it|this)|porque|parce que|weil|sonst|perché"
    r"|потому что|иначе)\b|因为|否则|ので|だから|때문"
)
_NAME = cue(r"`|\w[_/.]\w|(?<!\w)--?[a-z]|\d|(?-i:[a-z][A-Z]|\b[A-Z]{2,}\b|(?<=[a-z] )[A-Z][a-z])")
_STORY = cue(
    r"\b(?:never mind|it (?:always|never)"
    r"|(?:always|never) (?:\w+ed|the|been|seen|had|got|saw|forget|fails?|gets?|shows?"
    r"|returns?)"
    r"|should (?:\w+ )?have|I (?:just )?(?:ran|tried|got|get|see|saw|thought|noticed))\b"
)
_THIS_TASK = cue(
    r"^(?:I|we) (?:\w+ )?need to (?:add|fix|create|implement|update)\b|\btests (?:still )?pass\b|"
    rf"\b(?:{_NOT} (?:\w+ ){{1,2}}anything|{_NOT} (?:fix|implement|start|stop|code)|in \d+ ?min\w*"
    r"|https?://|lines? \d+|(?:step|phase|option|task) \d|screenshot|image #\d)"
)

PERSON = [
    Signal(3, _PREFERENCE, "preference"),
    Signal(3, _CHOICE, "decision"),
    Signal(3, _HABIT),
    Signal(3, _BAN),
    Signal(2.5, _MEANS),
    Signal(2.5, _REMINDER, "process"),
    Signal(2, _CONTRAST),
    Signal(2, _LIMIT, "fact"),
    Signal(2, _NONE_OF),
    Signal(1.5, _PRACTICE),
    Signal(2, _DUTY),
    Signal(1.5, _PLACE),
    Signal(1, _WISH),
    Signal(1, _EVERY),
    Signal(1, _REASON),
    Signal(1, cue(rf"\b(?:{cues.HERE}|everywhere|across the|globally)")),
    Signal(0.5, cues.COMMAND),
    Signal(0.5, _WE),
    Signal(0.5, _NAME),
    Signal(-1.5, _THIS_TASK),
    Signal(-3, _STORY),
    Signal(-3, cues.REPORTED),
    Signal(-4, cues.ONE_OFF),
]

CORRECTS = cue(f"{_BAN.pattern}|{_HABIT.pattern}")

# A correction is likelier to last than other words, and more so if the assistant accepted it.
OBJECTS = cue(
    r"^\W*(?:\w{2,4}\W+)?(?:no+|nope|nah|nein|non|нет|wait|stop|actually|ugh|careful|hold on|wrong"
    r"|why (?:did|are|would) you)\b"
    r"|\b(?:(?:scrap|scratch|undo|revert) that|not (?:correct|right|what I|how we)"
    r"|(?:that|this)(?:'?s| is) wrong)|^(?:不对|不是|いや|違う|아니)"
)
CONCEDES = cue(
    r"^.{0,30}\b(?:you(?:'re| are) (?:\w+ )?right|good (?:point|call|catch|idea)|understood|noted|got it"
    r"|sorry"
    r"|I apologi[sz]e|my (?:mistake|bad)|I was wrong|makes sense|agreed|fair (?:point|enough))\b"
    r"|\b(?:from now on|going forward|I'll remember)\b"
)
SUGGESTS = cue(
    r"\b(?:(?:can|could|should|shall)(?:n'?t)? (?:we|you)|why (?:not|don'?t|aren'?t|are (?:we|you) not)"
    r"|(?:how|what) about|(?:is|would)(?:n'?t)? (?:it|that) (?:not )?(?:be )?(?:better|simpler|cleaner))\b"
)
STILL_BROKEN = cue(r"\b(?:still|same (?:error|thing|problem|issue|reason)|did ?n[o']?t (?:work|help|fix))\b")
CONFIRMS = cue(r"\b(?:that (?:was|did|fixed) it|(?:that|it) work(?:s|ed)|works now|fixed now|nice|perfect)\b")

CAUSE = cue(
    r"\b(?:root cause|(?:the|real|actual) (?:issue|problem|cause|culprit|reason|bug|catch|trick)"
    r"(?: here)?(?: is| was|:)|turns out|caused by|gotcha|found the (?:issue|problem|bug|cause)"
    r"|expected behaviou?r|by design)"
)
FIX = cue(r"\b(?:fix|solution|workaround|instead|avoids?|solves?|(?:has|have|needs?) to|must|so)\b")
_BEHAVES = cue(
    r"\b(?:does ?n[o']t|can ?not|can't|won't|only (?:\w+s|when|if)|requires|expects|ignores|skips|silently"
    r"|by default|not (?:supported|available|compatible)|(?:has|needs) to|must)\b"
)
_TRAP = cue(
    r"\b(?:fails?|crash\w*|hangs?|breaks?|segfault\w*|race|deadlock\w*|flak\w+|stale|lag|leaks?|times? out"
    r"|twice|limit\w*|incompatible|deprecated|thread.safe|cached?)\b"
)
_PROGRESS = cue(
    r"^(?:I|we|now|let|here|done|added|updated|fixed|removed|created|changed|committed|pushed|if you|you)\b"
    r"|\b(?:let me|let's|I'll|I will|I need|now|would|yet|(?:tests?|checks?) pass\w*)\b"
)

ASSISTANT = [
    Signal(2.5, CAUSE),
    Signal(1.5, _BEHAVES),
    Signal(1.5, cue(r"\b(?:because|due to|which (?:means|causes)|(?:that's|which is) why)\b")),
    Signal(1, _TRAP),
    Signal(1, cue("`")),
    Signal(0.5, _CONTRAST),
    Signal(-1, cues.HEDGE),
    Signal(-1.5, cue(r"\b(?:typo|misspel\w+|unused|off.by.one|syntax error|my)\b")),
    Signal(-2, _PROGRESS),
]

# Of the assistant's questions, those about how the project is built outlast those about what to do next.
QUESTION = [
    Signal(2, cue(r"\b(?:which|where|what|how)\b")),
    Signal(1, cue(r"\b(?:should|use|prefer)\b")),
    Signal(1, cue(r"\b(?:go|live|method|approach|library|framework|format|convention|strategy|stored?)\b")),
    Signal(-2, cue(r"\b(?:first|next|now|proceed|continue|start|want to do)\b")),
]
