// Shows the view that the address names, and wires up the frame around it.

/** @type {Map<string, (query: Query) => {title: string, content: Child[]}>} */
const VIEWS = new Map([
  ["overview", overviewView],
  ["findings", findingsView],
  ["model", modelView],
  ["table", tableView],
  ["proofs", proofsView],
  ["personal", personalView],
]);

const REPORT_TITLE = document.title;
const VIEWS_KEPT = 20;

/**
 * The views that the reader has left, so that Back finds their folds and the keyboard's place as they were.
 * @type {Map<number, {title: string, content: Child[], focus: Element | null}>}
 */
const LEFT = new Map();
let shownTitle = "";

/** @param {boolean} isNavigation the reader moved here, so focus must follow */
function showView(isNavigation) {
  const route = currentRoute();
  const view = VIEWS.has(route.view) ? route.view : "overview";
  const [kept, focused] = [LEFT.get(currentStep()), document.activeElement];
  LEFT.delete(currentStep());
  if (isNavigation)
    LEFT.set(shownStep, { title: shownTitle, content: [...part("main").childNodes], focus: focused });
  if (LEFT.size > VIEWS_KEPT) LEFT.delete([...LEFT.keys()][0]);
  const { title, content } = kept ?? (VIEWS.get(view) ?? overviewView)(route.query);
  const main = fill(part("main"), content);
  [shownStep, shownTitle] = [currentStep(), title];
  document.title = `${printable(title)} · ${REPORT_TITLE}`;
  for (const link of document.querySelectorAll("nav a")) {
    const isCurrent = link.getAttribute("data-views")?.split(" ").includes(view);
    link.setAttribute("aria-current", isCurrent ? "page" : "false");
  }
  const field = main.querySelector("tr[aria-current]");
  const scrolled = SCROLLED.get(currentStep());
  // Back from a filter draws the view anew, and the control of the same name takes the keyboard.
  const control = [...main.querySelectorAll("[name]")].find(
    (it) => it.getAttribute("name") === focused?.getAttribute("name"),
  );
  const place = [kept?.focus, control, field].find((it) => it && main.contains(it));
  if (isNavigation)
    (place instanceof HTMLElement || place instanceof SVGElement ? place : main).focus({
      preventScroll: true,
    });
  if (scrolled !== undefined) scrollTo(0, scrolled);
  else if (field) field.scrollIntoView({ block: "center" });
  else scrollTo(0, 0);
  SCROLLED.set(currentStep(), scrollY);
}

const THEME_KEY = "purport-theme";

/** A sandboxed page, as CI hosts serve artifacts, has no storage. @template T @param {(storage: Storage) => T} use */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

/** The theme is the system's until the reader picks the other one. */
function wireTheme() {
  const [button, root, system] = [
    part("#theme"),
    document.documentElement,
    matchMedia("(prefers-color-scheme: dark)"),
  ];
  const other = () =>
    (root.dataset.theme ?? (system.matches ? "dark" : "light")) === "dark" ? "light" : "dark";
  const label = () => dress(fill(button, capitalised(other())), { "aria-label": `Use the ${other()} theme` });
  button.addEventListener("click", () => {
    root.dataset.theme = other();
    withStorage((storage) => storage.setItem(THEME_KEY, root.dataset.theme ?? ""));
    label();
  });
  const kept = withStorage((storage) => storage.getItem(THEME_KEY));
  if (kept) root.dataset.theme = kept;
  system.addEventListener("change", label);
  label();
}

/** `/` goes to the search box of this view, or else to the model's. @param {KeyboardEvent} event */
function searchOnSlash(event) {
  const isTyping = event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement;
  if (event.key !== "/" || isTyping || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  if (!document.querySelector("input")) {
    history.pushState(null, "", address("model"));
    showView(true);
  }
  document.querySelector("input")?.focus();
}

// The browser would restore a position before the view that it belongs to is drawn.
history.scrollRestoration = "manual";
addEventListener("scroll", () => SCROLLED.set(currentStep(), scrollY));
addEventListener("popstate", () => showView(true));
// Paper has no buttons, so each list is drawn whole for it.
for (const moment of ["beforeprint", "afterprint"]) {
  addEventListener(moment, () => {
    for (const list of document.querySelectorAll(".paged")) list.dispatchEvent(new Event(moment));
    if (moment === "beforeprint")
      for (const button of document.querySelectorAll("main .more")) button.dispatchEvent(new Event("click"));
  });
}
addEventListener("keydown", searchOnSlash);
part("#skip").addEventListener("click", () => part("main").focus());
wireTheme();
showView(false);
