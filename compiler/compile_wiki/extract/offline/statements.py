"""Turn what someone said into a statement that reads well on a page."""

import re

from compile_wiki.core.text.lines import GAP
from compile_wiki.core.text.sentences import sentences
from compile_wiki.extract.offline.cues import WHAT_IF

MAX_STATEMENT = 320

_NEW_SUBJECT = re.compile(r"(?i)(?:oh,? )?(?:also|and|btw|by the way|anyway|one more thing|separately)\b")
_LAYOUT = re.compile(r"```.*?(?:```|$)|(?:^| )(?:\d\.|#{2,}|\|)(?: |$)")
_BLOCK = re.compile(rf"{_LAYOUT.pattern}|(?<=:) - | - (?=[*`A-Z])")
_OPENING = re.compile(
    r"^(?:(?:[-*•#]+|\d{1,2}[.)]) +|\*\*"
    r"|(?:no+|nope|nah|yes|yeah|wait|stop|hey|hmm+|ugh|oh|ah|well|right|good|great|fine|thanks|sorry|again|now"
    r"|note|important|reminder|one more thing|new rule|rule|correction|change of plan|to be clear"
    r"|(?:that|this)(?:'s| is) (?:wrong|not (?:right|correct)))(?: ?[,.:!—–]+| -) *"
    r"|(?:ok|okay|alright|also|and|but|so|please|pls|actually|btw|by the way|fyi|(?:yes|yeah|oh) (?:and|but)"
    r"|no(?= (?:we|i|use|don))|as I said|like I said|I (?:already )?told you(?: to| that)?)\b[,:]? +)+",
    re.IGNORECASE,
)
_FRAME = re.compile(
    r"^(?:from now on|from here on|going forward|in (?:the )?future|for future reference|don't forget to"
    r"|(?:remember|keep in mind|bear in mind)(?: that| to|(?: this)?(?: for [\w ]+)?(?=[:,])))"
    r"[,:]? +(?:please )?"
    r"|,? (?:from now on|going forward|please|thanks|(?<=, )ok)(?=\W*$)",
    re.IGNORECASE,
)
_REASON = re.compile(
    r",? (?:because |(?=otherwise\b)|as (?=(?:that|it|this) \w+s\b))|, since |, (?=it(?:'s| \w+s)\b)"
    r"|(?:;| [-–—]|—) ?(?=(?:we|it|that|they|the|our|i)\b)",
    re.IGNORECASE,
)
_NAME = re.compile(r"\S*[_./`\d(A-Z]|(?:npm|pnpm|yarn|bun|uv|pip|git|pytest|ruff|npx)\b")
_FILE = re.compile(
    r"(?<![\w/.:~@-])((?:\.?[\w-]+/)*[\w-]+(?:\.[\w-]+)*\.(?:py|[jt]sx?|go|rs|rb|java|kt|c|h|cpp|cs|php|swift"
    r"|sh|sql|md|json|toml|ya?ml|ini|cfg|css|html|lock|proto))(?![\w/])"
)
_NOT_FILES = {"node.js", "next.js", "vue.js", "nuxt.js", "three.js", "d3.js", "express.js", "chart.js"}


def reply_sentences(reply: str) -> list[str]:
    """The sentences of Markdown that was put on one line, without its listings."""
    return [sentence for block in _BLOCK.split(reply) for sentence in sentences(block)]


def thoughts(text: str) -> list[str]:
    """Runs of sentences on one subject. They end at a "what if", since what follows belongs to it."""
    runs: list[tuple[int, int]] = []  # Where each starts and ends.
    end = 0
    for sentence in sentences(text):
        if WHAT_IF.search(sentence):
            break
        start = text.index(sentence, end)
        end = start + len(sentence)
        if runs and not _NEW_SUBJECT.match(sentence) and start - runs[-1][0] <= MAX_STATEMENT:
            start, _ = runs.pop()
        runs.append((start, end))
    return [text[start:end] for start, end in runs]


def span(text: str, run: list[str]) -> str:
    """A run of the text's sentences, just as it stands there."""
    spellings = (" ".join(run), "".join(run))  # Chinese and Japanese put no space between sentences.
    return next((spelling for spelling in spellings if spelling in text), max(run, key=len))


def is_prose(sentence: str) -> bool:
    """Whether it is whole, short enough for a page, and no piece of a table, list or listing."""
    whole = 8 <= len(sentence) <= MAX_STATEMENT and GAP.strip() not in sentence
    return whole and not sentence.endswith(":") and not _LAYOUT.search(sentence)


def without_quotations(sentence: str) -> str:
    return re.sub(r'"[^"]*"|“[^”]*”', "“”", sentence)


def without_opening(sentence: str) -> str:
    """Without "No,", "By the way," or a bullet."""
    return _OPENING.sub("", sentence, count=1).replace("**", "")


def split_reason(sentence: str) -> tuple[str, str]:
    """What is asked, and why."""
    found = _REASON.search(sentence, 12)
    if not found or sentence.count("`", 0, found.start()) % 2:
        return sentence, ""
    return sentence[: found.start()], sentence[found.end() :]


def finished(text: str) -> str:
    """With a capital and a full stop, and no "from now on". Names of code keep their case."""
    text = _FRAME.sub("", text).strip().rstrip(",;:!?. ")
    if text and not _NAME.match(text):
        text = text[0].upper() + text[1:]
    return text if not text or text.endswith(("。", "！")) else f"{text}."


def worded(sentence: str) -> str:
    """Finished, and without its opening. A question stays one."""
    said = finished(without_opening(sentence))
    return f"{said[:-1]}?" if sentence.endswith("?") else said


def files_in(text: str) -> list[str]:
    return [file for file in dict.fromkeys(_FILE.findall(text)) if file.lower() not in _NOT_FILES]
