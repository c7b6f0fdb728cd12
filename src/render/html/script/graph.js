// Follows the edges of the lineage graph from a table or a field, and draws the way.

const NODES_PER_COLUMN = 8;
/** In pixels. */
const GRAPH = { node: 220, gap: 44, height: 52, step: 62, letters: 29 };
const ANY_FIELD = "may read any field";

/** @typedef {{place: Place, depth: number, by: string}} Stop negative depths are upstream */
/** @typedef {{stops: Map<string, Stop>, steps: {from: string, to: string, edge: Edge}[]}} Way */

/** A table's name with that of the column which holds the field, if there is one. @param {Place} place */
function columnKey({ table, field }) {
  return `${table}\n${/^(`[^`]*`|[^.[{]*)/.exec(field.toLowerCase())?.[0]}`;
}

/** @param {"from" | "to"} end */
function edgeIndex(end) {
  return {
    byTable: groupedBy(EDGES, (edge) => edge[end].table),
    byColumn: groupedBy(EDGES, (edge) => columnKey(edge[end])),
  };
}

const [EDGES_FROM, EDGES_TO] = [edgeIndex("from"), edgeIndex("to")];

/** What follows `outer` in `path`, or null if the path is not within it. @param {string} path @param {string} outer */
function restOf(path, outer) {
  const rest = path.slice(outer.length);
  return path.toLowerCase().startsWith(outer.toLowerCase()) && /^($|[.[{])/.test(rest) ? rest : null;
}

/** The edges that read the place, something inside it, or a struct around it. @param {Place} place */
function edgesFrom({ table, field }) {
  if (!field) return EDGES_FROM.byTable.get(table) ?? [];
  const near = EDGES_FROM.byColumn.get(columnKey({ table, field })) ?? [];
  const whole = EDGES_FROM.byColumn.get(columnKey({ table, field: "" })) ?? [];
  return [
    ...near.filter(({ from }) => (restOf(field, from.field) ?? restOf(from.field, field)) !== null),
    ...whole.filter(({ reading }) => reading === ANY_FIELD),
  ];
}

/** The edges that the place is computed from. @param {Place} place */
function edgesTo({ table, field }) {
  if (!field) return EDGES_TO.byTable.get(table) ?? [];
  const own = EDGES_TO.byColumn.get(columnKey({ table, field }));
  const whole = EDGES_TO.byColumn.get(columnKey({ table, field: "" })) ?? [];
  return own ?? whole.filter(({ reading }) => reading === ANY_FIELD);
}

/**
 * Where an edge leads from `place`. The member of a struct that is copied is the same member at the other end, and
 * from a table the way goes on by tables.
 * @param {Place} place @param {Edge} edge @param {boolean} isDown @returns {Place}
 */
function across(place, edge, isDown) {
  const [near, far] = isDown ? [edge.from, edge.to] : [edge.to, edge.from];
  if (!far.table) return far;
  if (!place.field) return { table: far.table, field: "" };
  const inner = edge.reading === "copy" ? restOf(place.field, near.field) : null;
  return { table: far.table, field: far.field + (inner ?? "") };
}

/** Everything upstream and downstream of `start`, the nearest first. @param {Place} start @returns {Way} */
function wayOf(start) {
  const keyOf = (/** @type {Place} */ { table, field }) => `${table}\n${field.toLowerCase()}`;
  /** @type {Way} */
  const way = { stops: new Map([[keyOf(start), { place: start, depth: 0, by: "" }]]), steps: [] };
  for (const isDown of [true, false]) {
    const [due, followed] = [[{ place: start, depth: 0, by: "" }], new Set()];
    for (const { place, depth } of due) {
      for (const edge of !place.table ? [] : isDown ? edgesFrom(place) : edgesTo(place)) {
        // Each edge is followed once, which also ends a circle of jobs.
        if (followed.has(edge)) continue;
        followed.add(edge);
        const next = { place: across(place, edge, isDown), depth: depth + (isDown ? 1 : -1), by: "" };
        const [here, there] = [keyOf(place), keyOf(next.place)];
        if (!way.stops.has(there)) {
          way.stops.set(there, next);
          due.push(next);
        }
        const written = way.stops.get(isDown ? there : here);
        if (written) written.by ||= edge.by;
        way.steps.push(isDown ? { from: here, to: there, edge } : { from: there, to: here, edge });
      }
    }
  }
  return way;
}

/** How many recorded queries have read it, in words. @param {Place} place */
function readsOf({ table: id, field }) {
  const table = TABLES_BY_ID.get(id);
  if (!table || !SUMMARY.usage) return undefined;
  const notes = field ? fieldNamed(fieldsOf(table), field)?.notes : table.notes;
  return notes && (notes.reads ?? "no queries");
}

/** @param {Stop} stop @param {number} x @param {number} y */
function graphNode({ place, depth, by }, x, y) {
  const isBroken = FINDINGS_BY_TABLE.get(place.table)?.some(({ rule }) => /^(view|job)-broken$/.test(rule));
  const [first, second] = place.table ? [place.table, place.field] : [place.field, ""];
  const about = [readsOf(place), by && place.table ? `by ${by.replace(/, last seen.*/, "")}` : by];
  const lines = [(isBroken ? "✕ " : "") + first, second, about.filter(Boolean).join(" · ")].filter(Boolean);
  const text = (/** @type {string} */ line, /** @type {number} */ index) =>
    shape(
      "text",
      { x: x + GRAPH.node / 2, y: y + 4 + (index - (lines.length - 1) / 2) * 15 },
      line.length > GRAPH.letters ? `${line.slice(0, GRAPH.letters - 1)}…` : line,
    );
  const parts = [
    shape("title", {}, lines.join("\n") + (isBroken ? "\n(broken)" : "")),
    shape("rect", {
      x,
      y: y - GRAPH.height / 2,
      width: GRAPH.node,
      height: GRAPH.height,
      rx: place.table ? 6 : 22,
    }),
    ...lines.map(text),
  ];
  const kind = ["node", !depth && "own", isBroken && "error"].filter(Boolean).join(" ");
  return TABLES_BY_ID.has(place.table) && depth
    ? shape(
        "a",
        { class: kind, href: address("table", { id: place.table, field: place.field || null }) },
        parts,
      )
    : shape("g", { class: kind }, parts);
}

/** Sources on the left, readers on the right, and at most `most` in a column. @param {Way} way @param {string} name @param {number} most */
function wayPicture({ stops, steps }, name, most) {
  const [shown, neighbours] = [
    new Set(),
    groupedBy(
      steps.flatMap(({ from, to }) => [
        [from, to],
        [to, from],
      ]),
      ([key]) => key,
    ),
  ];
  // Stops come nearest first. One whose way here is left out is left out too, so that no box stands alone.
  const isReached = (/** @type {[string, Stop]} */ [key, { depth }]) =>
    !depth || neighbours.get(key)?.some(([, other]) => shown.has(other));
  const columns = [...groupedBy([...stops], ([, { depth }]) => depth)]
    .map(([depth, column]) => {
      const kept = column.filter(isReached).slice(0, most);
      for (const [key] of kept) shown.add(key);
      return { depth, kept };
    })
    .sort((a, b) => a.depth - b.depth)
    .flatMap(({ kept }) => (kept.length ? [kept] : []));
  const height = columns.reduce((longest, { length }) => Math.max(longest, length), 0) * GRAPH.step;
  const width = columns.length * (GRAPH.node + GRAPH.gap) - GRAPH.gap + 2;
  const drawn = new Map(
    columns.flatMap((column, across) =>
      column.map(([key, stop], down) => {
        const y = height / 2 + (down - (column.length - 1) / 2) * GRAPH.step;
        return [key, { stop, x: 1 + across * (GRAPH.node + GRAPH.gap), y }];
      }),
    ),
  );
  const arrows = steps.map((step) => {
    const [from, to] = [drawn.get(step.from), drawn.get(step.to)];
    if (!from || !to || from === to) return "";
    const [start, bend] = [from.x + GRAPH.node, GRAPH.gap / 2];
    return `M${start} ${from.y}C${start + bend} ${from.y} ${to.x - bend} ${to.y} ${to.x} ${to.y}m-6 -4l6 4l-6 4`;
  });
  const picture = shape(
    "svg",
    { width, viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": `Lineage of ${name}` },
    shape("path", { d: [...new Set(arrows)].join("") }),
    [...drawn.values()].map(({ stop, x, y }) => graphNode(stop, x, y)),
  );
  return { picture, leftOut: stops.size - drawn.size };
}

/** @param {Way} way @param {string} name */
function lineageGraph(way, name) {
  const { picture, leftOut } = wayPicture(way, name, NODES_PER_COLUMN);
  const frame = el("div", { class: "lineage", tabindex: 0 }, picture);
  const button = el("button", { type: "button", class: "more" }, `Draw ${grouped(leftOut)} more`);
  button.addEventListener("click", () => {
    fill(frame, wayPicture(way, name, Infinity).picture).focus({ preventScroll: true });
    button.remove();
  });
  return [frame, leftOut > 0 && button];
}
