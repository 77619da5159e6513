// The reader's place at each step of the browser's history, so that Back and reload return to it.

const STORAGE_KEY = `compile-wiki ${location.pathname}`;
const MOST_PLACES = 100; // Browsers keep fewer steps than this.

const remembered = recall() ?? { places: [], decisions: {} };
/** Which rows are open, how many rows each list has drawn, what each field holds, and the scroll position. */
let place;

function recall() {
  try {
    return JSON.parse(sessionStorage.getItem(STORAGE_KEY));
  } catch {
    return null; // The browser forbids storage. Then only a reload loses the place.
  }
}

function notePosition() {
  if (place) place.scroll = scrollY;
}

/** Take up the place of the current step, or a fresh one if the step is new. */
function enterPlace() {
  place = remembered.places.find(({ step }) => step === history.state);
  if (place) return;
  place = { step: Math.random(), open: {}, rows: {}, fields: {}, scroll: 0 };
  remembered.places = [...remembered.places.slice(-MOST_PLACES), place];
  history.replaceState(place.step, "");
}

history.scrollRestoration = "manual";
addEventListener("pagehide", () => {
  notePosition();
  try {
    sessionStorage.setItem(STORAGE_KEY, JSON.stringify(remembered));
  } catch {
    // As in `recall`.
  }
});
