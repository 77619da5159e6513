"""Split Markdown into passages: a paragraph, with the list or the code that it introduces."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from compile_wiki.core.text.lines import one_line
from compile_wiki.core.text.markdown import masked, pieces, unescape

MAX_CODE_CHARS = 300
SHELLS = ("", "bash", "sh", "shell", "zsh", "console", "powershell", "ps1", "cmd")

_LABEL = re.compile(
    r"(?:[*_]{2}|^[ \t]*(?=[a-z ]+:))(why|reason|how to apply)(?:[:.?][*_]{2}|[*_]{2}:|:)", re.I | re.M
)
_EMPHASIS = re.compile(
    r"""(?<![^\s("'“—])(\*\*|\*|_)(?=[^\s*_])(?!\.\w).{1,600}?(?<![\s*_])\1(?![\w/*]|\.\w)"""
)
_LINK = re.compile(r"!?\[([^\[\]]{0,200})\]\(([^()\s]{1,500})\)")
_WIKI_LINK = re.compile(r"\[\[([\w .-]{1,100})\]\]")
_SEE_ALSO = re.compile(
    r"(?:(?:\b[Ss]ee(?: also)?|Related):? |(?<=[.!?\"”] ))(?:\[\[[\w .-]+\]\][,;]? ?)+(?:\.|$)"
)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)


@dataclass
class Passage:
    heading: str
    label: str  # "why", "how", "more" for what goes on from the one before, or "" for the rule itself.
    lead: str
    items: list[str] = field(default_factory=list)
    source: str = ""  # All of it as it was written, long code included.
    in_list: bool = False

    @property
    def is_cross_reference(self) -> bool:
        return bool(re.match(r"[^`.]{0,30}\[\[", self.source))


def passages(markdown: str, split_lists: bool = True) -> list[Passage]:
    """With `split_lists`, each bullet of a list that nothing introduces is a passage of its own."""
    parser = MarkdownIt("commonmark").enable("table").disable("inline")
    reader = _Reader(markdown.split("\n"), split_lists)
    for node in SyntaxTreeNode(parser.parse(markdown)).children:
        reader.read(node)
    return reader.found


def plain(markdown: str) -> str:
    """Without emphasis, comments and links between memories, since an entry is plain text with code spans."""
    text = one_line(markdown)
    for link in reversed(list(_LINK.finditer(masked(text)))):
        label, target = text[slice(*link.span(1))], link[2]
        shown = f"{label} ({target})"
        if label and (label.strip("`") in target or target[0] == "#"):
            shown = target if "://" in target else label
        text = text[: link.start()] + shown + text[link.end() :]
    for _ in range(2):  # Emphasis may hold emphasis.
        cut = {
            at
            for found in _EMPHASIS.finditer(masked(text))
            for at in (*range(*found.span(1)), *range(found.end() - len(found[1]), found.end()))
        }
        text = "".join(character for at, character in enumerate(text) if at not in cut)
    return one_line(unescape("".join(part if is_code else _unlinked(part) for part, is_code in pieces(text))))


def _unlinked(text: str) -> str:
    return _WIKI_LINK.sub(r"\1", _SEE_ALSO.sub("", _COMMENT.sub("", text)))


class _Reader:
    def __init__(self, lines: list[str], split_lists: bool) -> None:
        self.lines, self.split_lists, self.heading = lines, split_lists, ""
        self.found: list[Passage] = []
        self.open: Passage | None = None  # The passage that a list or code would belong to.

    def source_of(self, node: SyntaxTreeNode) -> str:
        return "\n".join(self.lines[slice(*node.map)]) if node.map else ""

    def read(self, node: SyntaxTreeNode) -> None:
        source = self.source_of(node)
        if node.type == "heading":
            title = plain(node.children[0].content).rstrip(":")
            self.open = None
            if label := _LABEL.fullmatch(f"{title.rstrip('?')}:"):
                self.start(_label(label[1]), "", source)
            else:
                self.heading = "" if node.tag == "h1" and not self.found else title
        elif node.type == "paragraph":
            self.read_text(node.children[0].content)
        elif node.type == "html_block":
            self.read_text(re.sub(r"(?m)^\s*</?[\w-]+[^<>\n]*>|</[\w-]+>\s*$", "", _COMMENT.sub("", source)))
        elif node.type == "blockquote":
            for child in node.children:
                self.read(child)
        elif node.type == "hr":
            self.open = None
        elif node.type == "bullet_list" and self.stands_alone(node):
            before = len(self.found)
            for item in node.children:
                self.open = None
                self.read_text(_text_of(item), self.source_of(item))
            for passage in self.found[before:]:
                passage.in_list = True
            self.open = None
        else:
            passage = self.open or self.start("", "", "")
            passage.items += _items(node)
            passage.source += f"\n{source}"

    def stands_alone(self, bullets: SyntaxTreeNode) -> bool:
        """Whether each bullet is a rule of its own."""
        above = self.open
        is_introduced = above and not above.items and (above.label or above.lead.endswith(":"))
        has_labels = any(_LABEL.search(_text_of(item)) for item in bullets.children)
        return has_labels or (self.split_lists and not is_introduced)

    def read_text(self, text: str, source: str = "") -> None:
        first, *labelled = _LABEL.split(text)
        if (lead := plain(first)) and self.open and not (self.open.lead or self.open.items):
            self.open.lead = lead
            self.open.source += f"\n{first}"
        elif lead:
            self.start("", lead, first if labelled else source or first)
        for label, rest in zip(labelled[::2], labelled[1::2], strict=True):
            self.start(_label(label), plain(rest), f"{label}: {rest}")

    def start(self, label: str, lead: str, source: str) -> Passage:
        self.open = Passage(self.heading, label, lead, [], source)
        self.found.append(self.open)
        return self.open


def _label(text: str) -> str:
    return "how" if text.lower().startswith("how") else "why"


def _text_of(node: SyntaxTreeNode) -> str:
    """A list item with all that is nested in it. Labels keep a line of their own."""
    if node.type in ("inline", "html_block"):
        return node.content
    if node.type in ("fence", "code_block", "table"):
        return "; ".join(_items(node))
    text = ""
    for part in filter(None, map(_text_of, node.children)):
        is_open = text and not text.rstrip("*").endswith((".", ":", "!", "?", ";")) and not _LABEL.match(part)
        if is_open:
            text += ":" if node.type == "list_item" else ";"
        text = f"{text}\n{part}" if text else part
    return text


def _items(node: SyntaxTreeNode) -> list[str]:
    if node.type == "table":
        head, *rows = ([plain(_text_of(c)) for c in row.children] for row in node.walk() if row.type == "tr")
        return [", ".join(f"{n}: {cell}" for n, cell in zip(head, row, strict=False) if cell) for row in rows]
    if node.type in ("fence", "code_block"):
        return list(_code(node.content, node.info.strip().lower()))
    items = [text for item in node.children if (text := plain(_text_of(item)))]
    if node.type == "ordered_list":
        return [f"({number}) {item}" for number, item in enumerate(items, int(node.attrs.get("start", 1)))]
    return items


def _code(code: str, language: str) -> Iterator[str]:
    """Commands one by one, with their comments. Other code whole, if it is short."""
    lines = [line.strip() for line in code.replace("\\\n", " ").split("\n") if line.strip()]
    if language not in SHELLS or re.search(r"(?m)[│├└]|[{(:]\s*$|<<|^\s*(done|fi)\b", code):
        if 0 < len(text := " ⏎ ".join(lines)) <= MAX_CODE_CHARS:
            yield _span(text)
        return
    above = ""
    for line in lines:
        if line.startswith("#"):
            above = line.lstrip("# ")
            continue
        command, *beside = re.split(r"""\s#\s(?=[^"']*$)""", one_line(line).removeprefix("$ "), maxsplit=1)
        comment, above = "".join(beside) or above, ""
        yield f"{_span(command)} ({comment})" if comment else _span(command)


def _span(code: str) -> str:
    return f"`` {one_line(code)} ``" if "`" in code else f"`{one_line(code)}`"
