// The model's list of tables, and search across tables, fields, inner fields and what is written of them.

const TABLES_PER_PAGE = 50;
const FIELDS_PER_HIT = 4;

/** @type {Record<string, [label: string, holds: (table: Table) => boolean]>} */
const TABLE_STATES = {
  governed: ["Governed", (table) => Boolean(table.file) && !table.excluded],
  ungoverned: ["Ungoverned", (table) => !table.file && !table.excluded],
  errors: ["With errors", (table) => FINDINGS_BY_TABLE.get(table.id)?.[0].severity === "error"],
  personal: ["With personal data", (table) => table.personalFields > 0],
  claims: ["With claims to prove", (table) => table.rows.proofs.length > 0],
  excluded: ["Excluded", (table) => table.excluded],
};

/** Each block's texts in lower case, made at the first search. @type {Map<string[], string[]>} */
const FOLDED = new Map();

/** @param {string[]} texts */
function folded(texts) {
  const known = FOLDED.get(texts) ?? texts.map((text) => text.toLowerCase());
  FOLDED.set(texts, known);
  return known;
}

/** @typedef {{table: Table, rank: number, fields: number[], sought: string[], isByField: boolean}} Hit a lower rank is a better one */

/** Whether the page shows `word` in the label of such a note. @param {string} key @param {string} word */
function isLabel(key, word) {
  const isShown = !PROSE.includes(key) && key !== "required" && !key.endsWith("_from");
  return isShown && key.includes(word) && `_${key}_`.includes(`_${word}_`);
}

/**
 * The places of the fields that have every word in their path or their notes. A field whose path matches stands
 * for those inside it.
 * @param {Table} table @param {string[]} words
 */
function fieldsMatching(table, words) {
  const texts = folded(table.texts);
  const sought = words.map((word) => ({ word, inPath: bare(word) || word, isQualified: word.includes(".") }));
  const [paths, matched, found] = /** @type {[string[], boolean[], number[]]} */ ([[], [], []]);
  table.rows.fields.forEach(([name, depth, governed, observed, , notes], index) => {
    const path = (paths[depth] = depth
      ? `${paths[depth - 1]}.${bare(texts[name]).replace(/^\./, "")}`
      : texts[name]);
    const isInPath = (/** @type {typeof sought[0]} */ { inPath, isQualified }) =>
      (isQualified ? `${table.id}.${path}` : path).includes(inPath);
    const isInNotes = (/** @type {typeof sought[0]} */ { word }) =>
      texts[governed] === word ||
      texts[observed] === word ||
      notes?.some(([key, value]) => texts[value].includes(word) || isLabel(texts[key], word));
    matched[depth] = sought.every(isInPath);
    if (!matched[depth - 1] && sought.every((one) => isInPath(one) || isInNotes(one))) found.push(index);
  });
  return found;
}

/**
 * Each word must be in the table's own text, or all the rest of them in one field's.
 * @param {Table} table @param {string[]} words @returns {Hit[]}
 */
function hitsIn(table, words) {
  const findings = FINDINGS_BY_TABLE.get(table.id) ?? [];
  const own = [table.id, ...Object.values(table.notes)].join("\n").toLowerCase();
  const isMarked = (/** @type {string} */ word) =>
    Object.keys(table.notes).some((key) => isLabel(key, word)) ||
    tableMarks(table).some(([, text]) => text.toLowerCase().split(" ").includes(word)) ||
    findings.some(({ rule, severity }) => [rule, SEVERITY_NOUNS[severity]].includes(word));
  const rest = words.filter((word) => !own.includes(word) && !isMarked(word));
  const sought = rest.length ? rest : words;
  const fields = sought.some((word) => word.includes(".") && table.id.includes(word))
    ? []
    : fieldsMatching(table, sought);
  if (rest.length && !fields.length) return [];
  const paths = fields.length && words.length === 1 ? pathsOf(table) : [];
  const isSought = (/** @type {string} */ subject) =>
    `.${bare(subject).toLowerCase()}`.endsWith(`.${bare(words[0])}`);
  const exact = paths.length ? fields.filter((index) => isSought(`${table.id}.${paths[index]}`)) : [];
  const ranks = [
    isSought(table.id) || (exact.length > 0 && words[0].startsWith(`${table.id}.`)),
    words.every((word) => table.id.includes(word)),
    exact.length > 0,
    !rest.length,
    true,
  ];
  const isByField = rest.length > 0 || (exact.length > 0 && !ranks[1]);
  return [
    { table, fields: [...new Set([...exact, ...fields])], sought, isByField, rank: ranks.indexOf(true) },
  ];
}

