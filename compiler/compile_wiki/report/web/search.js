// Search. It follows search/query.py and search/words.py, but a browser has no model to match by meaning.

const STOP_WORDS = new Set(contents.stop_words);
const ENOUGH_COVERAGE = 0.3;
const SHOWN_RESULTS = 10;

/** Text as it is compared: in lower case, without accents or Markdown's marks, and on one line. */
function plain(text) {
  return text.normalize("NFD").replace(/[\u0300-\u036f`]|\*\*/g, "").replace(/\s+/g, " ").toLowerCase();
}

const escaped = (text) => text.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");
/** Finds `hooks.go` in `cli/hooks.go`, but not in `git_hooks.go`. */
const startOfName = (text) => new RegExp(`(?<![\\w-])${escaped(text)}`);

const said = ({ quote, session, branch }) => [quote, session, branch];
const failed = ({ command, output, files, session, branch }) => [command, output, files, session, branch];
const entryTexts = ({ id, statement, why, fix, note, topic, kind, status, files, evidence }) => [
  [id, statement, why, fix, note, topic, kind, status],
  [files, filesOf(`learning:${id}`), evidence.map(said), (guardsOf.get(id) ?? []).map((guard) => guard.fires_on)],
];
const errorTexts = ({ id, learning, occurrences }) => [
  [id, entries.get(learning)?.fix],
  [filesOf(`error:${id}`), occurrences.map(failed)],
];

// What can be found. `texts` gives all that one of the `items` is found by.
const SEARCHED = [
  { title: "Files", items: files, texts: (node) => [node.label], draw: fileRow },
  { title: "Entries", items: [...new Set([...active, ...newestFirst])], texts: entryTexts, draw: entryRow },
  { title: "Articles", items: contents.pages.filter((page) => page.overview), texts: (page) => [page.title, articleText(page)], draw: articleRow },
  { title: "Repeats", items: contents.repeats, texts: (one) => [one.id, one.statement, one.evidence.map(said)], draw: repeatRow },
  { title: "Errors", items: commonErrorsFirst, texts: errorTexts, draw: errorRow },
  { title: "Mined files", items: contents.mined.passages, texts: (one) => [one.file, one.text], draw: passageRow },
];
const groupOf = new Map(SEARCHED.flatMap((group) => group.items.map((item) => [item, group])));
const searchTexts = new Map();

/** It is made when first needed, so that a large report opens quickly. */
function searchText(item) {
  if (!searchTexts.has(item)) searchTexts.set(item, plain(groupOf.get(item).texts(item).flat(Infinity).join(" ")));
  return searchTexts.get(item);
}

/** The start that a word shares with its other forms, as "retr" for "retries" and "retrying". */
function stem(word) {
  if (!/^[a-z]+$/.test(word)) return word;
  const root = word.replace(/(?<=...)(ations?|ings?|ers?|ed|es|(?<!s)s)$/, "");
  return root.length > 4 ? root.replace(/([eiy]|(?<=(.))\2)$/, "") : root;
}

/** `phrases` were in quotation marks. `terms` are the other words and names, and `words` their parts. */
function parseQuery(query) {
  const parts = plain(query).split(/["“”]/);
  const phrases = parts.filter((_, at) => at % 2).map((phrase) => phrase.trim()).filter(Boolean);
  const unquoted = parts.filter((_, at) => at % 2 === 0).join(" ");
  const tokens = unquoted.match(/[^\s,;()[\]{}]+/g) ?? unquoted.match(/\S+/g) ?? [];
  const telling = (all) => (all.every((one) => STOP_WORDS.has(one)) ? all : all.filter((one) => !STOP_WORDS.has(one)));
  const terms = telling(tokens.map((token) => token.replace(/^['‘]+|['’.:?!]+$/g, "") || token));
  const words = telling(terms.flatMap((term) => term.match(/[\p{L}\p{N}]+/gu) ?? []));
  return { phrases, terms: terms.map(stem), words: [...new Set(words.map(stem))] };
}

const bestFirst = (items, scores) => items.toSorted((one, other) => scores.get(other) - scores.get(one));

/** The items that hold the whole query, and those that hold enough of its words, the best first. */
function find({ phrases, terms, words }) {
  const holds = (item, wanted) => wanted.every((text) => searchText(item).includes(text));
  const candidates = [...groupOf.keys()].filter((item) => holds(item, phrases));
  const whole = new Set(candidates.filter((item) => holds(item, terms)));
  const coverage = new Map();
  let total = 0;
  for (const word of words) {
    const start = new RegExp(`(?<![a-z0-9])${word}`);
    const holders = candidates.filter((item) => start.test(searchText(item)));
    const rarity = Math.log(1 + candidates.length / (holders.length || 1));
    for (const item of holders) coverage.set(item, (coverage.get(item) ?? 0) + rarity);
    total += rarity;
  }
  const partial = [...coverage.keys()].filter((item) => !whole.has(item) && coverage.get(item) >= ENOUGH_COVERAGE * total);
  const starts = terms.map(startOfName);
  const exactness = new Map([...whole].map((item) => [item, starts.filter((start) => start.test(searchText(item))).length]));
  return [bestFirst([...whole], exactness), bestFirst(partial, coverage)];
}

/** Finds any of the texts, and the rest of a word after a stem. */
function patternOf(texts) {
  const withRest = (text) => escaped(text) + (/^[a-z]+$/.test(text) ? "[a-z]*" : "");
  const longestFirst = texts.toSorted((one, other) => other.length - one.length);
  return new RegExp(`(${longestFirst.map(withRest).join("|")})`, "i");
}

function searchView(query) {
  const parsed = parseQuery(query);
  const wanted = [...parsed.phrases, ...parsed.terms];
  const [whole, partial] = wanted.length ? find(parsed) : [[], []];
  const options = { pattern: patternOf(wanted), size: SHOWN_RESULTS, open: whole.length === 1 };
  const found = Map.groupBy(whole, (item) => groupOf.get(item).title);
  const groups = SEARCHED.filter(({ title }) => found.has(title)).map(({ title, draw }) =>
    section([title, html("small", ` · ${number(found.get(title).length)}`)], rows(title, found.get(title), draw, options)),
  );
  const partly = { pattern: patternOf([...wanted, ...parsed.words.filter((word) => word.length > 2)]), size: SHOWN_RESULTS };
  const leftOut = contents.mined.left_out;
  return [
    heading("Search", `${count(whole.length, "result")} for ${query.trim()}`),
    groups,
    partial.length > 0 &&
      section("With some of the words", rows("partial", partial, (item) => groupOf.get(item).draw(item, partly), partly)),
    whole.length + partial.length === 0 &&
      empty("Nothing found", "This matches words. `compile-wiki search` matches by meaning too."),
    leftOut > 0 && html("p.muted", prose(`${count(leftOut, "more mined passage")} can be found only by \`compile-wiki search\`.`)),
  ];
}

/** Whether the last word has a slash, and is the start of a path or a branch that the report has. */
function endsInKnownPath(query) {
  const last = plain(query).match(/[^\s"“”]*$/)[0];
  const start = startOfName(last);
  return last.indexOf("/") > 0 && [...groupOf.keys()].some((item) => start.test(searchText(item)));
}

function passageRow({ id, file, text }, { open = false, pattern }) {
  const summary = [html("span.statement", marked(file, pattern)), html("span.detail", marked(excerpt(text, pattern), pattern))];
  const record = () => html("div.record.single", html("figure", html("blockquote.output", marked(text, pattern))));
  return foldable(`passage ${id}`, "details.entry", summary, record, open);
}

function articleRow(page, { open = false, pattern }) {
  const summary = [html("span.statement", marked(page.title, pattern)), detail("Article", excerpt(articleText(page), pattern), pattern)];
  const record = () => html("div.record.single", html("footer", link("a", address("page", page.name), `${page.name}.md`)));
  return foldable(`article ${page.name}`, "details.entry", summary, record, open);
}
