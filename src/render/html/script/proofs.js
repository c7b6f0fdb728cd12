// The claims that need proof, each with its state and its evidence.

const NO_CLAIMS = "No type has a claim that needs proof, such as a key.";

/** @type {Record<ProofState, Parameters<typeof badge>[0]>} */
const PROOF_TONES = {
  refuted: "error",
  stale: "warning",
  partial: "info",
  proved: "good",
  unchecked: "plain",
};

/** @param {Table} table */
function proofsOf({ database, rows, texts }) {
  return rows.proofs.map(([place, claim, state, source, at, why, owner]) => ({
    database,
    place: readPlace(place, texts),
    claim: texts[claim],
    state: /** @type {ProofState} */ (texts[state]),
    source: texts[source],
    at: texts[at],
    why: texts[why],
    owner: texts[owner],
  }));
}

/** @type {Column<ReturnType<typeof proofsOf>[number]>[]} */
const PROOF_COLUMNS = [
  ["Subject", ({ place }) => subjectOf(place), ({ place }) => placeLink(place, wrapping(subjectOf(place)))],
  ["Claim", ({ claim }) => keyLabel(claim)],
  ["State", ({ state }) => state, ({ state }) => badge(PROOF_TONES[state], capitalised(state))],
  ["Evidence", ({ source }) => source],
  ["Date", ({ at }) => at, ({ at }) => at && el("span", "date", at)],
  ["Why", ({ why }) => why, ({ why }) => withCode(capitalised(why))],
  ["Owner", ({ owner }) => owner],
];

/** @param {Table} table */
function proofsCard(table) {
  const proofs = proofsOf(table);
  return proofs.length > 0 && card("Proofs", null, pagedGrid(PROOF_COLUMNS.slice(0, -1), proofs, "proofs"));
}

function proofsView() {
  const [proofs, states] = [TABLES.flatMap(proofsOf), Object.keys(PROOF_TONES)];
  proofs.sort((a, b) => states.indexOf(a.state) - states.indexOf(b.state));
  const claims = [...new Set(proofs.map(({ claim }) => claim))].sort();
  const list = auditorsList({ file: "proofs", noun: "claim", none: NO_CLAIMS }, proofs, PROOF_COLUMNS, [
    {
      key: "state",
      label: "State",
      choices: states.map((it) => [it, capitalised(it)]),
      of: (it) => it.state,
    },
    { key: "claim", label: "Claim", choices: claims.map((it) => [it, keyLabel(it)]), of: (it) => it.claim },
  ]);
  return {
    title: "Proofs",
    content: [
      el("div", "title", el("h1", "", "Proofs"), proofTally()),
      notices(SUMMARY.retractedEvidence),
      ...list,
    ],
  };
}

/** How many claims are in each state. */
function proofTally() {
  const { proofs } = SUMMARY.present.counts;
  const states = /** @type {ProofState[]} */ (Object.keys(PROOF_TONES)).filter((state) => proofs[state] > 0);
  return states.map((state) => badge(PROOF_TONES[state], `${grouped(proofs[state])} ${state}`));
}

/** For the overview: how many claims are in each state, and the first that need attention. */
function proofsOverview() {
  const doubted = TABLES.flatMap(proofsOf).filter(({ state }) => state === "refuted" || state === "stale");
  doubted.sort((a, b) => a.state.localeCompare(b.state));
  const item = (/** @type {typeof doubted[0]} */ { place, claim, state }) =>
    el("li", "", badge(PROOF_TONES[state], capitalised(state)), `${keyLabel(claim)} on `, placeLink(place));
  const tally = proofTally();
  return card(
    "What is proved",
    tally.length > 0 && el("a", { href: address("proofs") }, "See every claim"),
    tally.length ? el("p", "", tally) : el("p", "dim", NO_CLAIMS),
    doubted.length > 0 && el("ul", "references", firstOf(doubted, MOST_IN_OVERVIEW, item, "li")),
  );
}
