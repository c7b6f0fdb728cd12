// One table: what it means, its findings, both sides, its references and its timeline.

const EVENTS_PER_PAGE = 15;
const CHANGES_PER_EVENT = 8;
const FINDINGS_PER_TABLE_PAGE = 5;
const REFERENCES_PER_PAGE = 20;

/** When the catalog last had the table. @param {Table} table */
function lastSeen({ seen, presence }) {
  const { cut, fault } = SUMMARY.timelines;
  if (seen !== null) return toMinute(seen);
  return presence === "absent" && !cut && !fault && "never";
}

/** @param {Table} table */
function tableHead(table) {
  const { notes } = table;
  const claims = claimsIn(notes);
  const meaning = notes.definition ?? notes.description;
  const database = el("a", { href: address("model", { database: table.database }) }, table.database);
  return [
    el("p", "crumbs", el("a", { href: address("model") }, "Model"), " / ", database),
    el(
      "div",
      "title",
      el("h1", "", table.id),
      tableBadges(table),
      tally(FINDINGS_BY_TABLE.get(table.id) ?? []),
    ),
    meaning && el("p", "lead prose", meaning),
    el(
      "div",
      "about",
      factList([
        ...claims.map(([key, text]) => /** @type {[string, Child]} */ ([keyLabel(key), text])),
        ["Last seen", lastSeen(table)],
        ["Written in", table.file && el("code", "", table.file)],
      ]),
    ),
    table.unknownSchema && el("p", "notice", `The catalog's schema is unknown: ${table.unknownSchema}`),
  ];
}

/** @param {Table} table */
function attributesCard({ rows, texts }) {
  const row = (/** @type {number[]} */ [key, governed, observed, agreement]) =>
    gridRow(keyLabel(texts[key]), ...sides(texts[governed], texts[observed], texts[agreement]));
  return (
    rows.attributes.length > 0 &&
    card("Properties", null, grid("storage", ["Property", "Governed", "Observed"], rows.attributes.map(row)))
  );
}

/** @param {Table} table */
function referencesCard({ rows, texts }) {
  /** @param {string} title @param {[Pair, Pair][]} pairs @param {string} key */
  const list = (title, pairs, key) => {
    const item = (/** @type {[Pair, Pair]} */ [from, to]) =>
      el("li", "", placeLink(readPlace(from, texts)), " → ", placeLink(readPlace(to, texts)));
    const items = paged(pairs, REFERENCES_PER_PAGE, (page) => el("ul", "references", page.map(item)), key);
    return card(title, null, pairs.length ? items : el("p", "dim", "Nothing."));
  };
  const both = [list("Refers to", rows.refers, "refers"), list("Referred to by", rows.referred, "referred")];
  return rows.refers.length + rows.referred.length > 0 && el("div", "pair", both);
}

/** @param {Table} table */
function timelineCard({ id, rows, texts }) {
  const { events, cut, fault } = SUMMARY.timelines;
  const change = (/** @type {EntryRow} */ [, pair, description, breaking, before, after]) => {
    const place = readPlace(pair, texts);
    const subject = place.table === id ? place.field : subjectOf(place);
    return el(
      "li",
      "",
      subject && [el("code", "", subject), " "],
      withCode(`${texts[description]} `),
      breaking > 0 && badge("error", "Breaking"),
      before > 0 &&
        factList([
          ["Was", texts[before]],
          ["Now", texts[after]],
        ]),
    );
  };
  const item = (/** @type {[number, EntryRow[]]} */ [event, entries]) => {
    const { at, source, commit, author } = events[event];
    const when = el(
      "div",
      "",
      el("strong", "", toMinute(at)),
      el("div", "dim", `${author} · `, el("code", "", commit)),
    );
    return el(
      "li",
      source,
      when,
      el("div", "", badge("plain", capitalised(source))),
      el("ul", "", firstOf(entries, CHANGES_PER_EVENT, change, "li")),
    );
  };
  const groups = [...groupedBy(rows.timeline, ([event]) => event)];
  return card(
    "Timeline",
    null,
    fault && el("p", "notice", `Changes are missing here: ${fault}`),
    paged(groups, EVENTS_PER_PAGE, (page) => el("ol", "timeline", page.map(item)), "timeline"),
    !groups.length && el("p", "dim", "No change is recorded."),
    cut && el("p", "notice", "This report was made in a shallow clone, which hides earlier changes."),
  );
}

/** @param {Query} query */
function tableView(query) {
  const id = (query.id ?? "").toLowerCase();
  const hadThatName = (/** @type {Table} */ { notes, database }) =>
    formerNames(notes).some((name) => [name, `${database}.${name}`].includes(id));
  const table = TABLES_BY_ID.get(id) ?? TABLES.find(hadThatName);
  if (!table) {
    const search = el("a", { href: address("model", { q: query.id }) }, "Search the model");
    const why = el("p", "", `Neither this model nor this catalog has ${query.id ?? "it"}. `, search);
    return { title: "No such table", content: [el("h1", "", "No such table"), why] };
  }
  const findings = FINDINGS_BY_TABLE.get(table.id) ?? [];
  const fields = fieldsOf(table);
  const chosen = query.field ? fieldNamed(fields, query.field) : undefined;
  const listed = paged(findings, FINDINGS_PER_TABLE_PAGE, (page) => page.map(findingItem), "findings");
  return {
    title: table.id,
    content: [
      ...tableHead(table),
      table.id !== id && el("p", "notice", `${query.id} is a former name of this table.`),
      card("Fields", null, fieldTree(table, fields, chosen, query)),
      findings.length > 0 && card("Findings", null, listed),
      proofsCard(table),
      lineageCard(table, chosen),
      referencesCard(table),
      attributesCard(table),
      timelineCard(table),
    ],
  };
}
