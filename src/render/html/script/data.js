// Reads the blocks that summary.rs and rows.rs write. In a row, most numbers stand for a text of the block.

/** @typedef {"error" | "warning" | "info" | "waived"} Severity */
/** @typedef {"proved" | "refuted" | "partial" | "stale" | "unchecked"} ProofState */
/** @typedef {Record<Severity | "unverified", number> & {proofs: Record<ProofState, number>}} Counts */
/** @typedef {Record<string, [part: number, total: number, percent: number | null]>} Shares */
/** @typedef {{at: number, cause: string, counts?: Counts, shares?: Shares, gap?: string, expiry?: number | null}} Point */
/**
 * @typedef {object} Database
 * @property {string} name
 * @property {string} standing
 * @property {number | null} seen
 * @property {string | null} age
 * @property {number | null} whole
 * @property {string | null} limit
 * @property {number} tables
 * @property {number} governed
 * @property {Counts} counts
 */
/** @typedef {{at: number, source: string, commit: string, author: string}} Commit */
/**
 * @typedef {object} Summary
 * @property {Point & {counts: Counts, shares: Shares}} present
 * @property {Database[]} databases
 * @property {Record<string, {summary: string, remedy: string}>} rules
 * @property {string[]} caveats
 * @property {string[]} retractedEvidence
 * @property {string[]} sensitivities from the lowest
 * @property {string | null} usage when and where the queries were recorded
 * @property {string | null} whyNothingIsPersonal
 * @property {{points: Point[], maxAge: string, snapshots: number, cut: boolean, fault: string | null}} trend
 * @property {{events: Commit[], cut: boolean, fault: string | null}} timelines
 */

/** @typedef {[number, number]} Pair a key and a value, or a table and a field */
/** @typedef {number} N */
/**
 * @typedef {[rule: N, severity: N, database: N, place: Pair, message: N, governed: N, observed: N, owner: N,
 *   file: N, since: N, hint: N, reason: N, breaks: [N, Pair][], cause: N, waiver: N,
 *   affects: N[]]} FindingRow
 * @typedef {[from: Pair, to: Pair, reading: N, by: N]} EdgeRow
 * @typedef {[place: Pair, claim: N, state: N, source: N, at: N, why: N, owner: N]} ProofRow
 * @typedef {[field: N, level: N, origin: N, owner: N]} PersonalRow
 * @typedef {[name: N, depth: N, governed: N, observed: N, agreement: N, notes?: Pair[]]} FieldRow
 * @typedef {[event: N, place: Pair, description: N, breaking: N, before: N, after: N]} EntryRow
 * @typedef {[id: N, database: N, file: N, presence: N, seen: N | null, unknownSchema: N, excluded: N,
 *   notes: Pair[], attributes: [N, N, N, N][], fields: FieldRow[], refers: [Pair, Pair][],
 *   referred: [Pair, Pair][], timeline: EntryRow[], unresolved: N, proofs: ProofRow[],
 *   personal: PersonalRow[], personalLevel: N, notFullyKnown: N]} TableRow
 */
/** @typedef {{table: string, field: string}} Place either is empty where the subject has none */
/** @typedef {ReturnType<typeof readFinding>} Finding */
/** @typedef {ReturnType<typeof readTable>} Table */
/** @typedef {ReturnType<typeof readEdge>} Edge */
/** @typedef {ReturnType<typeof fieldsOf>[number]} Field */

/**
 * @template Row, Item
 * @param {string} kind
 * @param {(row: Row, texts: string[]) => Item} read
 */
function readRows(kind, read) {
  return [...document.querySelectorAll(`script[data-block="${kind}"]`)].flatMap((block) => {
    /** @type {[string[], Row[]]} */
    const [texts, rows] = JSON.parse(block.textContent ?? "");
    texts.unshift("");
    return rows.map((row) => read(row, texts));
  });
}

/** @param {Pair} pair @param {string[]} texts @returns {Place} */
function readPlace([table, field], texts) {
  return { table: texts[table], field: texts[field] };
}

