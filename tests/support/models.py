"""Scripted answers for FakeProvider, by stage."""

import re

from support.provider import FakeProvider


def item(quote, statement=None, kind="convention", **fields):
    return {"quote": quote, "statement": statement or quote, "kind": kind, "topic": "tooling", **fields}


def stage_of(request):
    fields = request.schema["properties"]
    if request.schema.get("title") == "Reflected":
        return "reflect"
    return next(stage for field, stage in STAGES.items() if field in fields)


STAGES = {"learnings": "extract", "verdicts": "judge", "passages": "article"}
STAGES |= {"scores": "rerank", "operations": "upkeep", "entries": "import", "moves": "subjects"}
STAGES |= {"explanations": "errors"}


def new_entries(request):
    """The id and the words of each entry that an article is asked to take in."""
    return dict(re.findall(r"(?m)^- (\w{8}) \(\w+\): (.*)", request.text))


def article(request, description="Open before formatting"):
    """A sentence for each new entry, after the last sentence that was shown."""
    sentences = [{"text": f"Note: {text}", "cites": [id]} for id, text in new_entries(request).items()]
    shown = len(re.findall(r"(?m)^  \d+\. ", request.text))
    return {"passages": [{"after": shown, "sentences": sentences}], "description": description}


def pairs_in(request):
    """Each (number, new, old) that the judge is asked about."""
    for line in request.text.split("\n"):
        if line.startswith("NEW: "):
            new = line.removeprefix("NEW: ")
        elif found := re.match(r"\s+(\d+)\. OLD: (.*)", line):
            yield int(found[1]), new, found[2]


class ScriptedProvider(FakeProvider):
    """Returns each item whose quote is in the request, and the `relations` of pairs, in either order."""

    def __init__(self):
        super().__init__(self._answer)
        self.items, self.remarks, self.relations, self.replies = [], [], {}, {}

    def asked(self, stage):
        return [request for request in self.requests if stage_of(request) == stage]

    def _answer(self, request):
        stage = stage_of(request)
        if stage in self.replies:
            reply = self.replies[stage]
            return reply(request) if callable(reply) else reply
        if stage == "extract":
            return self.extracted(request)
        if stage == "judge":
            return {"verdicts": [self._verdict(*pair) for pair in pairs_in(request)]}
        if stage == "reflect":
            return {"operations": []}
        if stage == "subjects":
            return {"moves": []}
        if stage == "errors":
            return {"explanations": []}
        return {}

    def extracted(self, request):
        def quoted(items):
            return [one for one in items if " ".join(one["quote"].split()) in request.text]

        return {"learnings": quoted(self.items), "remarks": quoted(self.remarks)}

    def _verdict(self, number, new, old):
        relation = self.relations.get((new, old)) or self.relations.get((old, new), "distinct")
        return {"number": number, "relation": relation}
