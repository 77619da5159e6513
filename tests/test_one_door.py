"""Seeded sequences of all that can happen to an entry. None that waits, is retired or is purged is told."""

import random
from dataclasses import dataclass
from pathlib import Path

import pytest

from compile_wiki.delivery import handoffs
from compile_wiki.team import claude_md, view
from compile_wiki.wiki import layout
from support.agent import Agent, failure_of
from support.models import article, item
from support.team import commit, put

SLOW_SEEDS = range(1, 5)


@dataclass
class Lesson:
    """An agent asks about its `subject`. Its `mark` is the word that only the answer has."""

    subject: str
    mark: str

    @property
    def rule(self):
        return f"Always run `{self.mark}` before you change {self.subject}.py."


class Story:
    def __init__(self, wiki, provider, seed):
        self.wiki, self.cli, self.provider, self.random = wiki, wiki.cli, provider, random.Random(seed)
        self.agent = Agent(wiki)
        self.lessons, self.sessions, self.done = [], [], []
        self.rows = []  # What `list --all` gave last.
        # What the person did is recorded here, so that a wrong status in the store cannot excuse a leak.
        self.forgotten, self.purged, self.the_teams = set(), set(), set()
        self.needs_review = False
        self.heard_by = set()  # The ways that told something, which shows that the questions are good ones.
        self.export = wiki.root.parent / "export.jsonl"

    def play(self, names):
        for name in names:
            self.done.append(name)
            getattr(self, name)()
            self.check()

    def new_lesson(self):
        self.lessons.append(Lesson(*("".join(self.random.choices("bcdfghklmprtvz", k=8)) for _ in range(2))))
        return self.lessons[-1]

    def new_session(self):
        session = self.wiki.session(at="")
        self.sessions.append(session.id)
        return session

    def marks_in(self, text):
        return {lesson.mark for lesson in self.lessons if lesson.mark in text.lower()}

    def pick(self, *statuses):
        rows = [row for row in self.rows if row["status"] in statuses]
        return self.random.choice(rows) if rows else None

    def marks_of(self, row):
        return self.marks_in(row["statement"] + row["fix"])

    def compile(self, *flags):
        self.cli("run", "--yes", *self.random.choice([["--provider", "offline"], []]), *flags)

    def say_rule(self):
        lesson = self.new_lesson()
        self.provider.items.append(item(lesson.rule, files=[f"{lesson.subject}.py"], importance=4))
        self.new_session().user(lesson.rule).assistant(
            f"Next steps: run {lesson.mark} on {lesson.subject}.py."
        )
        self.compile()

    def fill_a_page(self):
        """Enough rules on one topic for the model to write an article, which repeats them."""
        lessons, session = [self.new_lesson() for _ in range(5)], self.new_session()
        for lesson in lessons:
            self.provider.items.append(item(lesson.rule, topic=lessons[0].subject, importance=4))
            session.user(lesson.rule)
        self.cli("run", "--yes")

    def article(self, request):
        marks = ", ".join(sorted(self.marks_in(request.text))[:8])
        return article(request, f"When to run {marks}")

    def fix_failure(self, step="pip install -r {}/requirements.txt"):
        lesson = self.new_lesson()
        command, error = failure_of(lesson.subject)
        session = self.new_session().user("Go on.").fail(command, error)
        session.bash(step.format(lesson.mark)).bash(command, "ok")
        self.compile()

    def fix_dangerously(self):
        self.fix_failure("rm -rf ~/{}")

    def pull(self):
        """A teammate's file. It may say what the user has turned down."""
        turned_down = [lesson for lesson in self.lessons if lesson.mark in self.forgotten | self.purged]
        said = [one["quote"] for one in self.provider.items]
        known = [lesson for lesson in turned_down if lesson.rule in said]
        lesson = self.random.choice(known) if known else self.new_lesson()
        if not known:
            self.the_teams.add(lesson.mark)
        kind = "pattern"  # The CLAUDE.md block lists only patterns and pitfalls.
        put(f"git/theirs{len(self.done):02}.md", f"---\nkind: {kind}\n---\n\n{lesson.rule}\n")
        commit()

    def hold(self):
        """The agent asks for an entry back, which makes it wait."""
        if row := self.pick("retired"):
            self.agent.run("restore", row["id"])

    def switch_review(self):
        self.needs_review = not self.needs_review
        self.cli("config", "set", "review", "required" if self.needs_review else "optional")

    def accept(self):
        if row := self.pick("proposed", "retired"):
            self.cli("review", "--keep", row["id"])
            self.forgotten -= self.marks_of(row)

    def forget(self):
        if row := self.pick("active", "proposed"):
            self.cli("forget", row["id"])
            self.forgotten |= self.marks_of(row)

    def purge(self):
        if row := self.pick("active", "proposed", "retired"):
            self.cli("forget", row["id"], "--purge", "--yes")
            self.purged |= self.marks_of(row)

    def undo(self):
        self.forgotten -= self.marks_in(str(self.cli("undo", "--json")))

    def share(self):
        self.cli("share", "--claude-md")
        self.rows = self.cli("list", "--all", "--json")
        block = Path("CLAUDE.md").read_text() if Path("CLAUDE.md").exists() else ""
        self.expect_no_leak({"CLAUDE.md": block}, self.not_in_use())
        Path("CLAUDE.md").unlink(missing_ok=True)  # Hooks would leave out what it says.
        Path("code.txt").write_text(str(self.done))
        commit()

    def export_or_import(self):
        if self.export.exists():
            self.cli("import", self.export)
            self.export.unlink()
        else:
            self.export.write_text(self.cli("export"))

    def delete_on_page(self):
        if row := self.pick("active"):
            page = next(name for name, text in self.agent.from_files().items() if row["id"] in text)
            path = self.wiki.project.wiki / page
            blocks = path.read_text().split("\n- ")
            (at,) = [at for at, block in enumerate(blocks) if f"<!-- {row['id']}" in block]
            rest = "".join(blocks.pop(at).partition("\n\n")[1:])
            blocks[at - 1] += rest
            path.write_text("\n- ".join(blocks) + "\n")
            self.forgotten |= self.marks_of(row)

    def redo(self):
        self.compile("--redo")

    def not_in_use(self):
        active = {mark for row in self.rows if row["status"] == "active" for mark in self.marks_of(row)}
        stored = {mark for row in self.rows for mark in self.marks_of(row)}
        unreviewed = self.the_teams if self.needs_review else set()
        return (stored | unreviewed) - active | self.forgotten | self.purged

    def expect_no_leak(self, told, marks):
        leaks = {way: text for way, text in told.items() if self.marks_in(text) & marks}
        assert not leaks, f"A leak by {sorted(leaks)}, of {sorted(marks)}, after {self.done}: {leaks}"
        self.heard_by |= {way for way, text in told.items() if self.marks_in(text)}

    def check(self):
        if self.done[-1] in ("delete_on_page", "pull"):  # Any command would catch up, so hooks come first.
            at_once = self.agent.from_hooks([lesson.subject for lesson in self.lessons])
            # The hand-off follows once the edit has been read back.
            at_once["start"] = at_once["start"].partition("Hand-off of")[0]
            self.expect_no_leak(at_once, self.not_in_use())
        self.rows = self.cli("list", "--all", "--json")
        marks = self.not_in_use()
        subjects = [one.subject for one in self.lessons if one.mark in marks or one is self.lessons[-1]]
        told = self.agent.from_hooks(subjects) | self.agent.from_handoffs(self.sessions)
        told |= self.agent.from_files() | self.agent.from_tools(subjects) | self.agent.from_commands(subjects)
        self.expect_no_leak(told, marks)
        self.check_what_is_asked_for_by_name()

    def check_what_is_asked_for_by_name(self):
        """`list --all` and `show` give an entry that is not in use, and say that it is not."""
        listing = self.agent.run("list", "--all")
        self.expect_no_leak({"list --all": listing}, self.purged)
        if row := self.pick("proposed", "retired"):
            assert row["status"] in next(line for line in listing.splitlines() if row["id"] in line)
            assert "Not in use" in self.agent.run("show", row["id"])


