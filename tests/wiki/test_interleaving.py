"""Compiles and a person's edits in a seeded random order: no edit is lost, and nothing deleted returns."""

import random
from dataclasses import dataclass, field

import pytest

from support.wiki import Wiki, git

STEPS = 40


@dataclass
class Expected:
    """What the person has a right to see."""

    statements: set[str] = field(default_factory=set)
    gone: set[str] = field(default_factory=set)
    pinned: set[str] = field(default_factory=set)
    pages: dict[str, str] = field(default_factory=dict)
    prose: list[str] = field(default_factory=list)


@dataclass
class Person:
    """Each of `steps` is one thing that may happen next. Several edits can pile up between compiles."""

    wiki: Wiki
    random: random.Random
    expected: Expected = field(default_factory=Expected)
    heard: list[str] = field(default_factory=list)

    def steps(self):
        edits = [self.reword, self.delete, self.add, self.move, self.pin, self.write_prose]
        return [self.compile] * 2 + [self.revert] + edits * bool(self.expected.statements)

    def new_statement(self):
        """Made-up words, so that no two statements look related."""
        words = ("".join(self.random.choices("bcdfghklmprtvz", k=7)) for _ in range(3))
        statement = "Always run `{} {} {}`.".format(*words)
        self.expected.statements.add(statement)
        return statement

    def pages(self):
        paths = sorted(self.wiki.project.wiki.glob("wiki_*.md"))
        return {path.stem.removeprefix("wiki_"): path.read_text("utf-8") for path in paths}

    def pick(self):
        statement = self.random.choice(sorted(self.expected.statements))
        return statement, next(name for name, text in self.pages().items() if statement in text)

    def drop(self, statement):
        self.expected.statements.remove(statement)
        self.expected.gone.add(statement)

    def put(self, line, statement):
        page = self.random.choice([*self.pages(), "mine"])
        self.wiki.write(self.pages().get(page, "# Mine\n\n") + line, page)
        self.expected.pages[statement] = page

    def compile(self):
        self.heard.append(self.new_statement())
        repeated = self.random.choice(self.heard)
        self.wiki.session().user(repeated)
        self.wiki.hear(self.heard[-1])
        self.check()

    def revert(self):
        """A compile that is taken back at once, by git or by `undo`."""
        self.compile()
        self.compile()
        self.drop(self.heard[-1])
        if self.random.random() < 0.6:
            git(self.wiki.project.wiki, "revert", "--no-edit", "HEAD")
        else:
            self.wiki.cli("undo")
        self.wiki.cli("run")
        self.check()

    def reword(self):
        old, page = self.pick()
        new = self.new_statement()
        self.wiki.replace(old, new, page)
        self.drop(old)
        if old in self.expected.pinned:
            self.expected.pinned.add(new)

    def delete(self):
        statement, page = self.pick()
        self.wiki.cut(statement, page)
        self.drop(statement)

    def add(self):
        statement = self.new_statement()
        self.put(f"* {statement}\n", statement)

    def move(self):
        statement, page = self.pick()
        self.put(self.wiki.cut(statement, page), statement)

    def pin(self):
        statement, page = self.pick()
        self.wiki.replace(statement, f"{statement} [APPROVED]", page)
        self.expected.pinned.add(statement)

    def write_prose(self):
        number = len(self.expected.prose)
        prose = self.random.choice([f"Note {number}.", f"## Mine {number}", f"```\n- code {number}\n```"])
        self.wiki.append(f"\n{prose}\n\n", self.pick()[1])
        self.expected.prose.append(prose)

    def check(self):
        active, pages, expected = self.wiki.active(), self.pages(), self.expected
        everything = "".join(pages.values())
        assert set(active) == expected.statements
        assert {text for text in active if active[text]["pinned"]} == expected.pinned & expected.statements
        assert [text for text in active if everything.count(text) != 1] == []
        assert [text for text in expected.gone if text in everything] == []
        assert [prose for prose in expected.prose if f"\n{prose}\n" not in everything] == []
        for statement in expected.statements & set(expected.pages):
            # The general page is only a waiting room: a topic that grows moves out of it.
            assert expected.pages[statement] == "general" or statement in pages[expected.pages[statement]]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_no_edit_is_lost_and_nothing_deleted_returns(wiki, seed):
    person = Person(wiki, random.Random(seed))
    for _ in range(STEPS):
        person.random.choice(person.steps())()
    person.compile()
