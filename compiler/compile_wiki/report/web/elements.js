// Building blocks. A string given as a child always becomes a text node.

const BATCH = 50;

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat(Infinity).filter(Boolean));
  return node;
}

/** `spec` is a tag with its classes, as in "p.muted". */
function html(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  return fill(document.createElement(tag), classes.length ? { class: classes.join(" ") } : {}, children);
}

function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function address(view, subject) {
  return subject ? `#${view}/${encodeURIComponent(subject.toWellFormed())}` : `#${view}`;
}

function link(spec, href, ...children) {
  return fill(html(spec), { href }, children);
}

const number = new Intl.NumberFormat("en").format;
const count = (amount, noun, plural = `${noun}s`) => `${number(amount)} ${amount === 1 ? noun : plural}`;
const sum = (amounts) => amounts.reduce((total, amount) => total + amount, 0);
const line = (...facts) => facts.filter(Boolean).join(" · ");
const localDates = new Intl.DateTimeFormat("en", { dateStyle: "medium" });
/** The day on which it was, where the reader is. */
const date = (at) => localDates.format(new Date(at));

// Stars that are not Markdown's bold stay, as in `src/**`, `**kwargs` and `2**8`.
const BOLD = /(?<![\w/*])\*\*(?=[^\s/*])(.+?)(?<=[^\s/*(])\*\*(?![\w/])/dgs;
const HALF_OF_BOLD = /(?<=[:.!?])\*\*(?=\s|$)|(?<=^|\s)\*\*(?=\p{Lu}\p{Ll})/gu; // A quote may start or end inside.
const CODE_SPAN = /`([^`]+)`/g;

/** The text with what `pattern` finds marked. */
function marked(text, pattern) {
  return pattern ? text.split(pattern).map((part, at) => (at % 2 ? html("mark", part) : part)) : text;
}

/** A short stretch of the text, from a little before what `pattern` finds. */
function excerpt(text, pattern) {
  const start = Math.max(text.search(pattern) - 40, 0);
  return (start ? "…" : "") + text.slice(start, start + 240);
}

/** The text with its code spans and its bold set as such, and with what `pattern` finds marked. */
function prose(text, pattern) {
  const withCode = (part) =>
    part
      .split(CODE_SPAN)
      .map((bit, at) => (at % 2 ? html("code", marked(bit, pattern)) : marked(bit.replace(HALF_OF_BOLD, ""), pattern)));
  const masked = text.replace(CODE_SPAN, (span) => "x".repeat(span.length));
  const parts = [];
  let done = 0;
  for (const { indices } of masked.matchAll(BOLD)) {
    const [whole, inside] = indices;
    parts.push(withCode(text.slice(done, whole[0])), html("strong", withCode(text.slice(...inside))));
    done = whole[1];
  }
  return [parts, withCode(text.slice(done))];
}

function heading(title, lead) {
  return html("header", html("h1", title), html("p.lead", lead));
}

function button(spec, label, action) {
  const node = fill(html(spec), { type: "button" }, [label]);
  node.addEventListener("click", action);
  return node;
}

/** A command to run in a terminal. A click selects all of it. */
function command(text) {
  return html("code.command", `compile-wiki ${text}`);
}

function empty(title, hint) {
  return html("div.empty", html("strong", title), html("p", prose(hint)));
}

function section(title, ...children) {
  return html("section", html("h2", title), children);
}

// Below, `key` is the name under which the reader's place remembers the thing.

/** A list that draws a batch at a time, so that its length costs nothing. */
function batched(key, spec, items, draw, size = BATCH) {
  const list = html(spec);
  const more = button("button.more", "", () => {
    const first = list.childElementCount;
    place.rows[key] = first + size;
    extend();
    fill(list.children[first], { tabindex: -1 }, []).focus();
  });
  function extend() {
    list.append(...items.slice(list.childElementCount, place.rows[key] ?? size).map((item) => draw(item)));
    more.textContent = `Show more (${number(items.length - list.childElementCount)} left)`;
    more.hidden = list.childElementCount === items.length;
  }
  extend();
  return [list, more];
}

/** A summary that opens on what `draw` returns, which is drawn only then. */
function foldable(key, spec, summary, draw, open = false) {
  const row = html(spec, html("summary", summary));
  const ownPlace = place; // The event comes a moment later, when the reader may have moved on.
  const drawOnce = () => row.open && row.childElementCount === 1 && fill(row, {}, [draw()]);
  row.open = place.open[key] ?? open;
  drawOnce();
  row.addEventListener("toggle", () => {
    ownPlace.open[key] = row.open;
    drawOnce();
  });
  return row;
}

/** A field above what `draw` returns for the words in it. */
function filtered(key, label, draw) {
  const field = fill(html("input.filter"), { type: "search", placeholder: label, "aria-label": label }, []);
  const shown = html("div.filtered");
  const redraw = () => {
    place.fields[key] = field.value;
    shown.replaceChildren();
    fill(shown, {}, [draw(field.value.toLowerCase().match(/\S+/g) ?? [])]);
  };
  field.value = place.fields[key] ?? "";
  field.addEventListener("input", redraw);
  redraw();
  return [field, shown];
}
