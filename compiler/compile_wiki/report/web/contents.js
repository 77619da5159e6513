// The report's data, and the ways to look things up in it.

const contents = JSON.parse(document.getElementById("contents").textContent);
const entries = new Map(contents.entries.map((entry) => [entry.id, entry]));
const pages = new Map(contents.pages.map((page) => [page.name, page]));
const idsOn = (page) => page.sections.flatMap((part) => part.ids);
const pageOf = new Map(contents.pages.flatMap((page) => idsOn(page).map((id) => [id, page])));
const waiting = new Set(contents.waiting);

const newestFirst = contents.entries.toSorted(({ said_at: one }, { said_at: other }) => (one < other) - (one > other));
const active = newestFirst.filter((entry) => entry.status === "active");
const past = newestFirst.filter((entry) => entry.status !== "active" && entry.status !== "proposed");

const nodes = new Map(contents.graph.nodes.map((node) => [node.id, { ...node, edges: [] }]));
for (const edge of contents.graph.edges) {
  for (const end of new Set([edge.source, edge.target])) nodes.get(end).edges.push(edge);
}

const searchable = [...active, ...newestFirst.filter((entry) => entry.status !== "active")].map((entry) => {
  const { id, statement, why, fix, topic, kind, files, evidence } = entry;
  const texts = [id, statement, why, fix, topic, kind, ...files, ...evidence.map((seen) => seen.quote)];
  return { entry, text: texts.join("\n").toLowerCase() };
});

/** The entries that hold every word, the active ones first. */
function entriesWith(words) {
  const wanted = words.map((word) => word.toLowerCase());
  return searchable.filter(({ text }) => wanted.every((word) => text.includes(word))).map(({ entry }) => entry);
}
