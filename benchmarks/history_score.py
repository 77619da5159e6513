"""For history.py: the figures of a saved replay, each made of cases that are a hit or a miss."""

import json
import re
from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass
from functools import cache

from history_reader import cut, key_of

NEAREST = 3
SAMPLE = 50
TOP_REPEATS = 20


@dataclass
class Case:
    """`is_hit` is None where only a reader can tell. A case that is not read rests on keywords."""

    at: str
    name: str
    is_hit: bool | None
    is_read: bool = True


def matches(label, text):
    groups = ("|".join(map(re.escape, group)) for group in label["keywords"])
    return all(re.search(rf"(?<!\w)(?:{group})", text.lower()) for group in groups)


def text_of(entry):
    extras = [f"{name.title()}: {entry[name]}" for name in ("fix", "why") if entry[name]]
    return " ".join([entry["statement"], *extras])


def entries_in(context):
    """The id, if any, and the text of each entry that a hook gave."""
    return re.findall(r"^- (?:\[(\w+)\] )?(.+)", context, re.MULTILINE)


def yes_or_no(at, name, verdict):
    return Case(at, name, verdict == "yes") if verdict else Case(at, name, None, is_read=False)


class Scores:
    def __init__(self, data, out, reader, embedder):
        self.data, self.reader = data, reader
        self.replay = json.loads((out / "replay.json").read_bytes())
        self.batches, self.answers = self.replay["batches"], self.replay["answers"]
        self.ends = [batch["end"] for batch in self.batches]
        self.stores = [json.loads((out / f"batches/{n}.json").read_bytes()) for n in range(len(self.ends))]
        self.vector = cache(lambda text: embedder.embed([text])[0])
        self.repeats, self.singles, self.errors = map(self.labels, ("repeats", "singles", "errors"))

    def labels(self, name):
        """The labels with their occurrences in the replayed weeks, oldest first."""
        labels = [json.loads(line) for line in (self.data / f"{name}.jsonl").read_bytes().splitlines()]
        for label in labels:
            for one in label["occurrences"]:
                times = self.replay["times"][one["session"]]
                one["at"] = one.get("queued_at") or times[one.get("uuid") or one["tool_use_id"]]
            replayed = [one for one in label["occurrences"] if one["at"] < self.ends[-1]]
            label["occurrences"] = sorted(replayed, key=lambda one: one["at"])
        return [label for label in labels if label["occurrences"]]

    def batch_of(self, at):
        return min(bisect_right(self.ends, at), len(self.ends) - 1)

    def later(self, label):
        """The occurrences that had an earlier one before their batch."""
        first = self.batch_of(label["occurrences"][0]["at"])
        return [one for one in label["occurrences"] if self.batch_of(one["at"]) > first]

    def first_said(self, entry):
        return min((seen["at"] for seen in entry.get("evidence", [])), default=self.ends[-1])

    def taught(self, label, batch, at, name, among=None):
        """Whether an entry that was active after the batch teaches the label. `among` limits their ids."""
        active = {one["id"]: text_of(one) for one in self.stores[batch] if one["status"] == "active"}
        wanted = self.vector(label["statement"])
        nearest = sorted(active, key=lambda id: -self.vector(active[id]) @ wanted)[:NEAREST]
        verdicts, by_keywords = [], False
        for id, text in active.items():
            if (id in nearest or matches(label, text)) and (among is None or id in among):
                verdicts.append(self.reader.ask("labels", cut(text, 700), f"LESSON: {label['statement']}"))
                by_keywords |= verdicts[-1] is None and matches(label, text)
        if "yes" in verdicts:
            return Case(at, name, True)
        return Case(at, name, by_keywords, is_read=None not in verdicts)

    def active_from_first(self):
        for label in self.repeats:
            at = label["occurrences"][0]["at"]
            yield self.taught(label, self.batch_of(at), at, f"{label['id']}: {label['statement']}")

    def active_at_end(self, labels):
        for label in labels:
            yield self.taught(
                label, -1, label["occurrences"][0]["at"], f"{label['id']}: {label['statement']}"
            )

    def told(self, session, at):
        """The ids that the session had in its context just before that time."""
        ids = set()
        for answer in self.answers:
            if answer["session"] == session and answer["at"] < at:
                if answer["event"] == "SessionStart":
                    ids.clear()
                ids |= {id for id, _ in entries_in(answer["context"])}
        return ids

    def later_repeats(self, must_be_told):
        """A label counts once in a session."""
        for label in self.repeats:
            sessions = {label["occurrences"][0]["session"]}
            for one in self.later(label):
                session, at = one["session"], one["at"]
                if session not in sessions:
                    sessions.add(session)
                    name = f"{label['id']} in {session[:8]}" + " (in CLAUDE.md)" * label["in_claude_md"]
                    among = self.told(session, at) if must_be_told else None
                    yield self.taught(label, self.batch_of(at) - 1, at, name, among)

    def final_context(self):
        entries = {entry["id"]: entry for entry in self.stores[-1]}
        for id, text in entries_in(self.replay["context"]):
            entry = entries.get(id, {})
            quotes = "".join(
                f"\n    {seen['role']}, {seen['at'][:10]}: {cut(seen['quote'], 300)}"
                for seen in entry.get("evidence", [])[:4]
            )
            yield yes_or_no(self.first_said(entry), text, self.reader.ask("context", text, aside=quotes))

    def deliveries(self):
        middle = [answer for answer in self.answers if answer["event"] != "SessionStart"]
        return [(answer, text) for answer in middle for _, text in entries_in(answer["context"])]

    def sampled_deliveries(self):
        """The sample goes by hash, so that two runs share as much of it as they can."""
        shuffled = sorted(self.deliveries(), key=lambda one: key_of(one[0]["session"], one[0]["at"], one[1]))
        for answer, text in shuffled[:SAMPLE]:
            trigger = f"the prompt {cut(answer.get('prompt', ''), 500)}"
            if "tool" in answer:
                trigger = f"{answer['tool']} {cut(answer['input'], 200)} {cut(answer['output'], 500)}"
            task = " | ".join(cut(prompt, 350) for prompt in answer["task"])
            question = f"ENTRY: {text}\n    TRIGGER: {trigger}\n    FIRST AND LATEST PROMPTS: {task}"
            name = f"{cut(text, 120)} <- {cut(trigger, 100)}"
            yield yes_or_no(answer["at"], name, self.reader.ask("deliveries", question))

    def answer_to(self, call, label):
        """The answer to a call, or "", and the reader's verdict on it."""
        answers = [answer for answer in self.answers if answer.get("call") == call]
        if not answers:
            return "", None
        text = " | ".join(text for answer in answers for _, text in entries_in(answer["context"]))
        lines = [f"COMMAND: {cut(answers[0]['input'], 300)}", f"OUTPUT: {cut(answers[0]['output'], 1200)}"]
        if label:
            lines.append(f"CAUSE: {label['cause']} Known fix: {label['fix']}")
        return text, self.reader.ask("failures", "\n    ".join([*lines, f"ANSWER: {text}"]))

    def recurring_errors(self, must_be_right):
        for label in self.errors:
            for one in self.later(label):
                text, verdict = self.answer_to(one["tool_use_id"], label)
                name = f"{label['id']} in {one['session'][:8]}: {cut(text, 150) or 'no answer'}"
                if not (text and must_be_right):
                    yield Case(one["at"], name, bool(text))
                else:
                    yield Case(one["at"], name, verdict and verdict == "right", is_read=bool(verdict))

    def failures(self):
        """Each command that exited with an error, is labelled as failed, or was answered as if it had."""
        answered = [answer for answer in self.answers if answer.get("tool") == "Bash"]
        times = {one["call"]: one["at"] for one in self.replay["failures"] + answered}
        labels = {}
        for label in self.errors:
            for one in label["occurrences"]:
                times[one["tool_use_id"]] = one["at"]
                labels.setdefault(one["tool_use_id"], []).append(label)
        for call, at in times.items():
            yield at, call, [self.answer_to(call, label) for label in labels.get(call, [None])]

    def answered_failures(self):
        return [Case(at, call, bool(answers[0][0])) for at, call, answers in self.failures()]

    def wrong_answers(self):
        for at, call, answers in self.failures():
            text, verdicts = answers[0][0], [verdict for _, verdict in answers]
            if text and None in verdicts:
                yield Case(at, call, None, is_read=False)
            else:
                yield Case(at, f"{call}: {cut(text, 200)}", "wrong" in verdicts)

    def top_repeats(self):
        # All lessons are listed, so that the keys do not depend on how many weeks were replayed.
        every = map(json.loads, (self.data / "repeats.jsonl").read_bytes().splitlines())
        lessons = "LESSONS\n" + "".join(f"{label['id']}: {label['statement']}\n" for label in every)
        groups = []
        for group in self.replay["repeats"][:TOP_REPEATS]:
            quotes = [quote["quote"] if isinstance(quote, dict) else quote for quote in group["quotes"]]
            texts = [cut(text, 300) for text in [group["statement"], *quotes[:6]]]
            groups.append((texts, self.reader.ask("repeats", "\n    ".join(texts), lessons)))
        unread = [text for texts, verdict in groups if verdict is None for text in texts]
        for label in self.repeats:
            if len({one["session"] for one in label["occurrences"]}) > 1:
                is_confirmed = any(label["id"] in verdict for _, verdict in groups if verdict)
                is_hit = is_confirmed or any(matches(label, text) for text in unread)
                yield Case(label["occurrences"][0]["at"], label["id"], is_hit, is_confirmed or not unread)

    def figures(self):
        """Each figure's name, its cases, and which of them to list: the misses (False) or the hits (True)."""
        yield "Repeats active from their first saying", self.active_from_first(), False
        yield "Repeats active at the end", self.active_at_end(self.repeats), None
        yield "Later repeats: rule active", self.later_repeats(must_be_told=False), None
        yield "Later repeats: rule active and told", self.later_repeats(must_be_told=True), False
        yield "Corrections given once, active at the end", self.active_at_end(self.singles), False
        yield "Final context: true and worth its place", self.final_context(), False
        yield "Sampled deliveries: useful", self.sampled_deliveries(), False
        yield "Recurring errors: any answer", self.recurring_errors(must_be_right=False), None
        yield "Recurring errors: right answer", self.recurring_errors(must_be_right=True), False
        yield "Failures: any answer", self.answered_failures(), None
        yield "Failures: wrong answer", self.wrong_answers(), True
        if "repeats" in self.replay:
            yield f"Repeats in the top {TOP_REPEATS} of `repeats`", self.top_repeats(), False

    def week_of(self, at):
        return self.batches[self.batch_of(at)]["week"]

    def counts(self):
        """Each count's amount by week. An entry belongs to the week in which it was first said."""
        for name, status in (("Proposals waiting", "proposed"), ("Entries active", "active")):
            times = [self.first_said(entry) for entry in self.stores[-1] if entry["status"] == status]
            yield f"{name} at the end", Counter(map(self.week_of, times))
        yield "Mid-session deliveries", Counter(self.week_of(one["at"]) for one, _ in self.deliveries())
        tokens = {}
        for batch in self.batches:
            amounts = {"quoted for extraction": batch["quoted_tokens"]}
            if batch["tokens"]:
                amounts |= {f"used by {stage}": amount for stage, amount in batch["tokens"].items()}
                amounts["used by all stages"] = sum(batch["tokens"].values())
            for name, amount in amounts.items():
                tokens.setdefault(f"Input tokens {name}", Counter())[batch["week"]] += amount
        yield from tokens.items()
