// What feeds a table or a field and what reads it: the whole way in a card, and the next step beside each field.

const EDGES_PER_PAGE = 20;
const LINKS_PER_FIELD = 3;

/** The views that are not fully known, and that may read a table on the way. @param {string} id @param {Way} way */
function unjudgedViews(id, { stops }) {
  const tables = new Set(
    [...stops.values()].filter(({ depth }) => depth >= 0).map(({ place }) => place.table),
  );
  const mayRead = (/** @type {Table} */ view) =>
    EDGES_TO.byTable.get(view.id)?.some(({ from }) => tables.has(from.table)) ?? true;
  return TABLES.filter((view) => view.unresolved && view.id !== id && mayRead(view));
}

/** Of the chosen field, or else of the table. @param {Table} table @param {Field | undefined} field @returns {Child} */
function lineageCard(table, field) {
  const { id, unresolved } = table;
  const start = { table: id, field: field?.path ?? "" };
  const way = wayOf(start);
  const unjudged = unjudgedViews(id, way);
  if (!way.steps.length && !unresolved && !unjudged.length) return field && lineageCard(table, undefined);
  const named = (/** @type {Place} */ place) =>
    placeLink(place, (place.table === id && place.field) || subjectOf(place));
  const item = (/** @type {Edge} */ { from, to, reading, by }) =>
    el("li", "", named(from), " → ", named(to), el("span", "dim", ` ${reading}${by && ` (${by})`}`));
  /** @param {string} title @param {boolean} isDown @param {string} key */
  const list = (title, isDown, key) => {
    const steps = way.steps.filter(({ to }) => (way.stops.get(to)?.depth ?? 0) > 0 === isDown);
    const edges = [...new Set(steps.map(({ edge }) => edge))];
    const items = paged(edges, EDGES_PER_PAGE, (page) => el("ul", "references", page.map(item)), key);
    return edges.length > 0 && el("div", "", el("h3", "", title), items);
  };
  const whole = card(
    field ? `Lineage of ${field.path}` : "Lineage",
    field
      ? placeLink({ table: id, field: "" }, "Of the whole table")
      : el("span", "dim", "Choose a field to follow it"),
    unresolved && el("p", "notice", `Not fully known: ${unresolved}`),
    unjudged.length > 0 &&
      el(
        "p",
        "notice",
        "Could not be judged, and may depend on it too: ",
        firstOf(unjudged, LINKS_PER_FIELD, (view, index) => [
          index ? ", " : "",
          placeLink({ table: view.id, field: "" }),
        ]),
      ),
    way.steps.length > 0 && lineageGraph(way, subjectOf(start)),
    el("div", "pair", list("Computed from", false, "from"), list("Read by", true, "readers")),
    SUMMARY.usage && el("p", "dim", `Queries are those recorded ${SUMMARY.usage}.`),
  );
  return dress(whole, { id: "lineage", tabindex: -1 });
}

/** @param {Place} place */
function fieldLineage(place) {
  /** @param {string} label @param {Edge[]} edges @param {boolean} isDown */
  const some = (label, edges, isDown) => {
    const certain = edges.filter(({ reading }) => reading !== ANY_FIELD);
    const ends = new Map(
      certain.map((edge) => across(place, edge, isDown)).map((end) => [subjectOf(end), end]),
    );
    const links = firstOf([...ends.values()], LINKS_PER_FIELD, (end, index) => [
      index ? ", " : "",
      placeLink(end),
    ]);
    return ends.size > 0 && el("p", "claim", `${label} `, links);
  };
  return [some("From", edgesTo(place), false), some("Read by", edgesFrom(place), true)];
}
