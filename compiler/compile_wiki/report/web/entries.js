// An entry: a row that opens on its evidence and history.

const SPEAKERS = { user: "You", assistant: "The assistant", tool: "Tool output", commit: "A commit message" };
const TRUST = { user: "Your words", observed: "Seen to work", assistant: "The assistant's claim" };
const CHANGED_BY = {
  compile: "by a compile",
  upkeep: "by upkeep",
  import: "by an import",
  edit: "on its page",
  command: "by a command",
  undo: "by undo",
  check: "by a check",
  sync: "by a sync",
};

/** A card with a row for each item. `draw` gets the item and `options`. */
function rows(key, items, draw, options = {}) {
  return batched(key, "div.card.entries", items, (item) => draw(item, options), options.size);
}

function detail(label, text, pattern) {
  return text && html("span.detail", html("b", label), " ", prose(text, pattern));
}

function entryRow(entry, { open = false, pattern } = {}) {
  const summary = [
    html("span.statement", prose(entry.statement, pattern)),
    detail("Fix", entry.fix, pattern),
    detail("Why", entry.why, pattern),
    detail("Note", entry.note, pattern),
    pattern && !open && detail("Quote", matchingQuote(entry, pattern), pattern),
    replacedBy.get(entry.id)?.map((old) => detail(old.was_merged ? "Merged from" : "Replaced", old.statement)),
    html("span.facts", badges(entry), facts(entry)),
  ];
  return foldable(`entry ${entry.id}`, "details.entry", summary, () => entryRecord(entry, pattern), open);
}

/** Why a search found the entry, if its own words do not show that. */
function matchingQuote({ statement, fix, why, evidence }, pattern) {
  if (pattern.test(line(statement, fix, why))) return;
  const seen = evidence.find(({ quote }) => pattern.test(quote));
  return seen && excerpt(seen.quote, pattern);
}

function badges(entry) {
  return [
    html(`span.badge.${entry.kind}`, entry.kind),
    entry.status !== "active" && html("span.badge.outline", entry.status),
    entry.is_teams && html("span.badge.outline", "team"),
    entry.pinned && html("span.badge.outline", "pinned"),
    entry.stale && html("span.badge.warning", "stale"),
    entry.trust === "assistant" && !entry.pinned && html("span.badge.outline", "unconfirmed"),
    guardsOf.has(entry.id) && html("span.badge", "guarded"),
    entry.came_again.length > 0 && html("span.badge.warning", "came again"),
  ];
}

function facts(entry) {
  const quotes = entry.evidence.length && count(entry.evidence.length, "quote");
  const deliveries = entry.delivered && count(entry.delivered, "delivery", "deliveries");
  return html("span", line(entry.topic, date(entry.said_at), quotes, deliveries));
}

function entryRecord(entry, pattern) {
  return html(
    "div.record",
    html(
      "div",
      html("h3", "Evidence"),
      entry.evidence.length ? quotations(entry, pattern) : html("p.muted", "No quote: it did not come from a transcript."),
      related("Would replace", entry.replaces),
      replacedBy.get(entry.id)?.map((old) => related(old.was_merged ? "Merged from" : "Replaced", old.id)),
      related("Superseded by", entry.superseded_by),
      fileLinks(`learning:${entry.id}`, entry.files),
      waiting.has(entry.id) && [
        html("h3", "Decide in a terminal"),
        ["keep", "reject"].map((action) => html("p", command(`review --${action} ${entry.id}`))),
      ],
    ),
    html(
      "div",
      html("h3", "Deliveries"),
      html("p.outcome", outcome(entry)),
      guardsOf.get(entry.id)?.map(guardLine),
      html("h3", "History"),
      entry.evidence.length > 0 && html("p", html("b", "First said "), html("span.muted", date(entry.evidence[0].at))),
      batched(`history ${entry.id}`, "ol.history", entry.history, historyStep, 10),
    ),
    entryFooter(entry),
  );
}

function quotations({ id, evidence }, pattern) {
  const quotation = (seen) =>
    html("figure", html("blockquote", prose(seen.quote, pattern)), source(SPEAKERS[seen.role], seen, pattern));
  return batched(`quotes ${id}`, "div", evidence, quotation, 5);
}

/** Where and when it was said. The session and the branch lead to all else from there. */
function source(speaker, { role, at, branch, session, agent }, pattern) {
  const searchFor = (text) => link("a", address("search", text), marked(text, pattern));
  return html(
    "figcaption",
    line(speaker, date(at)),
    branch && [" · ", searchFor(branch)],
    session && [role === "commit" ? " · commit " : " · session ", searchFor(session.slice(0, 8))],
    agent && ` · ${agent}`,
  );
}

function related(title, id) {
  const other = entries.get(id);
  if (!other) return;
  const named = link("a", address("entry", id), prose(other.statement));
  return [html("h3", title), html("p", named, html("span.muted", ` ${date(other.said_at)}`))];
}

/** The files of a node in the graph, or else the names that it was stored with. */
function fileLinks(key, names) {
  const linked = filesOf(key).map((file) => link("a", address("graph", `file:${file}`), file));
  const shown = linked.length ? linked : names;
  return shown.length > 0 && [html("h3", "Files"), html("p", shown.map((file) => [html("code", file), " "]))];
}

function outcome(entry) {
  const { delivered, came_again } = entry;
  if (!delivered) return "Not delivered to a session yet.";
  const after = came_again.length
    ? `came again in ${number(came_again.length)}, last on ${date(came_again.at(-1))}`
    : "has not come again in any";
  return `Delivered to ${count(delivered, "session")}. The ${repeatKind(entry)} ${after}.`;
}

function guardLine({ mode, fires_on, fired }) {
  return html("p", html("b", `Guard (${mode}): `), prose(fires_on), `. Fired ${count(fired, "time")}.`);
}

function historyStep({ change, by, at, was }) {
  return html("li", html("b", change), ` ${CHANGED_BY[by]} `, html("span.muted", date(at)), was && html("del", prose(was)));
}

function entryFooter(entry) {
  const [page, node] = [pageOf.get(entry.id), `learning:${entry.id}`];
  return html(
    "footer",
    link("a.id", address("entry", entry.id), entry.id),
    html("span", TRUST[entry.trust]),
    html("span", `Importance ${entry.importance} of 5`),
    page && link("a", address("page", page.name), `${page.name}.md`),
    nodes.has(node) && link("a", address("graph", node), "Show in the graph"),
  );
}
