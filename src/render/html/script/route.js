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
  return { view, query: Object.fromEntries(new URLSearchParams(parameters)) };
}

/** Records a change of filters, without a step in the browser's history for each key press. @param {Query} changes */
function amendRoute(changes) {
  const { view, query } = currentRoute();
  const amended = { ...query, ...changes };
  history.replaceState(null, "", address(view, amended));
  return amended;
}

/** @param {Place} place */
function subjectOf({ table, field }) {
  return field ? `${table}.${field}` : table;
}

/** Plain text where the table is on neither side. @param {Place} place @param {Child | Child[]} label */
function placeLink(place, label = subjectOf(place)) {
  const href = address("table", { id: place.table, field: place.field || null });
  return TABLES_BY_ID.has(place.table) ? el("a", { href }, label) : el("span", "", label);
}
