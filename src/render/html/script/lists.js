// A list for an auditor: it is filtered like the others, prints whole, and downloads as CSV.

const ROWS_PER_PAGE = 50;

/**
 * @template T
 * @typedef {[heading: string, text: (row: T) => string, draw?: (row: T) => Child | Child[]]} Column
 */

/** The apostrophe keeps a spreadsheet from taking the text for a formula. @param {string} text */
function csvCell(text) {
  return `"${printable(text)
    .replace(/^(?=\s*[=+\-@]|[\t\r])/, "'")
    .replaceAll('"', '""')}"`;
}

/** @param {string} name @param {string[][]} rows */
function downloadCsv(name, rows) {
  // Excel reads the file as UTF-8 only if it begins with this mark.
  const text = `\ufeff${rows.map((row) => `${row.map(csvCell).join(",")}\r\n`).join("")}`;
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  el("a", { href, download: `${name}-${toMinute(SUMMARY.present.at).slice(0, 10)}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @template T @param {Column<T>[]} columns @param {T[]} rows @param {string} key of the page's number in the address */
function pagedGrid(columns, rows, key = "page") {
  const row = (/** @type {T} */ item) => {
    const [head, ...cells] = columns.map(([, text, draw]) => (draw ?? text)(item));
    return gridRow(head, ...cells);
  };
  const headings = columns.map(([heading]) => heading);
  return paged(rows, ROWS_PER_PAGE, (page) => grid("list", headings, page.map(row)), key);
}

/**
 * @template {{database: string, owner: string}} T
 * @param {{file: string, noun: string, none: string}} names
 * @param {T[]} rows
 * @param {Column<T>[]} columns
 * @param {(Filter & {of: (row: T) => string})[]} own the filters besides database and owner
 */
function auditorsList({ file, noun, none }, rows, columns, own) {
  const filters = [
    ...own,
    { ...databaseFilter(), of: (/** @type {T} */ row) => row.database },
    { ...ownerFilter(), of: (/** @type {T} */ row) => row.owner },
  ];
  const cells = (/** @type {T} */ row) => columns.map(([, text]) => text(row));
  return filtered("Anything in the list", filters, (query) => {
    const words = searchWords(query);
    const found = rows.filter(
      (row) =>
        filters.every(({ key, of }) => passes(query[key], of(row))) &&
        hasWords(words, () => cells(row).flatMap((text) => [text, text.replaceAll(" ", "_")])),
    );
    const download = el("button", { type: "button", class: "download" }, "Download as CSV");
    download.addEventListener("click", () =>
      downloadCsv(file, [columns.map(([heading]) => heading), ...found.map(cells)]),
    );
    const empty = el("p", "empty", rows.length ? "Nothing matches these filters." : none);
    return {
      status: `${grouped(found.length)} of ${counted(rows.length, noun)}`,
      list: el("div", "card", found.length ? [download, pagedGrid(columns, found)] : empty),
    };
  });
}
