// Who owns what. As in `purport audit --affects`, names compare without regard to case.

/** Of the table, which is empty for none, and of its fields. @param {Table} table */
function ownersIn({ notes, rows, texts }) {
  const owners = [notes.owner ?? ""];
  for (const field of rows.fields) {
    for (const [key, value] of field[5] ?? []) if (texts[key] === "owner") owners.push(texts[value]);
  }
  return owners;
}

/** Its own, and those of what it breaks or casts doubt on. @param {Finding} finding */
function concernedBy({ owner, affects }) {
  return [owner, ...affects];
}

/** @param {string | null | undefined} wanted @param {() => string[]} owners */
function passesOwner(wanted, owners) {
  return wanted == null || owners().some((owner) => passes(wanted, owner));
}

/** Every team, also one that owns only a field or has no finding. @returns {Filter} */
function ownerFilter() {
  const owners = [...TABLES.flatMap(ownersIn), ...FINDINGS.flatMap(concernedBy)];
  const spellings = new Map(owners.map((owner) => [owner.toLowerCase(), owner]));
  return { key: "owner", label: "Owner", choices: choicesOf([...spellings.values()], "(no owner)") };
}
