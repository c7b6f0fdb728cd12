// The fields that hold personal data, and where there may be more.

const NOTHING_PERSONAL = "No field is labelled as personal.";

/** @param {Table} table */
function personalFieldsOf({ id, database, seen, rows, texts }) {
  return rows.personal.map(([field, level, origin, owner]) => ({
    database,
    place: { table: id, field: texts[field] },
    level: texts[level],
    origin: texts[origin],
    owner: texts[owner],
    seen: seen === null ? "" : toMinute(seen),
  }));
}

/** @type {Column<ReturnType<typeof personalFieldsOf>[number]>[]} */
const PERSONAL_COLUMNS = [
  ["Field", ({ place }) => subjectOf(place), ({ place }) => placeLink(place, wrapping(subjectOf(place)))],
  ["Sensitivity", ({ level }) => level],
  ["From", ({ origin }) => origin, ({ origin }) => origin && wrapping(origin)],
  ["Owner", ({ owner }) => owner],
  ["Last seen", ({ seen }) => seen, ({ seen }) => seen && el("span", "date", seen)],
];

/** What keeps a list of personal data from being complete. */
function personalDoubts() {
  if (SUMMARY.whyNothingIsPersonal) return [el("p", "notice", withCode(`${SUMMARY.whyNothingIsPersonal}.`))];
  const [labelled, total] = SUMMARY.present.shares["fields.labelled"];
  const unknown = TABLES.filter((table) => table.notFullyKnown && !table.excluded);
  const item = (/** @type {Table} */ { id, notFullyKnown }) =>
    el(
      "li",
      "",
      placeLink({ table: id, field: "" }),
      el("span", "dim", ` is not fully known: ${notFullyKnown}`),
    );
  return [
    labelled < total &&
      el(
        "p",
        "dim",
        `${grouped(total - labelled)} of ${counted(total, "field")} have no label, and may hold more.`,
      ),
    unknown.length > 0 && el("ul", "references", firstOf(unknown, 3, item, "li")),
  ];
}

function personalOverview() {
  const tables = TABLES.filter((table) => table.personalFields > 0).sort(
    (a, b) => b.personalFields - a.personalFields,
  );
  const item = (/** @type {Table} */ { id, personalFields, personalLevel }) =>
    el(
      "li",
      "",
      placeLink({ table: id, field: "" }),
      el("span", "dim", ` ${counted(personalFields, "field")}, up to ${personalLevel}`),
    );
  return card(
    "Where the personal data is",
    tables.length > 0 && el("a", { href: address("personal") }, "See every field"),
    tables.length
      ? el("ul", "references", firstOf(tables, MOST_IN_OVERVIEW, item, "li"))
      : !SUMMARY.whyNothingIsPersonal && el("p", "", NOTHING_PERSONAL),
    personalDoubts(),
  );
}

function personalView() {
  const fields = TABLES.flatMap(personalFieldsOf);
  const levels = choicesOf(fields.map(({ level }) => level));
  levels.sort(([a], [b]) => SUMMARY.sensitivities.indexOf(a) - SUMMARY.sensitivities.indexOf(b));
  const list = SUMMARY.whyNothingIsPersonal
    ? []
    : auditorsList(
        { file: "personal-data", noun: "field", none: NOTHING_PERSONAL },
        fields,
        PERSONAL_COLUMNS,
        [{ key: "level", label: "Sensitivity", choices: levels, of: (it) => it.level }],
      );
  return { title: "Personal data", content: [el("h1", "", "Personal data"), ...personalDoubts(), ...list] };
}
