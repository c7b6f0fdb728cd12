// Findings with their evidence, and the view that filters them.

const FINDINGS_PER_PAGE = 25;
const MOST_BREAKS = 10;

/** A rule's remedy, with the finding's subject in its commands. @param {string} remedy @param {Finding} finding */
function remedyFor(remedy, { place, database }) {
  const subject = place.table ? subjectOf(place) : database;
  const word = /^[\w.-]+$/.test(subject) ? subject : `'${subject.replaceAll("'", "'\\''")}'`;
  const pieces = withCode(remedy);
  for (const piece of pieces) {
    if (typeof piece !== "string")
      fill(
        piece,
        piece.textContent?.replace(/\b(SUBJECT|VIEW)\b/g, () => word),
      );
  }
  return pieces;
}

/** @param {Finding} finding */
function findingHead({ rule, severity, place, database }) {
  return el(
    "div",
    "finding-head",
    badge(severity, capitalised(SEVERITY_NOUNS[severity])),
    el("h3", "", place.table ? placeLink(place) : place.field || database || "The whole lake"),
    el("a", { class: "rule-id", href: address("findings", { rule }) }, rule),
  );
}

/** @param {Finding} finding */
function findingItem(finding) {
  const code = (/** @type {string} */ text) => text && el("code", "", text);
  const { summary, remedy } = SUMMARY.rules[finding.rule];
  const breaks = firstOf(finding.breaks, MOST_BREAKS, ({ place, text }) =>
    el("div", "", placeLink(place, text)),
  );
  const ownerLink = (/** @type {string} */ owner) => el("a", { href: address("findings", { owner }) }, owner);
  const evidence = factList([
    ["Governed", code(finding.governed)],
    ["Observed", code(finding.observed)],
    ["Cause", finding.cause && withCode(finding.cause)],
    ["Since", finding.since],
    ["Breaks", breaks],
    ["Hint", finding.hint && withCode(finding.hint)],
    ["Waived", finding.waiver && capitalised(finding.waiver)],
    ["Reason", finding.reason],
    ["Owner", finding.owner && ownerLink(finding.owner)],
    ["Also affects", finding.affects.flatMap((owner, index) => [index ? ", " : "", ownerLink(owner)])],
    ["Written in", code(finding.file)],
  ]);
  const advice = el(
    "details",
    "",
    el("summary", "", "What to do"),
    el("p", "", remedyFor(`${summary} ${remedy}`, finding)),
  );
  return el(
    "article",
    "finding",
    findingHead(finding),
    el("p", "", withCode(finding.message)),
    evidence,
    advice,
  );
}

/** @param {Finding} finding @param {Query} query @param {string[]} words */
function isWanted(finding, query, words) {
  const { severity, rule, database, place, breaks, affects, ...texts } = finding;
  const said = () => [
    subjectOf(place) || database,
    rule,
    SEVERITY_NOUNS[severity],
    ...Object.values(texts),
    ...breaks.map(({ text }) => text),
    ...affects,
  ];
  return (
    passes(query.severity, severity) &&
    passes(query.rule, rule) &&
    passes(query.database, database) &&
    passesOwner(query.owner, () => concernedBy(finding)) &&
    hasWords(words, said)
  );
}

function findingsView() {
  /** @type {Filter[]} */
  const filters = [
    {
      key: "severity",
      label: "Severity",
      choices: SEVERITIES.map((one) => [one, capitalised(SEVERITY_NOUNS[one])]),
    },
    { key: "rule", label: "Rule", choices: choicesOf(Object.keys(SUMMARY.rules)) },
    databaseFilter(),
    ownerFilter(),
  ];
  const list = filtered("Anything that a finding says", filters, (query) => {
    const words = searchWords(query);
    const found = FINDINGS.filter((finding) => isWanted(finding, query, words));
    const none = FINDINGS.length ? "No finding matches these filters." : "The audit found nothing.";
    return {
      status: `${grouped(found.length)} of ${counted(FINDINGS.length, "finding")}`,
      list: card(
        "Worst first",
        null,
        found.length
          ? paged(found, FINDINGS_PER_PAGE, (page) => page.map(findingItem))
          : el("p", "empty", none),
      ),
    };
  });
  return { title: "Findings", content: [el("h1", "", "Findings"), ...list] };
}
