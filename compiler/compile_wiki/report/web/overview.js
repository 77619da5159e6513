// The first view: whether the memory helps, its totals, and the ways into the rest.

const SHOWN_ROWS = 3;
// For each verdict of outcome.py, the answer and its colour.
const ANSWERS = {
  "too early": ["Too early to tell.", "neutral"],
  fewer: ["It seems to: fewer sessions have a repeat.", "good"],
  more: ["Not so far: more sessions have a repeat.", "warning"],
  unclear: ["No clear difference so far.", "neutral"],
  holds: ["It seems to: what the agent is told mostly holds.", "good"],
  "comes again": ["Not so far: what the agent is told keeps coming again.", "warning"],
};

function overview() {
  const size = SHOWN_ROWS;
  return [
    heading("Overview", "What this project's sessions have taught, and what came of it."),
    verdictCard(),
    totals(),
    html("div.plots", growthPlot(), recurrencePlot(), spendPlot()),
    cameAgain(),
    contents.repeats.length > 0 && section("What you keep saying", rows("repeats", contents.repeats, repeatRow, { size })),
    pages.size > 0 && section("Pages", batched("pages", "div.pages", contents.pages, pageCard)),
    active.length
      ? section("Latest", rows("latest", active, entryRow, { size: 5 }))
      : empty("No learnings yet", "Run `compile-wiki` to compile this project's sessions."),
  ];
}

function verdictCard() {
  const [answer, colour] = ANSWERS[contents.outcome.verdict];
  return html(
    `section.card.verdict.${colour}`,
    html("h2", "Does the memory help?"),
    html("strong", answer),
    html("p", prose(grounds(contents.outcome))),
    contents.outcome.returns.length > 0 && html("p", repeatsSoFar(contents.outcome)),
  );
}

function grounds({ verdict, told, untold, enough_sessions }) {
  const share = ({ total, with_repeat }) =>
    `${number(with_repeat)} of ${count(total, "session")} (${Math.round((100 * with_repeat) / total)}%)`;
  if (!contents.totals.deliveries) {
    const before = untold.with_repeat ? ` Without it, ${share(untold)} had a repeat: that is the figure to beat.` : "";
    return `No session has been told anything from the memory yet.${before}`;
  }
  if (verdict === "too early") {
    return `It takes ${enough_sessions} compiled sessions that were told something, and this project has ${told.total}.`;
  }
  if (verdict === "holds" || verdict === "comes again") {
    const cameAgainIn = `${number(told.came_again)} of ${count(told.total, "session")}`;
    return `Something that the agent was told came again in ${cameAgainIn}. Too few ran without the memory to compare.`;
  }
  const caveat = verdict === "unclear" ? "Chance could explain that." : "Your work may have changed too.";
  return `With the memory, ${share(told)} had a repeat. Without it, ${share(untold)} did. ${caveat}`;
}

/** Relates the repeats to those among them that came after a delivery. */
function repeatsSoFar({ returns }) {
  const [first, second] = ["correction", "error"]
    .filter((kind) => returnsOf(kind).length)
    .map((kind) => link("a", address("repeats", `${kind}s`), count(returnsOf(kind).length, kind)));
  const afterDelivery = returns.filter((one) => one.after_delivery).length;
  const told = `${afterDelivery ? number(afterDelivery) : "None"} of those came after the agent had been told the rule or the fix.`;
  return ["Repeats so far: ", first, second && [" and ", second], ". ", contents.totals.deliveries > 0 && told];
}

function totals() {
  const { learnings, deliveries } = contents.totals;
  const inForce = contents.guards.filter((guard) => guard.active);
  const parts = (label, amount, hint) => [html("span", label), html("strong", number(amount)), html("small", hint)];
  return html(
    "div.card.totals",
    html("div", parts("Active learnings", learnings, `on ${count(pages.size, "page")}`)),
    link("a", address("review"), parts("To review", contents.to_review.length, `${number(waiting.size)} waiting for a decision`)),
    html("div", parts("Deliveries", deliveries, "of entries to sessions")),
    link("a", address("guards"), parts("Guards", inForce.length, `fired ${count(sum(inForce.map(({ fired }) => fired)), "time")}`)),
  );
}

function pageCard(page) {
  const size = html("small", line(page.overview && "Article", count(idsOn(page).length, "entry", "entries")));
  return link("a.card", address("page", page.name), html("strong", page.title), html("p", prose(page.description)), size);
}
