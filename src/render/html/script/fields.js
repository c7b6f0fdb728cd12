// A table's fields, governed beside observed, with structs as a tree that folds.

const FIELDS_PER_PAGE = 200;
const DEEPEST_INDENT = 8;
/** A table with no more fields than this needs no filter. */
const FEW_FIELDS = 20;
/** The notes that read as sentences, and need no label. */
const PROSE = ["definition", "description"];

/** A type file's key as people say it. @param {string} key */
function keyLabel(key) {
  return capitalised(key.replaceAll("_", " "));
}

/** @param {Field["notes"]} notes @param {string} key */
function originOf(notes, key) {
  return notes[`${key}_from`] ? ` (from ${notes[`${key}_from`]})` : "";
}

/** The notes that need a label. @param {Field["notes"]} notes @returns {[string, string][]} */
function claimsIn(notes) {
  const keys = Object.keys(notes).filter((key) => !PROSE.includes(key) && !key.endsWith("_from"));
  return keys.map((key) => [key, notes[key] + originOf(notes, key)]);
}

/** @param {string} governed @param {string} observed @param {string} agreement */
function sides(governed, observed, agreement) {
  const value = (/** @type {string} */ text) =>
    text && el("code", agreement === "differs" ? "differs" : "", text);
  return [
    agreement === "ungoverned" ? el("span", "dim", "not in the model") : value(governed),
    [
      agreement === "absent" ? el("span", "differs", "absent") : value(observed),
      agreement === "differs" && el("span", "differs", " ≠ differs"),
      agreement === "inside" && el("span", "differs", " ≠ differs inside"),
      agreement === "moved" && el("span", "differs", " ≠ changed places"),
      agreement === "reordered" && el("span", "differs", " ≠ members reordered"),
    ],
  ];
}

/** @param {Field} field @param {Place | undefined} target @param {Finding[]} findings */
function fieldMeaning({ notes, agreement }, target, findings) {
  const claims = claimsIn(notes);
  const claim = (/** @type {typeof claims[0]} */ [key, text]) => {
    if (key === "references" && target) return el("span", "claim", "Refers to ", placeLink(target));
    if (key === "required") return el("span", "claim", capitalised(text));
    return el("span", "claim", `${keyLabel(key)}: ${text}`);
  };
  return [
    notes.definition && el("p", "prose", notes.definition, el("span", "dim", originOf(notes, "definition"))),
    notes.description && el("p", "prose dim", notes.description),
    ...claims.map(claim),
    agreement === "unlisted" && el("span", "dim", "not listed in the model "),
    ...findings.map(({ severity, rule }) => badge(severity, rule)),
  ];
}

/** A link may spell the path without `[]`, or by a name that a field had before. @param {Field[]} fields @param {string} wanted */
function fieldNamed(fields, wanted) {
  const exact = fields.find(({ path }) => path.toLowerCase() === wanted.toLowerCase());
  const plain = (/** @type {string} */ path) => bare(path).toLowerCase();
  if (exact) return exact;
  /** @type {string[][]} */
  const paths = [];
  const possible = fields.filter(({ name, notes, depth }) => {
    const names = [plain(name).replace(/^\./, ""), ...formerNames(notes)];
    paths[depth] = depth
      ? paths[depth - 1].flatMap((parent) => names.map((own) => (own ? `${parent}.${own}` : parent)))
      : names;
    return paths[depth].includes(plain(wanted));
  });
  return possible.find(({ path }) => plain(path) === plain(wanted)) ?? possible.at(0);
}

/** In lower case. @param {Field["notes"]} notes */
function formerNames(notes) {
  return notes.formerly?.toLowerCase().split(", ") ?? [];
}

/** Stays in view, to say where a link has led. @param {Table} table @param {string} wanted @param {Field | undefined} field */
function whereabouts(table, wanted, field) {
  if (!field)
    return el(
      "p",
      "notice",
      `${table.id} has no field ${wanted}. If it once had, the timeline below tells of it.`,
    );
  const isFormer = bare(field.path).toLowerCase() !== bare(wanted).toLowerCase();
  const place = { table: table.id, field: field.path };
  const button = el("button", { type: "button" }, "Show its lineage");
  button.addEventListener("click", () => part("#lineage").focus());
  const hasLineage = edgesFrom(place).length + edgesTo(place).length > 0;
  const name = [`${table.id} › `, el("strong", "", field.path), isFormer && ` (formerly ${wanted})`];
  return el("p", "here", el("span", "", name), hasLineage && button);
}