/** @param {Pair[] | undefined} pairs @param {string[]} texts @returns {Record<string, string | undefined>} */
function readNotes(pairs, texts) {
  return Object.fromEntries((pairs ?? []).map(([key, value]) => [texts[key], texts[value]]));
}

/** @param {FindingRow} row @param {string[]} texts */
function readFinding(row, texts) {
  const [
    rule,
    severity,
    database,
    place,
    message,
    governed,
    observed,
    owner,
    file,
    since,
    hint,
    reason,
    breaks,
    cause,
    waiver,
    affects,
  ] = row;
  return {
    rule: texts[rule],
    severity: /** @type {Severity} */ (texts[severity]),
    database: texts[database],
    place: readPlace(place, texts),
    message: texts[message],
    governed: governed ? texts[governed] || "no type" : "",
    observed: observed ? texts[observed] || "no type" : "",
    owner: texts[owner],
    file: texts[file],
    since: texts[since],
    hint: texts[hint],
    cause: texts[cause],
    reason: texts[reason],
    waiver: texts[waiver],
    affects: affects.map((owner) => texts[owner]),
    breaks: breaks.map(([text, end]) => ({ text: texts[text], place: readPlace(end, texts) })),
  };
}

/** What only one table's view needs stays in numbers until then. @param {TableRow} row @param {string[]} texts */
function readTable(row, texts) {
  const [id, database, file, presence, seen, unknownSchema, excluded, notes, attributes, fields, ...links] =
    row;
  const [refers, referred, timeline, unresolved, proofs, personal, level, notFullyKnown] = links;
  return {
    id: texts[id],
    database: texts[database],
    file: texts[file],
    presence: texts[presence],
    seen,
    unknownSchema: texts[unknownSchema],
    excluded: excluded > 0,
    notes: readNotes(notes, texts),
    personalFields: personal.length,
    notFullyKnown: texts[notFullyKnown],
    personalLevel: texts[level],
    unresolved: texts[unresolved],
    texts,
    rows: { attributes, fields, refers, referred, timeline, proofs, personal },
  };
}

/** A dashboard, or a job that writes no table, is a place with a name and no table. @param {EdgeRow} row @param {string[]} texts */
function readEdge([from, to, reading, by], texts) {
  return { from: readPlace(from, texts), to: readPlace(to, texts), reading: texts[reading], by: texts[by] };
}

/** The path of each field, such as `lines[].sku`. @param {Table} table */
function pathsOf({ rows, texts }) {
  /** @type {string[]} */
  const parents = [];
  return rows.fields.map(([name, depth]) => {
    const own = texts[name];
    parents[depth] = depth === 0 ? own : parents[depth - 1] + (/^[[{]/.test(own) ? "" : ".") + own;
    return parents[depth];
  });
}

/** @param {Table} table */
function fieldsOf(table) {
  const [{ rows, texts }, paths] = [table, pathsOf(table)];
  /** @type {number[]} */
  const around = [];
  return rows.fields.map(([name, depth, governed, observed, agreement, notes], index) => ({
    index: (around[depth] = index),
    /** The places of the fields around it, outermost first. */
    ancestors: around.slice(0, depth),
    name: texts[name],
    path: paths[index],
    depth,
    isParent: (rows.fields[index + 1]?.[1] ?? 0) > depth,
    governed: texts[governed],
    observed: texts[observed],
    agreement: texts[agreement],
    notes: readNotes(notes, texts),
  }));
}

/** @type {Summary} */
const SUMMARY = JSON.parse(part('script[data-block="summary"]').textContent ?? "");
const FINDINGS = readRows("findings", readFinding);
const TABLES = readRows("tables", readTable);
const TABLES_BY_ID = new Map(TABLES.map((table) => [table.id, table]));
const FINDINGS_BY_TABLE = groupedBy(FINDINGS, (finding) => finding.place.table);
const EDGES = readRows("edges", readEdge);
