// What came back in a later session: the user's corrections, and errors.

const SHOWN_REPEATS = 10;

const returnsOf = (kind) => contents.outcome.returns.filter((one) => one.kind === kind);
const repeatKind = ({ kind }) => (kind === "pitfall" ? "error" : "correction");

function period(one, other) {
  return localDates.formatRange(new Date(one.at), new Date(other.at));
}

function repeatRow(repeat, { pattern } = {}) {
  const entry = entries.get(repeat.learning);
  const summary = [
    html("span.statement", prose(repeat.statement, pattern)),
    html(
      "span.facts",
      html("span.badge.learning", count(repeat.sessions, "session")),
      html("span.badge.outline", repeatStatus(entry)),
      entry?.came_again.length > 0 && html("span.badge.warning", "came again"),
      period(repeat.evidence[0], repeat.evidence.at(-1)),
    ),
  ];
  return foldable(`repeat ${repeat.id}`, "details.entry", summary, () => repeatRecord(repeat, entry, pattern));
}

function repeatStatus(entry) {
  if (!entry) return "not in the wiki";
  return entry.status === "active" ? "in the wiki" : "waits for review";
}

function repeatRecord(repeat, entry, pattern) {
  const [file, instruction] = repeat.instruction ?? [];
  const isActive = entry?.status === "active";
  const words = repeat.statement.endsWith("?") ? ' --words "TEXT"' : ""; // A question is no rule.
  return html(
    "div.record",
    html("div", html("h3", "Your words"), quotations(repeat, pattern)),
    html(
      "div",
      related("Its entry", repeat.learning),
      isActive && html("p.outcome", outcome(entry)),
      file && [html("h3", `${file} seems to say it already`), html("p", prose(instruction))],
      !isActive && [html("h3", "Make it a rule"), html("p", command(`repeats --rule ${repeat.id}${words}`))],
      isActive && !guardsOf.has(entry.id) && [html("h3", "Stop the agent in time"), html("p", command("guard suggest"))],
    ),
  );
}

function errorRow(error, { open = false, pattern } = {}) {
  const [latest, entry] = [error.occurrences[0], entries.get(error.learning)];
  const summary = [
    html("span.statement.output", marked(tellingOutput(error, pattern), pattern)),
    detail("Fix", entry?.fix, pattern),
    html(
      "span.facts",
      html("span.badge.error", error.sessions > 1 ? count(error.sessions, "session") : "error"),
      !entry && html("span.badge.outline", "no known fix"),
      entry?.came_again.length > 0 && html("span.badge.warning", "came again"),
      line(period(error.occurrences.at(-1), latest), count(error.occurrences.length, "failure")),
    ),
  ];
  return foldable(`error ${error.id}`, "details.entry", summary, () => errorRecord(error, pattern), open);
}

/** The latest output, or if `pattern` finds something in one, that from the line where it does. */
function tellingOutput({ occurrences }, pattern) {
  const found = pattern && occurrences.find(({ output }) => pattern.test(output));
  if (!found) return occurrences[0].output;
  return found.output.slice(found.output.lastIndexOf("\n", found.output.search(pattern)) + 1);
}

function errorRecord(error, pattern) {
  const occurrence = (seen) =>
    html(
      "figure",
      html("blockquote.output", html("b", "$ ", marked(seen.command, pattern)), "\n", marked(seen.output, pattern)),
      source("", seen, pattern),
    );
  return html(
    "div.record.single",
    html("h3", "Failures, latest first"),
    batched(`failures ${error.id}`, "div", error.occurrences, occurrence, 5),
    related("The entry with its fix", error.learning),
    fileLinks(`error:${error.id}`, []),
  );
}

/** `only` is "corrections" or "errors", or empty for all. */
function repeatsView(only) {
  const part = (kind, title, items, draw) => {
    if (only && only !== `${kind}s`) return;
    const size = only ? BATCH : SHOWN_REPEATS;
    const times = `${number(items.length)}, which came back ${count(returnsOf(kind).length, "time")}`;
    return items.length > 0 && section([title, html("small", ` · ${times}`)], rows(kind, items, draw, { size }));
  };
  const parts = [
    cameAgain(only),
    part("correction", "What you keep saying", contents.repeats, repeatRow),
    part("error", "Errors that keep coming", recurringErrors, errorRow),
  ];
  return [
    heading("Repeats", "What came up in more than one session, the most repeated first."),
    parts.some(Boolean) ? parts : empty("No repeats", "Nothing has come up in a second session."),
  ];
}

function cameAgain(only) {
  const troubled = newestFirst.filter((entry) => entry.came_again.length && (!only || only === `${repeatKind(entry)}s`));
  troubled.sort((one, other) => other.came_again.length - one.came_again.length);
  const listed = rows("came again", troubled, entryRow, { size: SHOWN_REPEATS });
  return troubled.length > 0 && section("Came again after a delivery", listed);
}
