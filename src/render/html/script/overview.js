// The first view: what is broken, what is proved, where the personal data is, and how that came about.

const MOST_IN_OVERVIEW = 5;
const IS_GOVERNING = TABLES.some((table) => table.file && !table.excluded);
const DATABASES_PER_PAGE = 15;

/** @type {Record<string, [tone: Parameters<typeof badge>[0], label: string]>} */
const STANDINGS = {
  never: ["error", "Never observed"],
  shrank: ["error", "Shrank"],
  stale: ["error", "Stale"],
  incomplete: ["error", "Incomplete"],
  fresh: ["good", "Fresh"],
  unlimited: ["plain", "Nothing governed"],
  excluded: ["plain", "Excluded"],
};

/** @param {Shares[string]} share */
function shareText([part, total, percent]) {
  return percent === null ? "none to cover" : `${percent}% (${grouped(part)} of ${grouped(total)})`;
}

function tiles() {
  const { counts, shares } = SUMMARY.present;
  /** @param {string} tone @param {string} label @param {string} figure @param {string} href @param {Child | Child[]} note */
  const tile = (tone, label, figure, href, note) =>
    el(
      "div",
      `tile ${tone}`,
      el("a", { href }, el("span", "label", label), el("strong", "", figure)),
      el("p", "dim", note),
    );
  /** @param {Severity} severity @param {string} label @param {Child | Child[]} note */
  const ofSeverity = (severity, label, note) =>
    tile(
      counts[severity] ? severity : IS_GOVERNING ? "good" : "",
      label,
      grouped(counts[severity]),
      address("findings", { severity }),
      note,
    );
  const link = (/** @type {Severity} */ severity) =>
    el("a", { href: address("findings", { severity }) }, countedAs(severity, counts[severity]));
  const verdict = counts.error
    ? "the audit fails"
    : IS_GOVERNING
      ? "the audit passes"
      : "nothing is checked yet";
  const [governed, tables, percent] = shares["datasets.governed"];
  const claims = Object.values(counts.proofs).reduce((a, b) => a + b);
  const personal = TABLES.map((table) => table.personalFields).filter(Boolean);
  return el(
    "div",
    "tiles",
    ofSeverity(
      "error",
      "Errors",
      counts.unverified ? `${counted(counts.unverified, "table")} unverified` : verdict,
    ),
    ofSeverity("warning", "Warnings", [link("info"), ", ", link("waived")]),
    tile(
      "",
      "Tables governed",
      percent === null ? "–" : `${percent}%`,
      address("model", { state: "governed" }),
      `${grouped(governed)} of ${grouped(tables)}`,
    ),
    tile("", "Claims proved", grouped(counts.proofs.proved), address("proofs"), `of ${grouped(claims)}`),
    tile(
      "",
      "Personal fields",
      SUMMARY.whyNothingIsPersonal ? "–" : grouped(personal.reduce((a, b) => a + b, 0)),
      address("personal"),
      SUMMARY.whyNothingIsPersonal
        ? "no level counts as personal"
        : `in ${counted(personal.length, "table")}`,
    ),
  );
}

/** @param {Finding[]} errors */
function brokenNow(errors) {
  const item = (/** @type {Finding} */ finding) =>
    el(
      "li",
      "",
      findingHead(finding),
      el(
        "p",
        "",
        withCode(finding.message),
        firstOf(finding.breaks, 2, ({ text }) => el("span", "", `; breaks ${text}`)),
      ),
      el("p", "dim", [
        finding.owner ? `Owner ${finding.owner}` : "No owner",
        finding.since && ` · since ${finding.since}`,
      ]),
    );
  const all = el(
    "a",
    { href: address("findings", { severity: "error" }) },
    `See ${counted(errors.length, "error")}`,
  );
  return card(
    "Broken now",
    all,
    el("ul", "broken", errors.slice(0, MOST_IN_OVERVIEW).map(item)),
    errors.length > MOST_IN_OVERVIEW &&
      el("p", "dim", `These are the first ${MOST_IN_OVERVIEW} of ${grouped(errors.length)}.`),
  );
}

function coverageCard() {
  const { shares } = SUMMARY.present;
  const meter = (/** @type {string} */ key) => {
    const bar = el("span", "");
    bar.style.width = `${shares[key][2] ?? 0}%`;
    return el("div", "share", el("div", "meter", bar), shareText(shares[key]));
  };
  const levels = [
    ["datasets", "Tables"],
    ["fields", "Fields"],
    ["nested_fields", "Inner fields"],
  ];
  const rows = levels.map(([key, label]) =>
    gridRow(label, ...["governed", "defined", "labelled"].map((quality) => meter(`${key}.${quality}`))),
  );
  const qualities = ["Governed: in the model", "Defined: has a definition", "Labelled: has a sensitivity"];

  return card("Coverage", null, grid("coverage", ["In the catalog", ...qualities], rows));
}

/** @param {Database} database */
function databaseRow({ name, standing, seen, age, whole, limit, tables, governed, counts }) {
  const partly = seen !== whole && (whole === null ? ", never whole" : `, whole on ${toMinute(whole)}`);
  const link = (/** @type {Severity} */ severity) =>
    counts[severity] > 0 &&
    el(
      "a",
      { href: address("findings", { database: name, severity }) },
      badge(severity, countedAs(severity, counts[severity])),
    );
  return gridRow(
    el("a", { href: address("model", { database: name }) }, name),
    [badge(...STANDINGS[standing]), limit && el("span", "dim", ` limit ${limit}`)],
    seen !== null && [toMinute(seen), " ", el("span", "dim", `(${age} old${partly || ""})`)],
    standing !== "excluded" && `${grouped(governed)} of ${counted(tables, "table")}`,
    [link("error"), link("warning")],
  );
}

function overviewView() {
  const errors = FINDINGS.filter((finding) => finding.severity === "error");
  const tables = new Set(errors.map((finding) => finding.place.table));
  // Some errors are about a database, a waiver or coverage.
  const where = [...tables].every((id) => TABLES_BY_ID.has(id)) ? ` in ${counted(tables.size, "table")}` : "";
  const verb = errors.length === 1 ? "needs" : "need";
  const calm = IS_GOVERNING ? "No errors" : "No table is governed yet";
  const headings = ["Database", "Freshness", "Last seen", "Governed", "Findings"];
  const databases = paged(SUMMARY.databases, DATABASES_PER_PAGE, (page) =>
    grid("", headings, page.map(databaseRow)),
  );
  return {
    title: "Overview",
    content: [
      el("h1", "", errors.length ? `${counted(errors.length, "error")}${where} ${verb} attention` : calm),
      tiles(),
      notices([...SUMMARY.caveats, ...SUMMARY.retractedEvidence]),
      errors.length > 0 && brokenNow(errors),
      el("div", "pair", proofsOverview(), personalOverview()),
      ...trends(),
      coverageCard(),
      card("Databases", null, databases),
    ],
  };
}
