// Navigation and keys. The address says what is shown, a search's query included.

const VIEWS = new Map(
  Object.entries({
    overview,
    repeats: repeatsView,
    review: reviewView,
    guards: guardsView,
    graph: graphView,
    past: pastView,
    page: pageView,
    entry: entryView,
    search: searchView,
  }),
);
const [main, nav, search, announcement] = ["main", "nav", "#search", "#announcement"].map((selector) =>
  document.querySelector(selector),
);

/** The view's name and its subject. The name is empty if the address cannot be read. */
function addressed() {
  const [name, subject = ""] = location.hash.slice(1).split("/");
  try {
    return [name || "overview", decodeURIComponent(subject)];
  } catch {
    return ["", ""];
  }
}

function show() {
  enterPlace();
  const [name, subject] = addressed();
  const view = VIEWS.get(name)?.(subject);
  main.replaceChildren(html("div.view", view || heading("Not here", "This report has nothing at that address.")));
  showDecisions();
  announcement.textContent = name === "search" ? main.querySelector(".lead").textContent : "";
  document.title = `${main.querySelector("h1").textContent} · ${contents.project} · compile-wiki`;
  for (const item of nav.querySelectorAll("a")) {
    const isHere = `${location.hash || "#overview"}/`.startsWith(`${item.hash}/`);
    item.setAttribute("aria-current", isHere && "page");
    if (isHere) nav.scrollLeft = item.offsetLeft - nav.clientWidth / 3;
  }
  showWhereNavigationGoesOn();
  scrollTo(0, place.scroll);
}

/** After a link, Back, Forward or a reload. */
function arrive() {
  notePosition();
  const [name, subject] = addressed();
  search.value = name === "search" ? subject : "";
  show();
}

/** A search is one step of the history, however often its query changes. Clearing it returns to where it began. */
function onQueryChanged() {
  const isSearching = addressed()[0] === "search";
  notePosition();
  const start = isSearching ? place.searchedFrom : { step: place.step, hash: location.hash };
  if (search.value.trim()) {
    if (isSearching) {
      remembered.places.splice(remembered.places.indexOf(place), 1);
      history.replaceState(null, "", address("search", search.value));
    } else {
      history.pushState(null, "", address("search", search.value));
    }
    show();
    place.searchedFrom = start;
  } else if (isSearching) {
    history.replaceState(start?.step, "", start?.hash || address("overview"));
    show();
  }
}

/** The slash in "lint/" may be part of a path. Once the next letters show that it is not, it began a new query. */
function restartAfterSlash({ data }) {
  const query = search.value;
  const isLetterAtEnd = /^[\p{L}\p{N}]$/u.test(data ?? "") && search.selectionStart === query.length;
  if (isLetterAtEnd && endsInKnownPath(query.slice(0, -1)) && !endsInKnownPath(query)) {
    search.value = query.slice(query.lastIndexOf("/") + 1);
  }
}

function onKey(event) {
  const isInSearch = event.target === search;
  if (event.key === "/" && !event.ctrlKey && !event.metaKey) {
    if (event.target.matches(".filter")) return;
    if (isInSearch && endsInKnownPath(`${search.value.slice(0, search.selectionStart)}/`)) return;
    event.preventDefault();
    search.focus();
    search.select();
  } else if (event.key === "Escape" && search.value) {
    search.value = "";
    onQueryChanged();
  } else if (event.key === "Enter" && isInSearch && !event.isComposing) {
    event.preventDefault();
    main.querySelector(".entry summary, .file-row")?.focus();
  }
}

function navigation() {
  const item = (title, href, amount) => link("a", href, html("span", title), amount > 0 && html("small", number(amount)));
  return [
    item("Overview", address("overview")),
    item("Repeats", address("repeats"), contents.repeats.length + recurringErrors.length),
    item("Review", address("review"), contents.to_review.length),
    item("Guards", address("guards"), contents.guards.filter((guard) => guard.active).length),
    item("Graph", address("graph")),
    item("Past entries", address("past"), past.length),
    pages.size > 0 && html("p", "Pages"),
    contents.pages.map((page) => item(page.title, address("page", page.name), idsOn(page).length)),
  ];
}

/** On a phone the navigation is one row that scrolls sideways. */
function showWhereNavigationGoesOn() {
  nav.parentElement.classList.toggle("more-before", nav.scrollLeft > 1);
  nav.parentElement.classList.toggle("more-after", nav.scrollLeft + nav.clientWidth < nav.scrollWidth - 1);
}

document.getElementById("project").textContent = contents.project;
document.querySelector("aside footer").textContent = `Written ${date(contents.written_at)}`;
fill(nav, {}, navigation());

addEventListener("popstate", () => {
  arrive();
  main.focus({ preventScroll: true });
});
addEventListener("keydown", onKey);
addEventListener("resize", showWhereNavigationGoesOn);
nav.addEventListener("scroll", showWhereNavigationGoesOn);
search.addEventListener("input", restartAfterSlash);
search.addEventListener("input", onQueryChanged);
document.getElementById("skip").addEventListener("click", () => main.focus());
arrive();
