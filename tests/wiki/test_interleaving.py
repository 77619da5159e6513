"""Compiles, edits and accidents in a seeded random order: nothing is lost, and nothing deleted returns."""

import os
import random
import shutil
import time
from dataclasses import dataclass, field

import pytest

from support.wiki import Wiki, git

COPIES = ["{}.old", "{} copy", "{} (1)", "{}_backup", "{}-LAPTOP", "{}.sync-conflict-20260301", "wiki_saved"]
PAST, FUTURE = ["2026-03-01T10:00:00Z", "2001-01-01T00:00:00Z"], "2099-01-01T00:00:00Z"
TEN_YEARS = 10 * 365 * 86400


@dataclass
class Expected:
    """What the person has a right to see."""

    statements: set[str] = field(default_factory=set)
    procedures: set[str] = field(default_factory=set)
    gone: set[str] = field(default_factory=set)
    pinned: set[str] = field(default_factory=set)
    pages: dict[str, str] = field(default_factory=dict)
    prose: list[str] = field(default_factory=list)


@dataclass
class Person:
    """Each of `steps` is one thing that may happen next. Several edits can pile up between compiles."""

    wiki: Wiki
    random: random.Random
    monkeypatch: pytest.MonkeyPatch
    expected: Expected = field(default_factory=Expected)
    heard: list[str] = field(default_factory=list)
    copies: dict = field(default_factory=dict)

    def steps(self):
        edits = [self.reword, self.delete, self.add, self.move, self.pin, self.write_prose, self.add_steps]
        accidents = [self.copy, self.look_back, self.switch_profile, self.skew_file_times]
        compiles = [self.compile, self.compile, self.revert, self.revert_a_revert]
        return compiles + (edits + accidents) * bool(self.expected.statements)

    def made_up(self):
        """Made-up words, so that no two statements look related."""
        return " ".join("".join(self.random.choices("bcdfghklmprtvz", k=7)) for _ in range(3))

    def new_statement(self):
        statement = f"Always run `{self.made_up()}`."
        self.expected.statements.add(statement)
        return statement

    def pages(self):
        paths = sorted(set(self.wiki.project.wiki.glob("wiki_*.md")) - self.copies.keys())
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

    def hear(self):
        if self.heard:  # Said before whatever the person did to it since.
            self.wiki.session(self.random.choice(PAST)).user(self.random.choice(self.heard))
        self.heard.append(self.new_statement())
        self.wiki.hear(self.heard[-1], at=self.random.choice([*PAST, FUTURE]))

    def compile(self):
        self.hear()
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

    def revert_a_revert(self):
        self.compile()
        self.compile()
        for _ in range(2):
            git(self.wiki.project.wiki, "revert", "--no-edit", "HEAD")
            if self.random.random() < 0.5:
                self.wiki.cli("run")
        self.wiki.cli("run")
        self.check()

    def copy(self):
        """A page as it was some commits ago turns up under another name."""
        self.compile()
        folder, name = self.wiki.project.wiki, f"wiki_{self.pick()[1]}"
        commits = git(folder, "log", "--format=%H", "--diff-filter=AM", "--", f"{name}.md").split()
        text = git(folder, "show", f"{self.random.choice(commits)}:{name}.md")
        if "<!--" in text:  # Without an id, it is only what the person typed.
            path = folder / f"{self.random.choice(COPIES).format(name)}.md"
            path.write_text(text, "utf-8")
            self.copies[path] = text

    def look_back(self):
        """A rule is learned while an old commit is checked out, on a branch or on none."""
        self.compile()
        folder = self.wiki.project.wiki
        commit = self.random.choice(git(folder, "log", "--format=%H").split())
        git(folder, "checkout", *self.random.choice([["--detach"], ["-B", "old"]]), commit)
        self.hear()
        assert set(self.wiki.active()) == self.expected.statements | self.expected.procedures
        git(folder, "checkout", "main")
        self.wiki.cli("run")
        self.check()

    def switch_profile(self):
        """The other CLAUDE_CONFIG_DIR starts empty, or as a copy of this one."""
        old = os.environ["CLAUDE_CONFIG_DIR"]
        new = old.removesuffix("-work") if old.endswith("-work") else f"{old}-work"
        if not os.path.exists(new) and self.random.random() < 0.5:
            shutil.copytree(old, new)
        self.monkeypatch.setenv("CLAUDE_CONFIG_DIR", new)

    def skew_file_times(self):
        folder = self.wiki.project.wiki
        for file in sorted([*folder.parent.glob("*.jsonl"), *folder.glob("*.md")]):
            moment = time.time() + self.random.uniform(-TEN_YEARS, TEN_YEARS)
            os.utime(file, (moment, moment))

    def add_steps(self):
        steps = [f"{number}. Run `{self.made_up()}`." for number in (1, 2, 3)]
        title = f"Steps {len(self.expected.prose)}"
        self.wiki.append("\n".join(["", f"## {title}", "", *steps, "", ""]), self.pick()[1])
        self.expected.prose.append("\n".join(steps))
        self.expected.procedures.add(" ".join([f"{title}:", *steps]))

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
        assert set(active) == expected.statements | expected.procedures
        assert {path: path.read_text("utf-8") for path in self.copies} == self.copies
        assert {text for text in active if active[text]["pinned"]} == expected.pinned & expected.statements
        assert [text for text in expected.statements if everything.count(text) != 1] == []
        assert [text for text in expected.gone if text in everything] == []
        assert [prose for prose in expected.prose if f"\n{prose}\n" not in everything] == []
        for statement in expected.statements & set(expected.pages):
            # The general page is only a waiting room: a topic that grows moves out of it.
            assert expected.pages[statement] == "general" or statement in pages[expected.pages[statement]]


LONG_RUNS = [pytest.param(seed, 40, marks=pytest.mark.slow) for seed in range(1, 7)]


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "steps"), [(0, 8), *LONG_RUNS])
def test_no_edit_is_lost_and_nothing_deleted_returns(wiki, monkeypatch, seed, steps):
    person = Person(wiki, random.Random(seed), monkeypatch)
    for _ in range(steps):
        person.random.choice(person.steps())()
    person.compile()