/** Returns a function that draws a field's row. @param {Table} table @param {Field[]} fields */
function fieldRows(table, fields) {
  // Names compare without regard to case, and the two sides may spell an inner one differently.
  const findings = groupedBy(FINDINGS_BY_TABLE.get(table.id) ?? [], ({ place }) => place.field.toLowerCase());
  const findingsOn = (/** @type {Field} */ { path }) => findings.get(path.toLowerCase()) ?? [];
  const targets = new Map(
    table.rows.refers.map(([[, field], to]) => [
      table.texts[field].toLowerCase(),
      readPlace(to, table.texts),
    ]),
  );
  /** @param {Field} field @param {Child} toggle @param {boolean} isFolded */
  return (field, toggle, isFolded) => {
    const key = field.path.toLowerCase();
    const link = placeLink({ table: table.id, field: field.path }, wrapping(field.name));
    const name = el("div", field.depth ? "branch inner" : "branch", toggle, link);
    name.style.setProperty("--depth", String(Math.min(field.depth, DEEPEST_INDENT)));
    const hidden = isFolded
      ? fields.filter(({ ancestors }) => ancestors.includes(field.index)).flatMap(findingsOn)
      : [];
    const meaning = [
      ...fieldMeaning(field, targets.get(key), findingsOn(field)),
      ...fieldLineage({ table: table.id, field: field.path }),
      hidden.length > 0 && el("p", "dim", "Inside: ", tally(hidden)),
    ];
    return gridRow(name, ...sides(field.governed, field.observed, field.agreement), meaning);
  };
}

/** @param {Table} table @param {Field[]} fields @param {Field | undefined} chosen @param {Query} query */
function fieldTree(table, fields, chosen, query) {
  const rowOf = fieldRows(table, fields);
  /** @type {Set<number>} */
  const folded = new Set();
  const box = el("div", "");
  /** Folds first and pages then, so that no page shows what is folded. @param {Field[]} listed @param {Field | undefined} inView */
  const show = (listed, inView) => {
    const toggle = (/** @type {Field} */ field) => {
      const state = {
        "aria-expanded": String(!folded.has(field.index)),
        "aria-label": `Fields inside ${field.path}`,
      };
      const button = el("button", { type: "button", class: "fold", "data-field": field.index, ...state });
      button.addEventListener("click", () => {
        if (!folded.delete(field.index)) folded.add(field.index);
        amendRoute({ fields: null }, false);
        show(listed, field);
        part(`.fold[data-field="${field.index}"]`).focus();
      });
      return button;
    };
    const row = (/** @type {Field} */ field) =>
      dress(
        rowOf(field, field.isParent && toggle(field), folded.has(field.index)),
        field === chosen ? { "aria-current": "true", tabindex: -1 } : {},
      );
    // A page that begins inside a struct repeats the fields around it.
    const draw = (/** @type {Field[]} */ page) =>
      grid(
        "fields",
        ["Field", "Governed", "Observed", "Meaning"],
        [...page[0].ancestors.map((index) => fields[index]), ...page].map(row),
      );
    const visible = listed.filter(({ ancestors }) => !ancestors.some((index) => folded.has(index)));
    const start = inView ? Math.max(0, visible.indexOf(inView)) : 0;
    const none = fields.length ? "No field matches." : "No fields are known.";
    return fill(
      box,
      visible.length ? paged(visible, FIELDS_PER_PAGE, draw, "fields", start) : el("p", "empty", none),
    );
  };
  const answer = (/** @type {Query} */ asked) => {
    const words = searchWords(asked);
    if (words.length) folded.clear();
    if (!words.length) return { status: counted(fields.length, "field"), list: show(fields, chosen) };
    const found = new Set(fieldsMatching(table, words));
    const around = new Set([...found].flatMap((index) => fields[index].ancestors));
    const listed = fields.filter(
      ({ index, ancestors }) => around.has(index) || [index, ...ancestors].some((it) => found.has(it)),
    );
    return {
      status: `${grouped(found.size)} of ${counted(fields.length, "field")}`,
      list: show(listed, undefined),
    };
  };
  const list =
    fields.length > FEW_FIELDS || query.q
      ? filtered("Fields, inner fields and definitions", [], answer, "fields")
      : [show(fields, chosen)];
  return [query.field && whereabouts(table, query.field, chosen), ...list];
}
