"""How errors, fixes, files and learnings hang together. It is derived from the store on demand."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from compile_wiki.core.learning import Learning
from compile_wiki.core.text.lines import wording
from compile_wiki.delivery.errors import learning_of
from compile_wiki.hook.shared.keywords import content_words
from compile_wiki.search.files import Files
from compile_wiki.store import Store

NodeType = Literal["file", "error", "fix", "learning", "component"]

MERMAID_EDGES = 200
LABEL_CHARS = 70


@dataclass(frozen=True)
class Node:
    type: NodeType
    id: str
    label: str
    status: str = ""  # A learning's.
    at: str = ""

    @property
    def key(self) -> str:
        return f"{self.type}:{self.id}"


@dataclass(frozen=True)
class Edge:
    source: str
    type: str
    target: str


@dataclass
class Graph:
    nodes: dict[str, Node] = field(default_factory=dict)
    edges: Counter[Edge] = field(default_factory=Counter)  # With how often each was seen.

    def link(self, source: Node, type: str, target: Node) -> None:
        self.nodes |= {source.key: source, target.key: target}
        self.edges[Edge(source.key, type, target.key)] += 1

    def only(self, keys: set[str]) -> "Graph":
        edges = Counter({e: times for e, times in self.edges.items() if {e.source, e.target} <= keys})
        return Graph({key: node for key, node in self.nodes.items() if key in keys}, edges)

    def error_prone(self) -> list[tuple[str, int]]:
        """Each file, by how many failures named it or were fixed in it."""
        fixes = {edge.source: edge.target for edge in self.edges if edge.type == "resolved"}
        named, fixed = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
        for edge, times in self.edges.items():
            if edge.type == "occurred_in":
                named[edge.target, edge.source] += times
            elif edge.type == "applied_to":
                fixed[edge.target, fixes.get(edge.source, edge.source)] += times
        totals = Counter[str]()
        for (file, _), times in (named | fixed).items():
            totals[self.nodes[file].label] += times
        return sorted(totals.items(), key=lambda item: (-item[1], item[0]))

    def around(self, subject: str) -> "Graph":
        """What touches a file, folder, component or id, with each error's fixes and each learning's past."""
        keys = self._find(subject)
        keys |= {end for e in self.edges if {e.source, e.target} & keys for end in (e.source, e.target)}
        chains = [{e.source, e.target} for e in self.edges if e.type in ("resolved", "supersedes")]
        while more := {key for ends in chains if ends & keys for key in ends} - keys:
            keys |= more
        return self.only(keys)

    def _find(self, subject: str) -> set[str]:
        nodes = self.nodes.values()
        if exact := {node.key for node in nodes if node.id == subject and node.type != "component"}:
            return exact
        path = subject.replace("\\", "/").removeprefix("./").strip("/")
        files = {node.key for node in nodes if node.type == "file" and f"/{path}/" in f"/{node.id}/"}
        words = set(content_words(subject))
        return files | {node.key for node in nodes if words and words <= set(content_words(node.label))}

    def to_json(self) -> dict[str, Any]:
        return {
            "nodes": [{**vars(node), "id": key} for key, node in self.nodes.items()],
            "edges": [{**vars(edge), "count": times} for edge, times in self.edges.items()],
            "error_prone": [{"file": file, "errors": errors} for file, errors in self.error_prone()],
        }

    def to_text(self) -> str:
        """The latest first, so that a decision stands above those that it replaced."""
        lines, leaving = [], defaultdict(list)
        for edge in self.edges:
            leaving[edge.source].append(edge)
        for node in sorted(self.nodes.values(), key=lambda node: node.at, reverse=True):
            if node.type in ("learning", "error", "fix"):
                facts = ", ".join(filter(None, (node.type, node.status, node.at[:10])))
                lines.append(f"{node.id.partition('@')[0]} ({facts}): {node.label}")
                for edge in leaving[node.key]:
                    lines.append(f"  {edge.type.replace('_', ' ')} {self.nodes[edge.target].id}")
        return "\n".join(lines)

    def to_mermaid(self) -> str:
        edges = [edge for edge, _ in self.edges.most_common(MERMAID_EDGES)]
        keys = [key for edge in edges for key in (edge.source, edge.target)]
        keys = keys or list(self.nodes)[:MERMAID_EDGES]
        names = {key: f"n{number}" for number, key in enumerate(dict.fromkeys(keys))}
        lines = [
            "flowchart LR",
            *(f'  {name}["{_mermaid_text(self.nodes[key])}"]' for key, name in names.items()),
        ]
        lines += [f"  {names[edge.source]} -->|{edge.type}| {names[edge.target]}" for edge in edges]
        if left_out := len(self.edges) - len(edges):
            lines.append(f"  %% {left_out} more edges: name a file or a component to see fewer")
        return "\n".join(lines)


def _mermaid_text(node: Node) -> str:
    text = f"{node.type}: {node.label[:LABEL_CHARS]}" + ("…" if len(node.label) > LABEL_CHARS else "")
    return "".join(char if char.isalnum() or char in " .,/-…" else f"#{ord(char)};" for char in text)


def build(store: Store, root: Path, *, with_errors: bool = True) -> Graph:
    graph = Graph()
    errors = store.failures.all() if with_errors else []
    learnings = {learning.id: learning for learning in store.learnings.all("active", "superseded")}
    recorded = [path for past in errors for path in past.files + past.fixed_files]
    files = Files(root, recorded + [path for learning in learnings.values() for path in learning.all_files()])
    for past in errors:
        error = Node("error", past.id, past.error, at=past.at)
        graph.nodes[error.key] = error
        for path in files.named_in(past):
            graph.link(error, "occurred_in", Node("file", path, path))
        if told := learning_of(store, past):
            fix = Node("fix", told.id, told.fix, at=past.at)
            graph.link(fix, "resolved", error)
            for path in files.meant(past.fixed_files, past.fix):
                graph.link(fix, "applied_to", Node("file", path, path))

    by_wording = {wording(learning.statement): learning for learning in learnings.values()}
    for learning in learnings.values():
        node = _node(learning)
        graph.nodes[node.key] = node
        if later := learnings.get(learning.superseded_by):
            graph.link(_node(later), "supersedes", node)
        if learning.status != "active":
            continue
        for path in files.meant(learning.all_files(), learning.text()):
            graph.link(node, "concerns", Node("file", path, path))
        for relation in learning.relations:
            name = relation["target"]
            other = learnings.get(name) or by_wording.get(wording(name))
            target = _node(other) if other else Node("component", name.lower(), name)
            graph.link(node, relation["type"], target)
    return graph


def _node(learning: Learning) -> Node:
    text = learning.text() if learning.status == "active" else learning.statement
    return Node("learning", learning.id, text, learning.status, learning.said_at)