/** @param {string} text @param {string[]} words */
function highlighted(text, words) {
  if (!words.length) return [text];
  const pattern = words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|");
  return text
    .split(new RegExp(`(${pattern})`, "i"))
    .map((piece, index) => (index % 2 ? el("mark", "", piece) : piece));
}

/** The note that matches, else the one that says what the thing is. @param {Table["notes"]} notes @param {string[]} words */
function gist(notes, words) {
  const match = Object.entries(notes).find(([, text]) =>
    words.some((word) => text?.toLowerCase().includes(word)),
  );
  if (!match) return [notes.definition ?? notes.description];
  return [!PROSE.includes(match[0]) && `${keyLabel(match[0])}: `, ...highlighted(match[1] ?? "", words)];
}

/** Their tables have no finding of their own to say so, and must not pass for clean. */
const DOUBTED = new Set(
  SUMMARY.databases.filter(({ standing }) => ["stale", "shrank"].includes(standing)).map(({ name }) => name),
);

/** What is unusual about a table. @param {Table} table */
function tableMarks(table) {
  /** @type {[tone: Parameters<typeof badge>[0], text: string, holds: boolean][]} */
  const marks = [
    ["plain", "Excluded", table.excluded],
    ["plain", "Ungoverned", !table.file && !table.excluded],
    ["warning", "Database in doubt", !table.excluded && DOUBTED.has(table.database)],
    ["plain", "Not in the catalog", table.presence === "absent"],
    ["plain", "Never observed", table.presence === "unseen"],
  ];
  return marks.filter(([, , holds]) => holds);
}

/** @param {Table} table */
function tableBadges(table) {
  return tableMarks(table).map(([tone, text]) => badge(tone, text));
}

/** @param {Hit} hit @param {string[]} words */
function hitRow({ table, fields, sought, isByField }, words) {
  const all = fields.length ? fieldsOf(table) : [];
  const shown = fields.slice(0, FIELDS_PER_HIT).map((index) => {
    const { path, notes } = all[index];
    const link = placeLink({ table: table.id, field: path }, highlighted(path, words));
    return el("li", "", link, " ", el("span", "dim", gist(notes, words)));
  });
  const findings = FINDINGS_BY_TABLE.get(table.id) ?? [];
  const badges = [...tableBadges(table), ...tally(findings)];
  const owners = isByField
    ? fields.map((index) => all[index].notes.owner ?? table.notes.owner)
    : [table.notes.owner];
  const more = fields.length - shown.length;
  return gridRow(
    [
      el("strong", "", placeLink({ table: table.id, field: "" }, highlighted(table.id, words))),
      el("div", "dim gist", gist(table.notes, words)),
      shown.length > 0 &&
        el(
          "ul",
          "hits",
          shown,
          more > 0 &&
            el(
              "li",
              "",
              el(
                "a",
                { href: address("table", { id: table.id, q: sought.join(" ") }) },
                `and ${counted(more, "more field")}`,
              ),
            ),
        ),
    ],
    [...new Set(owners)].filter(Boolean).join(", "),
    [
      grouped(table.rows.fields.length),
      table.personalFields > 0 && el("div", "dim", `${grouped(table.personalFields)} personal`),
    ],
    badges.length ? badges : badge("good", "No findings"),
  );
}

function modelView() {
  const states = Object.entries(TABLE_STATES);
  /** @type {Filter[]} */
  const filters = [
    databaseFilter(),
    ownerFilter(),
    { key: "state", label: "State", choices: states.map(([state, [label]]) => [state, label]) },
  ];
  const list = filtered("Tables, fields, inner fields and definitions", filters, (query) => {
    const words = searchWords(query);
    const hasState = (/** @type {Table} */ table) =>
      query.state == null || states.some(([state, [, holds]]) => passes(query.state, state) && holds(table));
    const hits = TABLES.filter(
      (table) =>
        passes(query.database, table.database) &&
        passesOwner(query.owner, () => ownersIn(table)) &&
        hasState(table),
    )
      .flatMap((table) =>
        words.length ? hitsIn(table, words) : [{ table, rank: 0, fields: [], sought: [], isByField: false }],
      )
      .sort((a, b) => a.rank - b.rank);
    const draw = (/** @type {Hit[]} */ page) =>
      grid(
        "tables",
        ["Table", "Owner", "Fields", "State"],
        page.map((hit) => hitRow(hit, words)),
      );
    return {
      status: `${grouped(hits.length)} of ${counted(TABLES.length, "table")}`,
      list: el(
        "div",
        "card",
        hits.length ? paged(hits, TABLES_PER_PAGE, draw) : el("p", "empty", "No table matches."),
      ),
    };
  });
  return { title: "Model", content: [el("h1", "", "Model"), ...list] };
}
