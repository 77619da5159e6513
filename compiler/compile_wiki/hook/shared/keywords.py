"""Split text into words for keyword search, in the same way for the index and for a query."""

STOP_WORDS = frozenset(
    """a about after all also am an and any are as at be because been before being both but by can could
    did do does doing done each else for from get got had has have he her here him his how i if in into is
    it its just let lets like ll me more most much my no nor not now of off on once one only or other our
    out over own please re s same she should so some still such t than that the their them then there these
    they this those through to too under until up us ve very want was we were what when where which while
    who why will with would yes you your d m don doesn isn""".split()  # noqa: SIM905
)
WHOLE = "="  # Before a term that is a whole identifier.
TOKENIZER = "porter unicode61 remove_diacritics 2"
_PUNCTUATION = {code: " " for code in range(128) if not chr(code).isalnum()}
_BETWEEN_NAMES = {code: " " for code in _PUNCTUATION if chr(code) not in "._"}


def _is_unspaced(char: str) -> bool:
    """Chinese, Japanese, Korean and Thai, where no space marks the end of a word or its stem."""
    return "\u3040" <= char <= "\u9fff" or "\uac00" <= char <= "\ud7af" or "\u0e00" <= char <= "\u0e7f"


def words(text: str) -> list[str]:
    """Lower-case words. Unspaced scripts become overlapping pairs of characters."""
    text = text.lower().translate(_PUNCTUATION)
    if text.isascii():
        return text.split()
    spaced, previous = [], " "
    for char in text:
        if _is_unspaced(char):
            spaced.append(f" {previous}{char} " if _is_unspaced(previous) else f" {char} ")
        else:
            spaced.append(char if char.isalnum() or "\u0300" <= char <= "\u0dff" else " ")
        previous = char
    return "".join(spaced).split()


def content_words(text: str) -> list[str]:
    """Each distinct word that carries meaning, in order."""
    return [word for word in dict.fromkeys(words(text)) if word not in STOP_WORDS]


def any_of(terms: list[str]) -> str:
    """An FTS5 query. Each term is quoted, so none can act as an operator."""
    return " OR ".join('"' + term.replace('"', '""') + '"' for term in terms)


def stem(word: str) -> str:
    """Crude, but enough to see that "retries", "retrying" and "retrier" are one word."""
    if not word.isascii() or not word.isalpha():
        return word
    for suffix in ("ations", "ation", "ings", "ing", "ers", "ed", "er", "es", "s"):
        if word.endswith(suffix) and len(word) - len(suffix) >= 3 and not word.endswith("ss"):
            word = word.removesuffix(suffix)
            break
    if len(word) > 3 and (word[-1] in "eiy" or word[-1] == word[-2]):
        word = word[:-1]
    return word[:7]


def terms(text: str) -> list[str]:
    """The distinct stems that could tell what a prompt or a learning is about."""
    stems = (stem(word) for word in content_words(text) if len(word) > 1 or not word.isascii())
    return [term for term in dict.fromkeys([*_identifiers(text), *stems]) if term not in _EVERYDAY]


def is_plain(word: str) -> bool:
    """Whether it is spelled as prose is, unlike `merge_tags`, `useCart`, `base64` and `retry.py`."""
    return word.isalpha() and (word[1:].islower() or word.isupper())


def names(text: str) -> list[str]:
    """The words that are spelled or called as code. `shop.load_cart` also gives `load_cart`."""
    whole = [word.strip("._") for word in dict.fromkeys(text.translate(_BETWEEN_NAMES).split())]
    parts = [part.strip("_") for word in whole if "." in word for part in word.split(".")]
    found = [word for word in whole + parts if not is_plain(word)]
    for before_call in text.split("(")[:-1]:
        found.append(before_call[-40:].translate(_BETWEEN_NAMES).rpartition(" ")[2].rpartition(".")[2])
    return list(dict.fromkeys(name.lower() for name in found if len(name) > 3 and name.isascii()))


def _identifiers(text: str) -> list[str]:
    """Names such as `merge_tags`, `useCart` and `retry.py`. A whole name counts on top of its parts."""
    found = (name.strip("._") for name in text.translate(_BETWEEN_NAMES).split())
    return [
        WHOLE + name.lower()
        for name in found
        if len(name) > 4 and ("_" in name or "." in name or not (name[1:].islower() or name.isupper()))
        if name[0].isalpha() and name.isascii()
    ]


# Stems that any request to a coding agent may hold, whatever its subject.
_EVERYDAY = frozenset(
    """add ad again alread alway anyth appl back bug call cas chang check clean cod com correct creat current
    don els end error ever everyth exampl exist expect fail fil find first fix follow func functio giv go good
    help implem includ instead issu keep know last lin look mak mayb must need nev new next nothing ok okay
    part problem project py put read real remov repo result return right run see set show someth start still
    sur tak test thank thing think tim try turn two updat us use used valu way well without work writ
    wrong""".split()  # noqa: SIM905
)
