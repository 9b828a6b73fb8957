// Pieces that the views share.

const hint = (...text) => element("p", { class: "hint" }, text);
const panel = (...content) => element("div", { class: "panel" }, content);
const columnName = (name) => element("span", { class: "name" }, name);
const bar = (share) => element("span", { class: "bar", style: `--share: ${percent(share ?? 0)}` });
const term = (name, text = name) => element("span", { class: "term", title: TERMS[name] }, text);
const joined = (items, glue) => items.flatMap((item, at) => (at ? [glue, item] : [item]));
const tags = (flags) =>
  flags.map((flag) => [" ", element("span", { class: `tag ${flag}`, title: TERMS[flag] }, flag)]);
const bullets = (items) =>
  element(
    "ul",
    { class: "notes" },
    items.map((item) => element("li", {}, item)),
  );

function columnLink(name) {
  return profileOf.has(name)
    ? element("a", { class: "name", href: columnAddress(name) }, name)
    : columnName(name);
}

const pairNames = (x, y) => [columnName(names[x]), element("i", {}, " and "), columnName(names[y])];
const pairLink = (x, y, text = pairNames(x, y)) => element("a", { href: pairAddress(x, y) }, text);

const viaNote = ({ via, remains }) =>
  via !== null &&
  element("i", { title: TERMS.via }, " via ", columnName(names[via]), ` (${score(remains)} remains)`);

/** `short` is its name in the menu. */
function section(id, short, title, ...content) {
  return element("section", { id, "data-short": short }, element("h2", { tabindex: -1 }, title), content);
}

function card(title, ...content) {
  return panel(element("h3", {}, title), content);
}

/** A line of a ranked list. All of it leads to the pair. */
function scoreLine(pair, label, value, picture = bar(value)) {
  const parts = [element("span", {}, label, tags(pair.flags)), picture, element("b", {}, score(value))];
  return element("li", {}, element("a", { class: "line", href: pairAddress(pair.x, pair.y) }, parts));
}

/** A line that leads nowhere, with a bar for a share from 0 to 1. */
const barLine = (label, share, figure = score(share)) =>
  element("li", { class: "line" }, element("span", {}, label), bar(share), element("b", {}, figure));

const scoreHeading = (name, text) => element("p", { class: "score-heading" }, term(name, text));

/** Fills `list` with the first few items, and gives a button that adds more. */
function moreButton(list, items, draw, first) {
  const button = element("button", { type: "button", class: "more" });
  const extend = (count) => {
    const shown = list.children.length;
    fill(list, {}, [Array.from(items.slice(shown, shown + count), (item) => draw(item))]);
    button.hidden = list.children.length === items.length;
    refill(
      button,
      element("span", {}, "Show more: "),
      `${whole(items.length - list.children.length)} not shown`,
    );
    return list.children[shown];
  };
  list.replaceChildren();
  extend(first);
  button.addEventListener("click", () => focusWithin(extend(Math.min(2 * list.children.length, 500))));
  return button;
}

function growingList(items, draw, first, attributes = {}) {
  const list = element("ul", attributes);
  return [list, moreButton(list, items, draw, first)];
}

function definitions(terms) {
  const entry = (name) => element("div", {}, element("dt", {}, name), element("dd", {}, TERMS[name]));
  return element("dl", { class: "terms" }, terms.map(entry));
}

const folded = (title, ...content) => element("details", {}, element("summary", {}, title), content);

/** For those who cannot hover over a term. */
const keyTo = (...terms) => fill(folded("What these terms mean", definitions(terms)), { class: "key" });

/** The class that colours a score from 0 to 1. */
const shade = (share) => `s${clamp(Math.floor(10 * share + 1e-9), 0, 9)}`;
const swatch = (kind) => element("i", { class: `swatch ${kind}` });
const legend = (...entries) =>
  element(
    "p",
    { class: "legend" },
    entries.map((entry) => element("span", {}, entry)),
  );
