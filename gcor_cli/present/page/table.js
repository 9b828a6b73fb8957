// The table of pairs, which sorts and filters.

const PAGE_ROWS = 15;

const plainScore = (field) => ({ key: (pair) => pair[field], cell: (pair) => element("td", {}, score(pair[field])) });
const side = (field) => ({ key: (pair) => data.names[pair[field]], cell: (pair) => element("td", {}, nameOf(pair[field])), ascends: true });
const tableColumns = {
  x: side("x"),
  y: side("y"),
  "Adjusted gCor": { key: (pair) => pair.gcor_adj, cell: (pair) => element("td", {}, bar(pair.gcor_adj), score(pair.gcor_adj)) },
  "95% interval": { key: (pair) => pair.ci_low, cell: (pair) => element("td", {}, interval(pair)) },
  "x → y": plainScore("pred_xy_adj"),
  "y → x": plainScore("pred_yx_adj"),
  Pearson: plainScore("pearson"),
  q: { key: (pair) => pair.q_value, cell: (pair) => element("td", {}, probability(pair.q_value)), ascends: true },
  Flags: { key: (pair) => pair.flags.join(), cell: (pair) => element("td", {}, tags(pair.flags)) },
};
const listing = { title: "Adjusted gCor", ascends: false, sorted: pairs, shown: PAGE_ROWS };

function sortPairs(title) {
  const { key, ascends = false } = tableColumns[title];
  const collator = new Intl.Collator(undefined, { numeric: true });
  listing.ascends = title === listing.title ? !listing.ascends : ascends;
  listing.title = title;
  listing.sorted = [...pairs].sort((first, second) => {
    const [a, b] = [key(first), key(second)];
    if (a === null || b === null) return (a === null) - (b === null);
    return (listing.ascends ? 1 : -1) * (typeof a === "string" ? collator.compare(a, b) : a - b);
  });
  drawTable();
}

function drawTable(shown = PAGE_ROWS) {
  const [words, flag] = [find("#search").value.toLowerCase().split(/\s+/), find("#flag").value];
  const matching = listing.sorted.filter((pair) => {
    const names = `${data.names[pair.x]} ${data.names[pair.y]}`.toLowerCase();
    return words.every((word) => names.includes(word)) && (!flag || pair.flags.includes(flag));
  });
  const rows = matching.slice(0, shown).map((pair) => {
    const open = (event) => {
      event.preventDefault();
      openPair(pair.x, pair.y);
    };
    const attributes = { tabindex: 0, onclick: open, onkeydown: (event) => event.key === "Enter" && open(event) };
    if (pair.flags.includes("chance")) attributes.class = "is-chance";
    return element("tr", attributes, Object.values(tableColumns).map(({ cell }) => cell(pair)));
  });
  listing.shown = shown;
  find("#pairs tbody").replaceChildren(...rows);
  find("#more").hidden = matching.length <= shown;
  const extent = pairs.length < pairCount ? ` This report lists the strongest of ${counted(pairCount, "pair")}.` : "";
  find("#pairs-count").textContent = `Showing ${rows.length.toLocaleString("en")} of ${counted(matching.length, "pair")}.${extent}`;
  for (const heading of document.querySelectorAll("#pairs th")) {
    if (heading.textContent === listing.title) heading.setAttribute("aria-sort", listing.ascends ? "ascending" : "descending");
    else heading.removeAttribute("aria-sort");
  }
}

function showTable() {
  for (const title of Object.keys(tableColumns)) {
    const button = element("button", { type: "button", onclick: () => sortPairs(title) }, title);
    find("#pairs thead tr").append(element("th", { scope: "col" }, button));
  }
  for (const control of ["#search", "#flag"]) find(control).addEventListener("input", () => drawTable());
  find("#more").addEventListener("click", () => drawTable(listing.shown * 3));
  drawTable();
}