STEPS = [
    *("say_rule", "say_rule", "fix_failure", "fix_dangerously", "pull", "hold", "switch_review", "accept"),
    *("forget", "forget", "purge", "undo", "share", "share", "export_or_import", "export_or_import"),
    *("delete_on_page", "redo"),
]


@pytest.fixture
def story(wiki, provider):
    wiki.cli("config", "set", "review", "optional")  # Hooks need a settings file.

    def make(seed):
        story = Story(wiki, provider, seed)
        provider.replies["article"] = story.article
        return story

    return make


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in SLOW_SEEDS)])
def test_no_entry_that_waits_is_retired_or_is_purged_reaches_an_agent(story, seed):
    story = story(seed)
    story.play(["fill_a_page" if seed % 2 else "say_rule", "fix_failure"])
    story.play(story.random.sample(STEPS, len(STEPS) if seed else 6))


@pytest.mark.slow
def test_every_way_that_is_checked_does_tell_an_active_entry(story):
    story = story(0)
    story.play(["fill_a_page", "say_rule", "fix_failure"])
    hooks = {"start", "subagent", "prompt", "file", "error", "hand-off"}
    tools = {"search_memory", "search_past_errors", "related", "context", "list", "graph", "search"}
    assert story.heard_by >= hooks | tools | {"MEMORY.md", "wiki_general.md"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("way", "steps", "module", "name", "leaky"),
    [
        ("hand-off", "say_rule forget", handoffs, "_without_unused", lambda store, handoff: handoff),
        (
            "MEMORY.md",
            "fill_a_page forget",
            layout,
            "summary_to_show",
            lambda store, t: store.pages.summary(t),
        ),
        ("start", "say_rule purge pull", view, "EVERYTHING", ""),
        ("CLAUDE.md", "switch_review pull share", claude_md, "_in_use", lambda *a: [*a[-1].entries.values()]),
    ],
    ids=range(4),
)
def test_a_leak_that_is_put_in_on_purpose_is_found(way, steps, module, name, leaky, story, monkeypatch):
    monkeypatch.setattr(module, name, leaky)
    with pytest.raises(AssertionError, match=rf"A leak by \[[^]]*'{way}'"):
        story(0).play(steps.split())
