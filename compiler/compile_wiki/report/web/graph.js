// The graph, drawn as clusters in three columns. One picture of it all would be unreadable when it is large.

const COLUMN = { error: 0, fix: 0, file: 1, component: 1, learning: 2 };
const COLUMN_TITLES = ["Errors and fixes", "Files and components", "Learnings"];
// Each column's left and right side, in hundredths of the width. The stylesheet has the same grid.
const SIDES = [[4, 32], [39, 59], [66, 96]];
const CLUSTER_SIZE = 12;
const SHOWN_FILES = 10;
const SHOWN_LINKS = 10;

/** The node and those nearest to it. */
function around(start, most) {
  const found = new Set([start]);
  for (const node of found) {
    for (const edge of node.edges) {
      if (found.size === most) return [...found];
      found.add(otherEnd(edge, node));
    }
  }
  return [...found];
}

/** Clusters around the busiest nodes, until every node is in one or is linked to the centre of one. */
function clusters() {
  const [found, covered] = [[], new Set()];
  for (const centre of [...nodes.values()].sort((one, other) => other.edges.length - one.edges.length)) {
    if (covered.has(centre)) continue;
    found.push(around(centre, CLUSTER_SIZE));
    for (const node of [...found.at(-1), ...centre.edges.map((edge) => otherEnd(edge, centre))]) covered.add(node);
  }
  return found;
}

function curve(one, other) {
  const [from, to] = one.column <= other.column ? [one, other] : [other, one];
  if (from.column === to.column) {
    const [x, bulge] = from.column ? [SIDES[from.column][1], 3] : [SIDES[0][0], -3];
    return `M${x} ${from.y}C${x + bulge} ${from.y} ${x + bulge} ${to.y} ${x} ${to.y}`;
  }
  const [left, right] = [SIDES[from.column][1], SIDES[to.column][0]];
  return `M${left} ${from.y}C${(left + right) / 2} ${from.y} ${(left + right) / 2} ${to.y} ${right} ${to.y}`;
}

function cluster(members, focus) {
  const columns = SIDES.map((_, at) => members.filter((node) => COLUMN[node.type] === at));
  const rows = Math.max(...columns.map((column) => column.length));
  const places = new Map(
    columns.flatMap((inColumn, column) =>
      inColumn.map((node, row) => [node.id, { column, y: row + (rows - inColumn.length + 1) / 2 }]),
    ),
  );
  const inside = (edge) => places.has(edge.source) && places.has(edge.target);
  const lines = [...new Set(members.flatMap((node) => node.edges.filter(inside)))].map((edge) =>
    svg("path", { d: curve(places.get(edge.source), places.get(edge.target)) }),
  );
  const box = (node) => nodeBox(node, node.edges.filter((edge) => !inside(edge)).length, node === focus);
  return html(
    "div.cluster",
    svg("svg", { viewBox: `0 0 100 ${rows}`, preserveAspectRatio: "none", "aria-hidden": true }, lines),
    columns.map((column) => html("div.column", column.map(box))),
  );
}

function nodeBox(node, unshown, isFocus) {
  const caption = [node.status === "superseded" && node.status, node.type, unshown && `· ${count(unshown, "more link")}`];
  const box = link(`a.node.${node.type}`, address("graph", node.id));
  // A box is too small for a deep path, whose end says the most.
  const short = node.label.replace(/(?<![\w./-])(?:[\w.-]+\/){2,}/g, "…/");
  const label = [html("small", caption.filter(Boolean).join(" ")), html("span", prose(short))];
  return fill(box, { title: node.label, "aria-current": isFocus }, label);
}

function diagram(groups, focus) {
  const titles = html("div.cluster.titles", COLUMN_TITLES.map((title) => html("h2.column", title)));
  return html("div.card.diagram", titles, batched("clusters", "div", groups, (members) => cluster(members, focus), 10));
}

function relation(edge, focus) {
  const other = otherEnd(edge, focus);
  const named = link("a", address("graph", other.id), prose(other.label));
  const verb = html("b", ` ${edge.type.replace("_", " ")} `);
  const sentence = edge.source === focus.id ? [`This ${focus.type}`, verb, named] : [named, verb, `this ${focus.type}`];
  return html("li", sentence, edge.count > 1 && html("span.muted", ` (${edge.count} times)`));
}

function fileFacts(node) {
  const failures = errorsIn.get(node.label);
  const known = entriesAbout(node).size;
  return line(failures && count(failures, "failure"), known && count(known, "entry", "entries"));
}

function linkedIds(node, types) {
  const neighbours = node.edges.map((edge) => otherEnd(edge, node));
  return new Set(neighbours.filter(({ type }) => types.includes(type)).map(idOf));
}

const entriesAbout = (node) => linkedIds(node, ["learning", "fix"]); // A fix has the id of its entry.

function fileRow(node, { pattern }) {
  const parts = [html("span", marked(node.label, pattern)), html("small", fileFacts(node))];
  return link("a.file-row", address("graph", node.id), parts);
}

/** With an empty field it lists `otherwise`. */
function fileFinder(otherwise) {
  return filtered("file", "Find a file by name", (words) => {
    const isWanted = ({ label }) => words.every((word) => label.toLowerCase().includes(word));
    const found = words.length ? files.filter(isWanted) : otherwise;
    if (found.length) return rows("files", found, fileRow, { size: SHOWN_FILES });
    return words.length > 0 && empty("No such file", "Only files that an error or a learning names are here.");
  });
}

function graphView(key) {
  if (key) return nodes.has(key) && nodeView(nodes.get(key));
  return [
    heading("Graph", "How errors, fixes, files and learnings hang together. Choose one to see its links."),
    files.length > 0 && section("Files, those with the most failures first", fileFinder(files)),
    nodes.size
      ? section("Clusters", diagram(clusters()))
      : empty("No links yet", "They appear when a learning or an error names a file."),
  ];
}

function nodeView(node) {
  const pictured = [...new Set([node, ...node.edges.map((edge) => otherEnd(edge, node))])].slice(0, CLUSTER_SIZE);
  return [
    link("a.back", address("graph"), "← All files"),
    node.type === "file" ? fileParts(node) : otherParts(node),
    section("Picture", diagram([pictured], node)),
  ];
}

function fileParts(node) {
  const [entryIds, errorIds] = [entriesAbout(node), linkedIds(node, ["error"])];
  const pattern = patternOf([node.label.split("/").at(-1)]);
  const namesIt = (error) => error.occurrences.some(({ output }) => pattern.test(output));
  const ownEntries = active.filter(({ id }) => entryIds.has(id));
  const ownErrors = commonErrorsFirst.filter(({ id }) => errorIds.has(id)).sort((one, other) => namesIt(other) - namesIt(one));
  const size = SHOWN_LINKS;
  return [
    heading(node.label, fileFacts(node)),
    html("div", fileFinder([])),
    ownEntries.length > 0 && section("What is known about it", rows("entries", ownEntries, entryRow, { size })),
    ownErrors.length > 0 && section("Errors that point into it", rows("errors", ownErrors, errorRow, { size, pattern })),
  ];
}

function otherParts(node) {
  const error = node.type === "error" && errors.get(idOf(node));
  const entry = ["learning", "fix"].includes(node.type) && entries.get(idOf(node));
  return [
    heading(`Around this ${node.type}`, prose(node.label)),
    section("Links", batched("links", "ul.card.relations", node.edges, (edge) => relation(edge, node), SHOWN_LINKS)),
    entry && section("Entry", rows("entry", [entry], entryRow, { open: true })),
    error && section("Error", rows("error", [error], errorRow, { open: true })),
  ];
}
