// The table of every pair, which sorts and filters.

const FIRST_PAIRS = 15;

const both = (there, back, spell) => `${spell(there)} / ${spell(back)}`;
const stronger = (there, back) => (row) => Math.max(fields[there][row], fields[back][row]);

/** By `key`, the greatest comes first. A phone shows only the one that is sorted by. */
const TABLE_COLUMNS = {
  gcor: {
    title: "Adjusted gCor",
    key: (row) => fields.gcor_adj[row],
    cell: (pair) => [bar(pair.gcor), score(pair.gcor)],
  },
  interval: {
    title: "95% interval",
    key: (row) => fields.ci_low[row],
    cell: (pair) => interval(pair.low, pair.high),
  },
  explained: {
    title: "Explained",
    key: stronger("explained_xy", "explained_yx"),
    cell: (pair) => both(pair.explained, pair.explainedBack, percent),
  },
  pred: {
    title: "Adjusted Pred",
    key: stronger("pred_xy_adj", "pred_yx_adj"),
    cell: (pair) => both(pair.pred, pair.predBack, score),
  },
  pearson: {
    title: "Pearson",
    key: (row) => fields.pearson[row],
    cell: (pair) => score(pair.pearson),
  },
  q: { title: "q", key: (row) => fields.q_value[row], cell: (pair) => probability(pair.q) },
};

function chosenSort() {
  const id = settings.sort.replace(/^-/, "");
  return { id: Object.hasOwn(TABLE_COLUMNS, id) ? id : "gcor", ascends: settings.sort.startsWith("-") };
}

/** Key and row are packed into one number, since a million rows sort too slowly through a function. */
function sortedRows(rows, { id, ascends }) {
  const { key } = TABLE_COLUMNS[id];
  const place = (value) => (value === UNDEFINED ? 2 ** 16 : 2 ** 15 + (ascends ? value : -value));
  // Ties follow the unrounded gCor, in the same direction.
  const turned = (row) => (ascends ? allRows.length - 1 - row : row);
  const packed = new Float64Array(rows).map((row) => place(key(row)) * allRows.length + turned(row));
  return packed.sort().map((number) => turned(number % allRows.length));
}

const LINK_FILTERS = new Map([
  ["direct", isDirect],
  ["via", (row) => fields.via[row] !== UNDEFINED],
]);

function matchingRows() {
  const isMeant = new Uint8Array(size);
  for (const name of columnsMeant(settings.name, names)) isMeant[positionOf.get(name)] = 1;
  const isMarked = LINK_FILTERS.get(settings.flag) ?? ((row) => !settings.flag || hasFlag(row, settings.flag));
  const rows = allRows.filter((row) => (isMeant[fields.x[row]] || isMeant[fields.y[row]]) && isMarked(row));
  return settings.sort ? sortedRows(rows, chosenSort()) : rows;
}

function pairRow(row) {
  const pair = pairAt(row);
  const cells = Object.entries(TABLE_COLUMNS).map(([id, { cell }]) =>
    element("td", { class: id !== chosenSort().id && "extra" }, cell(pair)),
  );
  return element(
    "tr",
    {},
    element("td", {}, pairLink(pair.x, pair.y), viaNote(pair), tags(pair.flags)),
    cells,
  );
}

function sortingHeading([id, { title }]) {
  const onclick = () => choose({ sort: chosenSort().id === id && !chosenSort().ascends ? `-${id}` : id });
  const button = element("button", { type: "button", title: TERMS[title], onclick }, title);
  const heading = element("th", { scope: "col" }, button);
  watch(["sort"], () => {
    const sort = chosenSort();
    heading.classList.toggle("extra", sort.id !== id);
    heading.setAttribute("aria-sort", sort.id !== id ? "none" : sort.ascends ? "ascending" : "descending");
  });
  return heading;
}

function pairsSection() {
  const filter = (key, label) => ({
    id: `filter-${key}`,
    "aria-label": label,
    autocomplete: "off",
    oninput: ({ target }) => choose({ [key]: target.value }),
  });
  const name = element("input", {
    type: "search",
    placeholder: "Filter by name",
    ...filter("name", "Filter by column name"),
  });
  const options = [...LINK_FILTERS.keys(), ...data.flags].map((flag) => element("option", { title: TERMS[flag] }, flag));
  const flag = element(
    "select",
    filter("flag", "Filter by flag"),
    element("option", { value: "" }, "Any flag or none"),
    options,
  );
  const sort = element(
    "select",
    filter("sort", "Sort by"),
    Object.entries(TABLE_COLUMNS).map(([value, { title }]) => element("option", { value }, `Sort by ${title}`)),
  );
  const head = element(
    "tr",
    {},
    element("th", { scope: "col" }, "Pair"),
    Object.entries(TABLE_COLUMNS).map(sortingHeading),
  );
  const [body, foot, count] = [
    element("tbody"),
    element("div"),
    element("p", { class: "hint", id: "pair-count", role: "status" }),
  ];
  watch(["name", "flag", "sort"], () => {
    const rows = matchingRows();
    const filters = [settings.name && `with “${settings.name}”`, settings.flag && `flagged ${settings.flag}`];
    if (name.value !== settings.name) name.value = settings.name;
    flag.value = settings.flag;
    sort.value = chosenSort().id;
    count.textContent = [counted(rows.length, "pair"), ...filters].filter(Boolean).join(" ");
    refill(foot, moreButton(body, rows, pairRow, FIRST_PAIRS));
  });
  return section(
    "pairs",
    "Pairs",
    "Every pair in a list",
    hint("Of two figures, the first runs from the first column to the second, and the other runs back."),
    element("div", { class: "filters" }, name, flag, sort, count),
    panel(element("table", { class: "list" }, element("thead", {}, head), body), foot),
    keyTo(...Object.values(TABLE_COLUMNS).map(({ title }) => title), "direct", "via", ...data.flags),
  );
}
