// The plainer views. Like the others, each returns nothing if its subject is not in the report.

const ARTICLE_LINK = /(\[\[[^[\]]+\]\]|\s?\[[^[\]]+\]\(#\^\w+\)|\[[^[\]]+\]\(wiki_[^()\s]+\.md\))/;
const MODES = {
  watch: "Only counts",
  remind: "Refuses the first try in a session",
  ask: "Asks you",
  deny: "Refuses",
};

function pageView(name) {
  const page = pages.get(name);
  if (!page) return;
  return [
    heading(page.title, prose(page.description)),
    page.overview && article(page),
    page.sections.map(({ title, ids }) => section(title, rows(title, ids.map((id) => entries.get(id)), entryRow))),
  ];
}

/** The article's words, without its links. */
function articleText(page) {
  return page.overview.split(ARTICLE_LINK).filter((_, at) => at % 2 === 0).join("");
}

function article(page) {
  const cited = [];
  const pageLink = (other) => (pages.has(other) ? link("a", address("page", other), pages.get(other).title) : `[[${other}]]`);
  const citation = (id) => {
    if (!entries.has(id)) return;
    if (!cited.includes(id)) cited.push(id);
    const mark = link("a", address("entry", id), `[${cited.indexOf(id) + 1}]`);
    return html("sup", fill(mark, { title: entries.get(id).statement }, []));
  };
  // In turn: prose, and a link to a page or a citation.
  const parts = (paragraph) =>
    paragraph.split(ARTICLE_LINK).map((part, at) => {
      if (at % 2 === 0) return prose(part);
      if (part.startsWith("[[")) return pageLink(part.slice(2, -2));
      const target = part.slice(part.lastIndexOf("(") + 1, -1);
      return target.startsWith("#^") ? citation(target.slice(2)) : pageLink(target.slice(0, -".md".length));
    });
  return html("article.card.article", page.overview.split("\n\n").map((paragraph) => html("p", parts(paragraph))));
}

function entryView(id) {
  const entry = entries.get(id);
  return entry && [heading(`Entry ${id}`, "With its evidence and history."), rows("entry", [entry], entryRow, { open: true })];
}

function pastView() {
  return [
    heading("Past entries", prose("Superseded, retired or archived. `compile-wiki restore ID` brings one back.")),
    past.length ? rows("past", past, entryRow) : empty("None yet", "An entry that leaves the wiki is kept here with its evidence."),
  ];
}

function guardsView() {
  const busiestFirst = contents.guards.toSorted((one, other) => other.active - one.active || other.fired - one.fired);
  return [
    heading("Guards", "Checks that catch the agent at the moment when it would break a rule."),
    busiestFirst.length
      ? rows("guards", busiestFirst, guardRow)
      : empty("No guards yet", "Write one with `compile-wiki guard add`, or have a model draft some with `compile-wiki guard suggest`."),
  ];
}

function guardRow(guard) {
  const summary = [
    html("span.statement", prose(guard.statement)),
    detail("Fires on", guard.fires_on),
    html(
      "span.facts",
      html("span.badge.learning", guard.mode),
      !guard.active && html("span.badge.warning", "stopped: its entry is not active"),
      line(MODES[guard.mode], `fired ${count(guard.fired, "time")}`),
    ),
  ];
  const record = () =>
    html(
      "div.record",
      html("div", related("Its entry", guard.learning)),
      html("div", html("h3", "Change it"), [`set ${guard.id} MODE`, `remove ${guard.id}`].map((text) => html("p", command(`guard ${text}`)))),
    );
  return foldable(`guard ${guard.id}`, "details.entry", summary, record);
}
