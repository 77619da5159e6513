// The graph, drawn as clusters in three columns. One picture of it all would be unreadable when it is large.

const COLUMN = { error: 0, fix: 0, file: 1, component: 1, learning: 2 };
const COLUMN_TITLES = ["Errors and fixes", "Files and components", "Learnings"];
// Each column's left and right side, in hundredths of the width. The stylesheet has the same grid.
const SIDES = [[3, 32], [38, 64], [70, 97]];
const CLUSTER_SIZE = 9;
const SHOWN_CLUSTERS = 3;
const SHOWN_FILES = 10;
const SHOWN_LINKS = 10;

const nameOf = (file) => file.label.split("/").at(-1);
const namePattern = (file) => patternOf([nameOf(file)]);

/** The most common first. Only a part of a long output is kept, so those that do not show the file come last. */
function errorsAbout(file) {
  const [ids, pattern] = [linkedIds(file, ["error"]), namePattern(file)];
  const showsIt = (error) => error.occurrences.some(({ output }) => pattern.test(output));
  return commonErrorsFirst.filter(({ id }) => ids.has(id)).sort((one, other) => showsIt(other) - showsIt(one));
}

/** The neighbours, one of each type in turn, so that a file's many errors leave room for its fixes and learnings. */
function inTurns(centre) {
  const byType = Map.groupBy(new Set(neighbours(centre)), ({ type }) => type);
  if (centre.type === "file") byType.set("error", errorsAbout(centre).map(({ id }) => nodes.get(`error:${id}`)));
  const turns = [...byType.values()].flatMap((group) => group.map((node, turn) => ({ node, turn })));
  return turns.sort((one, other) => one.turn - other.turn).map(({ node }) => node);
}

/** The node and those nearest to it. */
function around(start) {
  const found = new Set([start]);
  for (const node of found) {
    for (const next of inTurns(node)) {
      if (found.size === CLUSTER_SIZE) return [...found];
      found.add(next);
    }
  }
  return [...found];
}

/** Clusters around the busiest nodes, until every node is in one or is linked to the centre of one. */
function clusters() {
  const [found, covered] = [[], new Set()];
  for (const centre of [...nodes.values()].sort((one, other) => other.edges.length - one.edges.length)) {
    if (covered.has(centre)) continue;
    found.push(around(centre));
    for (const node of [...found.at(-1), ...neighbours(centre)]) covered.add(node);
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
  const [centre] = members;
  const box = (node) => nodeBox(node, centre, node.edges.filter((edge) => !inside(edge)).length, node === focus);
  return html(
    "div.cluster",
    svg("svg", { viewBox: `0 0 100 ${rows}`, preserveAspectRatio: "none", "aria-hidden": true }, lines),
    columns.map((column) => html("div.column", column.map(box))),
  );
}

function nodeBox(node, centre, unshown, isFocus) {
  const caption = [node.status === "superseded" && node.status, node.type, unshown && `· ${count(unshown, "more link")}`];
  const box = link(`a.node.${node.type}`, address("graph", node.id));
  // An error can point into several files, and the line that counts is the one about the file in the centre.
  const isErrorInFile = node.type === "error" && centre.type === "file";
  const text = isErrorInFile ? tellingOutput(errors.get(idOf(node)), namePattern(centre)) : node.label;
  // A box is too small for a deep path, whose end says the most.
  const short = text.replace(/(?<![\w./-])(?:[\w.-]+\/){2,}/g, "…/");
  const label = [html("small", caption.filter(Boolean).join(" ")), html("span", prose(short))];
  return fill(box, { title: text, "aria-current": isFocus }, label);
}

function diagram(groups, focus) {
  const titles = html("div.cluster.titles", COLUMN_TITLES.map((title) => html("h2.column", title)));
  return html("div.card.diagram", titles, batched("clusters", "div", groups, (members) => cluster(members, focus), SHOWN_CLUSTERS));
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
  return new Set(neighbours(node).filter(({ type }) => types.includes(type)).map(idOf));
}

const entriesAbout = (node) => linkedIds(node, ["learning", "fix"]); // A fix has the id of its entry.

function fileRow(node, { pattern }) {
  const name = nameOf(node);
  const folder = node.label.slice(0, node.label.length - name.length);
  const path = html("span", marked(folder, pattern), html("b", marked(name, pattern)));
  return link("a.file-row", address("graph", node.id), path, html("small", fileFacts(node)));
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
  const pictured = [...new Set([node, ...inTurns(node)])].slice(0, CLUSTER_SIZE);
  return [
    link("a.back", address("graph"), "← All files"),
    node.type === "file" ? fileParts(node) : otherParts(node),
    section("Picture", diagram([pictured], node)),
  ];
}

function fileParts(node) {
  const entryIds = entriesAbout(node);
  const ownEntries = active.filter(({ id }) => entryIds.has(id));
  const ownErrors = errorsAbout(node);
  const [size, pattern] = [SHOWN_LINKS, namePattern(node)];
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
