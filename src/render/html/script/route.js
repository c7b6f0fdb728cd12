// The address holds all that a view shows, so that any view can be shared: `#/findings?severity=error`.

/** @typedef {Record<string, string | null | undefined>} Query a filter is off where its key has no text at all */

/** @param {string} view @param {Query} query */
function address(view, query = {}) {
  const parameters = new URLSearchParams();
  for (const [key, value] of Object.entries(query)) {
    if (value != null) parameters.set(key, value);
  }
  return `#/${view}${String(parameters) && "?"}${parameters}`;
}

/** @returns {{view: string, query: Query}} */
function currentRoute() {
  const [, view = "", parameters = ""] = /^#\/?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  return { view: view.toLowerCase(), query: Object.fromEntries(new URLSearchParams(parameters)) };
}

/** How far each step of the browser's history was scrolled. @type {Map<number, number>} */
const SCROLLED = new Map();

/** Gives the browser's present step a name, under which its scroll position is kept. @returns {number} */
function currentStep() {
  if (!history.state) history.replaceState({ step: Math.random() }, "");
  return history.state.step;
}

/** The step whose view is on the screen. The browser has already left it by the time it says so. */
let shownStep = 0;

/** @param {Query} changes @param {boolean} isStep Back undoes it, which would be tiresome for each key press */
function amendRoute(changes, isStep) {
  const { view, query } = currentRoute();
  const amended = { ...query, ...changes };
  SCROLLED.set(currentStep(), scrollY);
  if (isStep) history.pushState(null, "", address(view, amended));
  else history.replaceState(history.state, "", address(view, amended));
  shownStep = currentStep();
  SCROLLED.set(shownStep, scrollY);
  return amended;
}

/** @param {Place} place */
function subjectOf({ table, field }) {
  return table && field ? `${table}.${field}` : table || field;
}

/** Plain text where the table is on neither side. @param {Place} place @param {Child | Child[]} label */
function placeLink(place, label = subjectOf(place)) {
  const href = address("table", { id: place.table, field: place.field || null });
  return TABLES_BY_ID.has(place.table) ? el("a", { href }, label) : el("span", "", label);
}
