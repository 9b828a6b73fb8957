// Shows the view that the address names.

const SCORED_SECTIONS = [
  summarySection,
  targetSection,
  stepsSection,
  bySection,
  networkSection,
  groupsSection,
  heatSection,
  pairsSection,
  columnsSection,
];

/** Views are kept, so that Back finds each as it was left: its folds, its lists and its focus. */
const views = new Map();
const pageTitle = document.title;
let current = null;

function detailView(content) {
  const back = element("a", { class: "back" }, `← ${data.title}`);
  watch(Object.keys(settings), () => (back.href = linkTo(settings)));
  return element("article", {}, back, content);
}

function contentFor({ column, x, y }) {
  if (profileOf.has(column)) return columnView(column);
  if (positionOf.has(x) && positionOf.has(y) && x !== y)
    return pairView(positionOf.get(x), positionOf.get(y));
  return [
    element("h1", { tabindex: -1 }, "Not in this report"),
    hint("The link names a column or a pair that was not scored here."),
  ];
}

function viewFor(wanted) {
  if (!wanted.column && !wanted.x) {
    adopt(wanted);
    return overview;
  }
  if (!views.has(location.hash)) views.set(location.hash, { node: detailView(contentFor(wanted)) });
  return views.get(location.hash);
}

function showAddress(event) {
  const wanted = address();
  if (current) current.focus = document.activeElement;
  if (current === overview) overview.scroll = scrollY;
  const previous = current;
  current = viewFor(wanted);
  if (current !== previous) refill(main, current.node);
  document.title =
    current === overview ? pageTitle : `${main.querySelector("h1").textContent} · ${pageTitle}`;
  const part = current === overview && sections.find(({ id }) => id === wanted.section);
  const isReturn = history.state !== null;
  // The link back to the overview leads to the place that the reader left, as Back does.
  const isResumed = current === overview && previous !== overview && !part;
  const sought = part && positionOf.has(wanted.at) && !(isReturn && event) && seekInHeatMap(wanted.at);
  if (isReturn) scrollTo(0, history.state.scroll);
  else if (part) part.scrollIntoView();
  else scrollTo(0, isResumed ? overview.scroll : 0);
  if (sought && !isReturn) sought.scrollIntoView({ block: "nearest" });
  const start = sought || (part || main).querySelector("h1, h2");
  const keepsFocus = (isReturn || isResumed) && main.contains(current.focus);
  if (event) (keepsFocus ? current.focus : start).focus({ preventScroll: true });
  rememberScroll();
}

/** The browser tells of no change when a link leads to the address that is already shown. */
function onClick(event) {
  const link = event.target.closest("a");
  if (!link) return;
  rememberScroll();
  if (link.getAttribute("href") !== location.href || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.replaceState(null, "");
  showAddress(event);
}

/** On paper nothing can be unfolded, so the findings, the groups and the tree print open. */
function unfoldForPrint() {
  const closed = [...main.querySelectorAll(":is(#findings, #groups, #by .panel) details:not([open])")];
  for (const details of closed) details.open = true;
  addEventListener("afterprint", () => closed.forEach((details) => (details.open = false)), { once: true });
}

const sections = [findingsSection, ...SCORED_SECTIONS, aboutSection]
  .map((make) => make())
  .filter(Boolean);
const overview = {
  node: element("div", { id: "overview" }, introduction(), sections),
  scroll: history.state?.overview ?? 0,
};

history.scrollRestoration = "manual";
addEventListener("click", onClick);
addEventListener("scrollend", rememberScroll);
addEventListener("hashchange", showAddress);
addEventListener("beforeprint", unfoldForPrint);
restoreTheme();
showHeader(sections);
showAddress();
