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
const dates = new Intl.DateTimeFormat("en", { dateStyle: "medium", timeZone: "UTC" });
const date = (at) => dates.format(new Date(at));

/** The text with its code spans set as code, and with what `pattern` finds marked. */
function prose(text, pattern) {
  const marked = (part) => (pattern ? part.split(pattern).map((bit, at) => (at % 2 ? html("mark", bit) : bit)) : part);
  return text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? html("code", marked(part)) : marked(part)));
}

function empty(title, hint) {
  return html("div.empty", html("strong", title), html("p", prose(hint)));
}

function section(title, ...children) {
  return html("section", html("h2", title), children);
}

/** A list that draws a batch at a time, so that its length costs nothing. */
function batched(spec, items, draw, size = BATCH) {
  const list = html(spec);
  const more = html("button.more");
  const extend = () => {
    const added = items.slice(list.childElementCount, list.childElementCount + size).map((item) => draw(item));
    list.append(...added);
    more.textContent = `Show more (${number(items.length - list.childElementCount)} left)`;
    more.hidden = list.childElementCount === items.length;
    return added;
  };
  more.addEventListener("click", () => fill(extend()[0], { tabindex: -1 }, []).focus());
  extend();
  return [list, more];
}
