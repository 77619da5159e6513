// Navigation, search and keys.

const VIEWS = new Map(
  Object.entries({ overview, page: pageView, entry: entryView, review: reviewView, past: pastView, graph: graphView }),
);
const [main, nav, search, announcement] = ["main", "nav", "#search", "#announcement"].map((selector) =>
  document.querySelector(selector),
);

function addressed() {
  const [name, subject = ""] = location.hash.slice(1).split("/");
  try {
    return VIEWS.get(name || "overview")?.(decodeURIComponent(subject));
  } catch (error) {
    if (!(error instanceof URIError)) throw error;
  }
}

function show() {
  const words = search.value.match(/[^\s`]+/g);
  const view = words ? searchView(words) : addressed();
  main.replaceChildren(html("div.view", view || [heading("Not here", "This report has nothing at that address.")]));
  announcement.textContent = words ? main.querySelector(".lead").textContent : "";
  document.title = `${main.querySelector("h1").textContent} · ${contents.project} · compile-wiki`;
  for (const item of nav.querySelectorAll("a")) {
    const isHere = !words && `${location.hash || "#overview"}/`.startsWith(`${item.hash}/`);
    item.setAttribute("aria-current", isHere && "page");
    if (isHere) nav.scrollLeft = item.offsetLeft - nav.clientWidth / 3;
  }
  scrollTo(0, 0);
}

function arrive() {
  search.value = "";
  show();
  main.focus({ preventScroll: true });
}

function navigation() {
  const item = (title, href, amount) => link("a", href, html("span", title), amount > 0 && html("small", number(amount)));
  return [
    item("Overview", address("overview")),
    item("Review", address("review"), waiting.size),
    item("Graph", address("graph")),
    item("Past entries", address("past"), past.length),
    pages.size > 0 && html("p", "Pages"),
    contents.pages.map((page) => item(page.title, address("page", page.name), idsOn(page).length)),
  ];
}

document.getElementById("project").textContent = contents.project;
document.querySelector("aside footer").textContent = `Written ${date(contents.written_at)}`;
fill(nav, {}, navigation());

addEventListener("hashchange", arrive);
// A link to the current address changes no hash, yet it must end a search.
addEventListener("click", ({ target }) => target.closest("a")?.href === location.href && arrive());
addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== search && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    search.focus();
  } else if (event.key === "Escape" && search.value) {
    search.value = "";
    show();
  } else if (event.key === "Enter" && event.target === search && !event.isComposing) {
    event.preventDefault();
    main.querySelector(".entry summary")?.focus();
  }
});
search.addEventListener("input", show);
document.getElementById("skip").addEventListener("click", () => main.focus());
show();
