// The dialog for one pair: its scores and its grid.

const listedPairs = new Map(pairs.map((pair) => [`${pair.x},${pair.y}`, pair]));

function openPair(x, y) {
  const key = `${Math.min(x, y)},${Math.max(x, y)}`;
  const [pair, stored] = [listedPairs.get(key), data.grids[key]];
  const counts = stored && (x < y ? stored : (stored[0] ?? []).map((_, j) => stored.map((row) => row[j])));
  const facts = {
    gCor: score(valueOf("gcor", x, y)),
    Adjusted: score(valueOf("adjusted", x, y)),
    ...(pair && { "95% interval": interval(pair) }),
    "Pred x → y": score(valueOf("pred", x, y)),
    "Pred y → x": score(valueOf("pred", y, x)),
    ...(pair && { Pearson: score(pair.pearson), q: probability(pair.q_value), Rows: pair.n.toLocaleString("en") }),
  };
  const terms = Object.entries(facts).map(([term, text]) => element("div", {}, element("dt", {}, term), element("dd", {}, text)));
  const caption = counts
    ? "Rows in each cell. Blue cells hold more than independence would give, and orange ones fewer."
    : "This report holds the grids of the strongest pairs. gcor explain shows any other.";
  find("#pair-title").textContent = `${data.names[x]} and ${data.names[y]}`;
  find("#pair").replaceChildren(
    element("p", {}, tags(pair?.flags ?? [])),
    element("dl", {}, terms),
    element("p", { class: "muted" }, caption),
    counts?.length ? element("div", { class: "scrolls" }, gridTable(x, y, counts)) : "",
  );
  find("#tooltip").hidden = true;
  find("dialog").showModal();
}

/** x runs to the right and y upwards, as in a scatter plot. */
function gridTable(x, y, counts) {
  const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
  const xTotals = counts.map(sum);
  const yTotals = counts[0].map((_, j) => sum(counts.map((row) => row[j])));
  const [total, colour] = [sum(xTotals), colourScale("--lift")];
  const compact = new Intl.NumberFormat("en", { notation: "compact" });

  function cell(i, j) {
    const count = counts[i][j];
    const lift = (count * total) / (xTotals[i] * yTotals[j]);
    // An empty cell in a sparse table is no surprise, so one row is added to both sides.
    const { fill, ink } = colour(0.5 + Math.log2((count + 1) / ((xTotals[i] * yTotals[j]) / (total || 1) + 1)) / 5);
    const title = `${counted(count, "row")}, lift ${Number.isNaN(lift) ? "–" : lift.toFixed(2)}`;
    const text = count < 10000 ? String(count || "·") : compact.format(count);
    return element("td", { style: `background: ${fill}; color: ${ink}`, title }, text);
  }

  const label = (text) => ({ class: "name", title: text });
  const xLabels = data.labels[x].slice(0, counts.length);
  const rows = yTotals.map((_, j) => {
    const heading = element("th", { scope: "row", ...label(data.labels[y][j]) }, data.labels[y][j]);
    return element("tr", {}, heading, counts.map((_, i) => cell(i, j)));
  });
  const isRoomy = counts.length <= 6;
  const isUpright = !isRoomy && xLabels.some((text) => widthOf(text) > 40);
  const axisName = (column, role, span) => element("th", { class: "axis name", colspan: span }, `${role}: ${data.names[column]}`);
  return element(
    "table",
    { class: `grid ${isRoomy ? "roomy" : ""} ${isUpright ? "upright" : ""}` },
    element("thead", {}, element("tr", {}, axisName(y, "y", 1))),
    element("tbody", {}, rows.reverse()),
    element(
      "tfoot",
      {},
      element("tr", {}, element("th"), xLabels.map((text) => element("th", { scope: "col" }, element("span", label(text), text)))),
      element("tr", {}, element("th"), axisName(x, "x", counts.length)),
    ),
  );
}
