// An entry: a row that opens on its evidence and history.

const SPEAKERS = { user: "You", assistant: "The assistant", tool: "Tool output", commit: "A commit message" };
const TRUST = { user: "Your words", observed: "Seen to work", assistant: "The assistant's claim" };

function entryList(listed, options) {
  return batched("div.card.entries", listed, (entry) => entryRow(entry, options));
}

function entryRow(entry, { open = false, pattern } = {}) {
  const labelled = (label, text) => text && html("span.detail", html("b", label), " ", prose(text, pattern));
  const row = html(
    "details.entry",
    html(
      "summary",
      html("span.statement", prose(entry.statement, pattern)),
      labelled("Fix", entry.fix),
      labelled("Why", entry.why),
      labelled("Note", entry.note),
      html("span.facts", badges(entry), facts(entry)),
    ),
  );
  const addRecord = () => row.childElementCount === 1 && row.append(entryRecord(entry, pattern));
  row.addEventListener("toggle", addRecord);
  row.open = open;
  if (open) addRecord();
  return row;
}

function badges(entry) {
  return [
    html(`span.badge.${entry.kind}`, entry.kind),
    entry.status !== "active" && html("span.badge.outline", entry.status),
    entry.pinned && html("span.badge.outline", "pinned"),
    entry.stale && html("span.badge.warning", "files gone"),
    entry.trust === "assistant" && !entry.pinned && html("span.badge.outline", "unconfirmed"),
    entry.guards.length > 0 && html("span.badge", "guarded"),
    entry.came_again.length > 0 && html("span.badge.warning", "came again"),
  ];
}

function facts(entry) {
  const quotes = entry.evidence.length && count(entry.evidence.length, "quote");
  const deliveries = entry.delivered && count(entry.delivered, "delivery", "deliveries");
  return html("span", [entry.topic, date(entry.said_at), quotes, deliveries].filter(Boolean).join(" · "));
}

function entryRecord(entry, pattern) {
  const quotes = batched("div", entry.evidence, (seen) => quotation(seen, pattern), 5);
  return html(
    "div.record",
    html(
      "div",
      html("h3", "Evidence"),
      entry.evidence.length ? quotes : html("p.muted", "No quote: it did not come from a transcript."),
      related("Would replace", entry.replaces),
      related("Superseded by", entry.superseded_by),
      entry.files.length > 0 && [html("h3", "Files"), html("p", entry.files.map((file) => [html("code", file), " "]))],
      waiting.has(entry.id) && [
        html("h3", "Decide in a terminal"),
        ["keep", "reject"].map((action) => html("p", html("code.command", `compile-wiki review --${action} ${entry.id}`))),
      ],
    ),
    html(
      "div",
      html("h3", "Deliveries"),
      html("p.outcome", outcome(entry)),
      entry.guards.map(guardLine),
      entry.history.length > 0 && [html("h3", "History"), batched("ol.history", entry.history, historyStep, 10)],
    ),
    entryFooter(entry),
  );
}

function quotation(seen, pattern) {
  const place = seen.role === "commit" ? "commit" : "session";
  const source = [SPEAKERS[seen.role], date(seen.at), seen.branch, seen.session && `${place} ${seen.session.slice(0, 8)}`, seen.agent];
  return html("figure", html("blockquote", prose(seen.quote, pattern)), html("figcaption", source.filter(Boolean).join(" · ")));
}

function related(title, id) {
  const other = entries.get(id);
  return other && [html("h3", title), html("p", link("a", address("entry", id), prose(other.statement)))];
}

function outcome({ delivered, came_again, kind }) {
  if (!delivered) return "Not delivered to a session yet.";
  const what = kind === "pitfall" ? "error" : "correction";
  const after = came_again.length
    ? `came again in ${number(came_again.length)}, last on ${date(came_again.at(-1))}`
    : "has not come again in any";
  return `Delivered to ${count(delivered, "session")}. The ${what} ${after}.`;
}

function guardLine({ mode, fires_on, fired }) {
  return html("p", html("b", `Guard (${mode}): `), prose(fires_on), `. Fired ${count(fired, "time")}.`);
}

function historyStep({ change, by, at, was }) {
  return html("li", html("b", change), ` (${by}) `, html("span.muted", date(at)), was && html("del", prose(was)));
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
