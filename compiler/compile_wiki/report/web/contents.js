// The report's data, and the ways to look things up in it.

const contents = JSON.parse(document.getElementById("contents").textContent);
const entries = new Map(contents.entries.map((entry) => [entry.id, entry]));
const pages = new Map(contents.pages.map((page) => [page.name, page]));
const idsOn = (page) => page.sections.flatMap((part) => part.ids);
const pageOf = new Map(contents.pages.flatMap((page) => idsOn(page).map((id) => [id, page])));
const waiting = new Set(contents.waiting);
const errors = new Map(contents.errors.map((error) => [error.id, error]));
const guardsOf = Map.groupBy(contents.guards, (guard) => guard.learning);
const replacedBy = Map.groupBy(contents.entries, (entry) => entry.status === "superseded" && entry.superseded_by);

const latestFirst = (one, other) => (one < other) - (one > other);
const newestFirst = contents.entries.toSorted((one, other) => latestFirst(one.said_at, other.said_at));
const active = newestFirst.filter((entry) => entry.status === "active");
const past = newestFirst.filter((entry) => entry.status !== "active" && entry.status !== "proposed");
const commonErrorsFirst = contents.errors.toSorted(
  (one, other) => other.sessions - one.sessions || latestFirst(one.occurrences[0].at, other.occurrences[0].at),
);
const recurringErrors = commonErrorsFirst.filter((error) => error.sessions > 1);

const nodes = new Map(contents.graph.nodes.map((node) => [node.id, { ...node, edges: [] }]));
for (const edge of contents.graph.edges) {
  for (const end of new Set([edge.source, edge.target])) nodes.get(end).edges.push(edge);
}

const errorsIn = new Map(contents.graph.error_prone.map(({ file, errors }) => [file, errors]));
/** The files' nodes, those with the most errors first. */
const files = [...nodes.values()]
  .filter((node) => node.type === "file")
  .sort((one, other) => (errorsIn.get(other.label) ?? 0) - (errorsIn.get(one.label) ?? 0));

const otherEnd = (edge, node) => nodes.get(edge.source === node.id ? edge.target : edge.source);
const neighbours = (node) => node.edges.map((edge) => otherEnd(edge, node));
const idOf = (node) => node.id.slice(node.id.indexOf(":") + 1);

/** The whole paths of the files that a node is linked to. */
function filesOf(key) {
  const node = nodes.get(key);
  const linked = node ? neighbours(node) : [];
  return linked.filter(({ type }) => type === "file").map(({ label }) => label);
}
