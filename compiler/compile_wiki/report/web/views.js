// What each address shows. A view returns nothing if its subject is not in the report.

const LATEST = 5;
const ERROR_PRONE = 8;

function heading(title, lead) {
  return html("header", html("h1", title), html("p.lead", lead));
}

function overview() {
  const { learnings, waiting, deliveries, came_again } = contents.totals;
  const total = (label, amount, hint) => html("div", html("dt", label), html("dd", number(amount)), html("dd.hint", hint));
  const troubled = active.filter((entry) => entry.came_again.length);
  troubled.sort((one, other) => other.came_again.length - one.came_again.length);
  return [
    heading("Overview", "What this project's sessions have taught, and what came of it."),
    html(
      "dl.card.totals",
      total("Active learnings", learnings, `on ${count(pages.size, "page")}`),
      total("Waiting", waiting, "for your review"),
      total("Deliveries", deliveries, "of entries to sessions"),
      deliveries
        ? total("Came again", came_again, "after a delivery")
        : html("div", html("dt", "Came again"), html("dd", "–"), html("dd.hint", "too early to tell")),
    ),
    html("div.plots", growthPlot(), recurrencePlot(), spendPlot()),
    active.length
      ? section("Latest", html("div.card.entries", active.slice(0, LATEST).map((entry, at) => entryRow(entry, { open: !at }))))
      : empty("No learnings yet", "Run `compile-wiki` to compile this project's sessions."),
    troubled.length > 0 && section("Came again after a delivery", entryList(troubled)),
    pages.size > 0 && section("Pages", batched("div.pages", contents.pages, pageCard)),
  ];
}

function pageCard(page) {
  const size = html("small", count(idsOn(page).length, "entry", "entries"));
  return link("a.card", address("page", page.name), html("strong", page.title), html("p", prose(page.description)), size);
}

function pageView(name) {
  const page = pages.get(name);
  if (!page) return;
  const pageLink = (other) => (pages.has(other) ? link("a", address("page", other), pages.get(other).title) : `[[${other}]]`);
  const citation = (id) => (entries.has(id) ? link("a", address("entry", id), "†") : "†");
  // In turn: prose, and a link to a page or a citation.
  const parts = page.overview.split(/(\[\[[^[\]]+\]\]|\[[^[\]]+\]\((?:#\^\w+|wiki_[^()\s]+\.md)\))/);
  const text = parts.map((part, at) => {
    if (at % 2 === 0) return prose(part);
    if (part.startsWith("[[")) return pageLink(part.slice(2, -2));
    const target = part.slice(part.lastIndexOf("(") + 1, -1);
    return target.startsWith("#^") ? citation(target.slice(2)) : pageLink(target.slice(0, -".md".length));
  });
  return [
    heading(page.title, prose(page.description)),
    page.overview && html("p.overview", text),
    page.sections.map(({ title, ids }) => section(title, entryList(ids.map((id) => entries.get(id))))),
  ];
}

function entryView(id) {
  const entry = entries.get(id);
  return entry && [heading(`Entry ${id}`, "With its evidence and history."), entryList([entry], { open: true })];
}

function reviewView() {
  const asked = [...waiting].map((id) => entries.get(id));
  const fresh = active.filter((entry) => !entry.reviewed && !entry.pinned && !waiting.has(entry.id));
  return [
    heading("Review", prose("Run `compile-wiki review` to keep, reword or reject these.")),
    section(
      "Waiting for you",
      asked.length
        ? entryList(asked, { open: true })
        : empty("Nothing waits", "Conflicts and doubtful learnings stay here until you decide."),
    ),
    fresh.length > 0 && section("In use, not yet reviewed", entryList(fresh)),
  ];
}

function pastView() {
  return [
    heading("Past entries", prose("Superseded, retired or archived. `compile-wiki restore ID` brings one back.")),
    past.length ? entryList(past) : empty("None yet", "An entry that leaves the wiki is kept here with its evidence."),
  ];
}

function graphView(key) {
  if (key) return nodes.has(key) && nodeView(nodes.get(key));
  const chip = ({ file, errors }) => link("a.chip", address("graph", `file:${file}`), file, html("b", number(errors)));
  const files = contents.graph.error_prone.slice(0, ERROR_PRONE);
  return [
    heading("Graph", "How errors, fixes, files and learnings hang together. Choose one to see what is around it."),
    nodes.size ? diagram(clusters()) : empty("No links yet", "They appear when a learning or an error names a file."),
    files.length > 0 && section("Files with the most errors", html("div.chips", files.map(chip))),
  ];
}

function nodeView(node) {
  const entry = node.type === "learning" && entries.get(node.id.slice("learning:".length));
  return [
    link("a.back", address("graph"), "← The whole graph"),
    heading(`Around this ${node.type}`, prose(node.label)),
    diagram([around(node, FOCUSED_SIZE)], node),
    section("Links", batched("ul.card.relations", node.edges, (edge) => relation(edge, node))),
    entry && section("Entry", entryList([entry], { open: true })),
  ];
}

function searchView(words) {
  const found = entriesWith(words);
  const pattern = new RegExp(`(${words.map((word) => word.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&")).join("|")})`, "i");
  return [
    heading("Search", `${count(found.length, "entry", "entries")} with “${words.join(" ")}”`),
    found.length
      ? entryList(found, { pattern, open: found.length === 1 })
      : empty("Nothing found", "Every word must be in an entry, its files or its quotes. Try fewer."),
  ];
}
