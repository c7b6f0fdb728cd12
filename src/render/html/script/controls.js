// The pieces that several views share. Each mark has a word and a sign beside its colour.

/** @type {Record<Severity, string>} */
const SEVERITY_NOUNS = { error: "error", warning: "warning", info: "note", waived: "waived" };
const SEVERITIES = /** @type {Severity[]} */ (Object.keys(SEVERITY_NOUNS));

/** @param {Severity | "good" | "plain"} tone @param {string} text */
function badge(tone, text) {
  return el("span", `badge ${tone}`, text);
}

/** @param {Severity} severity @param {number} number */
function countedAs(severity, number) {
  return severity === "waived" ? `${grouped(number)} waived` : counted(number, SEVERITY_NOUNS[severity]);
}

/** Messages and rules mark code with pairs of backticks. @param {string} text */
function withCode(text) {
  return text.split(/`([^`]+)`/).map((piece, index) => (index % 2 ? el("code", "", piece) : piece));
}

/** A name that may wrap only after a dot or an underscore. @param {string} name */
function wrapping(name) {
  return name.split(/(?<=[._])/).flatMap((piece, index) => [index > 0 && el("wbr", ""), piece]);
}

/** One badge for each severity among `findings`. @param {Finding[]} findings */
function tally(findings) {
  return [...groupedBy(findings, (finding) => finding.severity)].map(([severity, group]) =>
    badge(severity, countedAs(severity, group.length)),
  );
}

/** @param {string} title @param {Child} aside @param {(Child | Child[])[]} content */
function card(title, aside, ...content) {
  return el("section", "card", el("div", "card-head", el("h2", "", title), aside), ...content);
}

/** Rows without a value are left out. @param {[string, Child | Child[]][]} rows */
function factList(rows) {
  const known = rows.filter(([, value]) => (Array.isArray(value) ? value.length : value));
  const row = (/** @type {typeof rows[0]} */ [key, value]) =>
    el("div", "", el("dt", "", key), el("dd", "", value));
  return known.length > 0 && el("dl", "facts", known.map(row));
}

/**
 * On a phone each row becomes a small card, and its cells show their headings themselves.
 * @param {string} kind @param {string[]} headings @param {HTMLTableRowElement[]} rows
 */
function grid(kind, headings, rows) {
  for (const row of rows) [...row.cells].forEach((cell, index) => (cell.dataset.label = headings[index]));
  const head = el(
    "tr",
    "",
    headings.map((heading) => el("th", { scope: "col" }, heading)),
  );
  return el("table", `grid ${kind}`, el("thead", "", head), el("tbody", "", rows));
}

/** @param {Child | Child[]} head @param {(Child | Child[])[]} cells */
function gridRow(head, ...cells) {
  return el(
    "tr",
    "",
    el("th", { scope: "row" }, head),
    cells.map((cell) => el("td", "", cell)),
  );
}

/**
 * The first `most` of `items`, and a button that draws the rest in its own place.
 * @template T
 * @param {T[]} items
 * @param {number} most
 * @param {(item: T, index: number) => Child | Child[]} draw
 * @param {"span" | "li"} tag of what holds the button
 * @returns {Child[]}
 */
function firstOf(items, most, draw, tag = "span") {
  if (items.length <= most + 1) return items.flatMap(draw);
  const button = el("button", { type: "button", class: "more" }, `and ${grouped(items.length - most)} more`);
  const holder = el(tag, "", " ", button);
  button.addEventListener("click", () => {
    const rest = fill(
      el("div", ""),
      items.slice(most).flatMap((item, index) => draw(item, most + index)),
    );
    const [first, hadFocus] = [rest.firstElementChild, document.activeElement === button];
    const drawn = document.createDocumentFragment();
    while (rest.firstChild) drawn.append(rest.firstChild);
    holder.replaceWith(drawn);
    if (!hadFocus || !(first instanceof HTMLElement)) return;
    if (first.tabIndex < 0) first.tabIndex = -1;
    first.focus({ preventScroll: true });
  });
  return [...items.slice(0, most).flatMap(draw), holder];
}

/** @param {string[]} texts */
function notices(texts) {
  const item = (/** @type {string} */ text) => el("li", "", capitalised(text));
  return texts.length > 0 && el("ul", "notice", firstOf(texts, 3, item, "li"));
}

/**
 * Draws one page of `items` at a time, which keeps the page quick however many there are.
 * @template T
 * @param {T[]} items
 * @param {number} size
 * @param {(items: T[]) => Child | Child[]} draw
 * @param {string} key of the page's number in the address
 * @param {number} wanted an item to begin with, where the address names no page
 */
function paged(items, size, draw, key = "page", wanted = 0) {
  const box = el("div", { class: "paged", tabindex: -1 });
  const last = Math.max(1, Math.ceil(items.length / size));
  /** @param {number} asked */
  const show = (asked) => {
    const page = Math.min(last, Math.max(1, Math.floor(asked)));
    /** @param {string} label @param {number} target */
    const turn = (label, target) => {
      const button = el("button", { type: "button", disabled: target < 1 || target > last }, label);
      button.addEventListener("click", () => {
        amendRoute({ [key]: String(target) }, true);
        show(target);
        box.focus({ preventScroll: true });
        box.scrollIntoView({ block: "start" });
      });
      return button;
    };
    const position = el("span", "", `Page ${grouped(page)} of ${grouped(last)}`);
    const pager =
      last > 1 && el("div", "pager", turn("Previous", page - 1), position, turn("Next", page + 1));
    fill(box, draw(items.slice((page - 1) * size, page * size)), pager);
  };
  const showAsked = () => show(Number(currentRoute().query[key]) || wanted / size + 1);
  showAsked();
  if (last > 1) {
    box.addEventListener("beforeprint", () => fill(box, draw(items)));
    box.addEventListener("afterprint", showAsked);
  }
  return box;
}

/** @typedef {{key: string, label: string, choices: [value: string, label: string][]}} Filter */

/** @param {Filter} filter @param {string | null | undefined} chosen @param {(changes: Query) => void} change */
function filterMenu({ key, label, choices }, chosen, change) {
  // A link from another day's report may ask for what this one lacks, and the menu must say so.
  const isForeign =
    chosen != null && !choices.some(([value]) => value.toLowerCase() === chosen.toLowerCase());
  const all = [[null, "All"], ...choices, ...(isForeign ? [[chosen, `${chosen} (none here)`]] : [])];
  const options = all.map(([value, text]) =>
    el("option", { selected: value?.toLowerCase() === chosen?.toLowerCase() }, text),
  );
  const menu = el("select", { name: key }, options);
  menu.addEventListener("change", () => change({ [key]: all[menu.selectedIndex][0] }));
  return el("label", "", el("span", "", label), menu);
}

/**
 * A search box and menus above a list, which is drawn again as they change.
 * @param {string} placeholder
 * @param {Filter[]} filters
 * @param {(query: Query) => {status: string, list: Child}} answer
 * @param {string} pageKey of the list's page number in the address
 */
function filtered(placeholder, filters, answer, pageKey = "page") {
  const { view, query } = currentRoute();
  const [status, results] = [el("span", { role: "status" }), el("div", "results")];
  const clear = el("a", { href: address(view, { id: query.id }) }, "Clear filters");
  /** @param {Query} asked */
  const show = (asked) => {
    const answered = answer(asked);
    fill(status, answered.status);
    fill(results, answered.list);
    clear.hidden = !asked.q && filters.every(({ key }) => asked[key] == null);
  };
  // A search is one step for Back, however many keys it takes.
  let isSearching = false;
  const change = (/** @type {Query} */ changes) => {
    const isStep = !(isSearching && "q" in changes);
    isSearching = "q" in changes;
    show(amendRoute({ ...changes, [pageKey]: null }, isStep));
  };
  const box = el("input", { type: "search", name: "q", placeholder, value: query.q, spellcheck: "false" });
  let pause = 0;
  box.addEventListener("input", () => {
    clearTimeout(pause);
    pause = setTimeout(() => box.isConnected && change({ q: box.value || null }), 120);
  });
  show(query);
  const menus = filters.map((filter) => filterMenu(filter, query[filter.key], change));
  const form = el(
    "div",
    { class: "filters", role: "search" },
    el("label", "wide", el("span", "", "Search"), box),
    menus,
  );
  return [form, el("p", "status", status, clear), results];
}

/** @param {string[]} values @param {string} [blank] what to call the empty value @returns {Filter["choices"]} */
function choicesOf(values, blank) {
  const distinct = [...new Set(values)].filter((value) => value || blank).sort();
  return distinct.map((value) => [value, value || (blank ?? "")]);
}

/** @param {Query} query */
function searchWords(query) {
  return (query.q ?? "").toLowerCase().split(/\s+/).filter(Boolean);
}

/** People leave the marks of arrays and maps out of a path: `lines.sku` for `lines[].sku`. @param {string} path */
function bare(path) {
  return path.replace(/\[\]|\{\}/g, "");
}

/** @param {string[]} words @param {() => (string | undefined)[]} texts */
function hasWords(words, texts) {
  const text = words.length ? texts().join("\n").toLowerCase() : "";
  return words.every((word) => text.includes(word) || bare(text).includes(word));
}

/** @returns {Filter} */
function databaseFilter() {
  return {
    key: "database",
    label: "Database",
    choices: choicesOf(SUMMARY.databases.map(({ name }) => name)),
  };
}

/** @param {string | null | undefined} wanted @param {string} value */
function passes(wanted, value) {
  return wanted == null || wanted.toLowerCase() === value.toLowerCase();
}
