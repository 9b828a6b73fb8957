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
  const previous = current;
  current = viewFor(wanted);
  if (current !== previous) refill(main, current.node);
  document.title =
    current === overview ? pageTitle : `${main.querySelector("h1").textContent} · ${pageTitle}`;
  const part = current === overview && sections.find(({ id }) => id === wanted.section);
  const isReturn = history.state !== null;
  if (isReturn) scrollTo(0, history.state.scroll);
  else if (part) part.scrollIntoView();
  else scrollTo(0, 0);
  const start = (part || main).querySelector("h1, h2");
  if (event)
    (isReturn && main.contains(current.focus) ? current.focus : start).focus({ preventScroll: true });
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
const overview = { node: element("div", { id: "overview" }, introduction(), sections) };

history.scrollRestoration = "manual";
addEventListener("click", ({ target }) => target.closest("a") && rememberScroll());
addEventListener("scrollend", rememberScroll);
addEventListener("hashchange", showAddress);
addEventListener("beforeprint", unfoldForPrint);
showHeader(sections);
showAddress();
