// Review. A file cannot change the store, so the ticks become one command to run.

const DECISIONS = { keep: "Keep", reject: "Reject" };
const REVIEW_BATCH = 25;

function reviewView() {
  const pending = contents.to_review.map((id) => entries.get(id));
  if (!pending.length) {
    const hint = "Conflicts and doubtful learnings stay here until you decide.";
    return [heading("Review", "Nothing to review."), empty("Nothing waits", hint)];
  }
  const inUse = pending.length - waiting.size;
  const lead = `${number(pending.length)} to review: ${number(waiting.size)} waiting for a decision, and ${number(inUse)} in use but not yet reviewed.`;
  return [
    heading("Review", lead),
    html("div", filtered("review", "Filter by words, kind, topic or branch", (words) => reviewLists(pending, words))),
    fill(html("div.card.decided"), { hidden: "" }, []),
  ];
}

function reviewLists(pending, words) {
  const shown = pending.filter((entry) => words.every((word) => searchText(entry).includes(plain(word))));
  if (!shown.length) return empty("Nothing found", "Every word must be in the entry or its quotes.");
  const part = (title, listed) => {
    const all = (decision) =>
      button("button.action", `${DECISIONS[decision]} all ${number(listed.length)}`, () => decide(listed, decision));
    const actions = html("div.actions", html("h2", title), Object.keys(DECISIONS).map(all));
    return listed.length > 0 && html("section", actions, rows(title, listed, decidableRow, { size: REVIEW_BATCH }));
  };
  return [
    part("Waiting for you", shown.filter(({ id }) => waiting.has(id))),
    part("In use, not yet reviewed", shown.filter(({ id }) => !waiting.has(id))),
  ];
}

function decidableRow(entry) {
  const tick = ([decision, label]) => {
    const box = fill(html("input"), { type: "checkbox", name: entry.id, value: decision }, []);
    box.checked = remembered.decisions[entry.id] === decision;
    box.addEventListener("change", () => decide([entry], box.checked ? decision : undefined));
    return html("label", box, label);
  };
  const ticks = fill(html("div.ticks"), { role: "group", "aria-label": entry.statement }, Object.entries(DECISIONS).map(tick));
  return html("div.decidable", ticks, entryRow(entry));
}

/** With no `decision`, the entries lose their ticks. */
function decide(chosen, decision) {
  for (const { id } of chosen) remembered.decisions[id] = decision;
  showDecisions();
}

/** Bring the ticks and the command up to date, if Review is shown. */
function showDecisions() {
  const bar = main.querySelector(".decided");
  if (!bar) return;
  for (const box of main.querySelectorAll(".ticks input")) box.checked = remembered.decisions[box.name] === box.value;
  const ticked = contents.to_review.filter((id) => remembered.decisions[id]);
  const amounts = Object.keys(DECISIONS).map(
    (decision) => `${number(ticked.filter((id) => remembered.decisions[id] === decision).length)} to ${decision}`,
  );
  const toRun = command(["review", ...ticked.map((id) => `--${remembered.decisions[id]} ${id}`)].join(" "));
  const copy = button("button.action", "Copy", async () => {
    getSelection().selectAllChildren(toRun); // For a browser that refuses the clipboard.
    copy.textContent = await navigator.clipboard.writeText(toRun.textContent).then(() => "Copied", () => "Selected");
  });
  const clear = button("button.action", "Clear", () => decide(ticked.map((id) => entries.get(id))));
  const hint = html("p", `${amounts.join(", ")}. Nothing changes until you run this in the project's folder:`);
  bar.replaceChildren(html("div.actions", hint, clear, copy), toRun);
  bar.hidden = !ticked.length;
}
