// A pair's grid: x runs to the right and y upwards, as in a scatter plot.

const WIDEST_GRID_CELL = 96;
const ROOMY_GRID_CELL = 72;

const GRID_FIGURES = { count: "Rows", expected: "Rows if unrelated" };

/** A row of cells for each level of x. `expected` is the count that unrelated columns would have. */
function cellsOf({ xLabels, yLabels, counts }) {
  const [xTotals, yTotals] = [counts.map(sum), transposed(counts).map(sum)];
  const total = sum(xTotals) || 1;
  return counts.map((row, i) =>
    row.map((count, j) => {
      const expected = (xTotals[i] * yTotals[j]) / total;
      // An empty cell in a sparse table is no surprise, so one row is added to both sides.
      return {
        x: xLabels[i],
        y: yLabels[j],
        count,
        expected,
        doublings: Math.log2((count + 1) / (expected + 1)),
      };
    }),
  );
}

const againstChance = ({ count, expected }) =>
  `${counted(count, "row")}, where unrelated columns would have ${expected < 1 ? "under 1" : `about ${whole(expected)}`}`;

/** Exact, since no other place has the figure. */
function cellText(count, hasCommas) {
  if (count < 0.5) return count ? "<1" : "·";
  return hasCommas ? whole(count) : String(Math.round(count));
}

function gridCell(cell, most, text) {
  const { count, doublings } = cell;
  const kind =
    doublings < -1
      ? "fewest"
      : doublings < -0.25
        ? "fewer"
        : doublings < 0.25
          ? "blank"
          : shade(0.1 + (0.8 * doublings) / most);
  return element("td", { class: kind, "data-count": count }, element("span", { class: "count" }, text));
}

function gridTable(pair, grid, figure, width) {
  const cells = cellsOf(grid);
  const most = Math.max(1, ...cells.flat().map((cell) => cell.doublings));
  const margin = Math.ceil(
    Math.min(Math.max(...grid.yLabels.map(widthOf)) + 12, width * (cells.length > 8 ? 0.25 : 0.35), 240),
  );
  const cellWidth = Math.min(Math.floor((width - margin) / cells.length), WIDEST_GRID_CELL);
  // Labels lie flat, and wrap, if the cells are wide or each word fits one.
  const words = grid.xLabels.flatMap((label) => label.split(" "));
  const isUpright = cellWidth < ROOMY_GRID_CELL && words.some((word) => widthOf(word) > cellWidth - 5);
  const isTight = cellWidth < 30;
  // Tight cells have letters of three quarters the size.
  const fits = (hasCommas) =>
    allFit(
      cells.flat().map((cell) => cellText(cell[figure], hasCommas)),
      (cellWidth - 1) / (isTight ? 0.75 : 1),
    );
  const [hasCommas, isSideways] = [fits(true), !fits(false)];
  const rows = transposed(cells).map((row, j) =>
    element(
      "tr",
      {},
      element("th", { scope: "row" }, grid.yLabels[j]),
      row.map((cell) => gridCell(cell, most, cellText(cell[figure], hasCommas))),
    ),
  );
  const across = grid.xLabels.map((label) => element("th", { scope: "col" }, element("span", {}, label)));
  const kinds = ["grid", isUpright && "upright", isTight && "tight", isSideways && "sideways"]
    .filter(Boolean)
    .join(" ");
  const style = `--cell: ${cellWidth}px; width: ${margin + cells.length * cellWidth}px`;
  return [
    element("p", { class: "axis" }, "↑ ", columnName(names[pair.y])),
    element(
      "table",
      { class: kinds, style, "aria-label": `${GRID_FIGURES[figure]}, in each cell` },
      element("colgroup", {}, element("col", { style: `width: ${margin}px` })),
      element("tbody", {}, rows.reverse()),
      element("tfoot", {}, element("tr", {}, element("td"), across)),
    ),
    element(
      "p",
      { class: "axis across", style: `${style}; padding-left: ${margin}px` },
      columnName(names[pair.x]),
      " →",
    ),
  ];
}

/** The cells with the most rows beyond what unrelated columns would have. */
function crowdedCells(pair, grid) {
  const excess = (cell) => cell.count - cell.expected;
  const crowded = cellsOf(grid)
    .flat()
    .filter((cell) => cell.doublings >= 0.25)
    .sort((a, b) => excess(b) - excess(a));
  const item = (cell) => [
    `${names[pair.x]} `,
    element("b", {}, cell.x),
    ` with ${names[pair.y]} `,
    element("b", {}, cell.y),
    `: ${againstChance(cell)}.`,
  ];
  return crowded.length > 0 && bullets(crowded.slice(0, 3).map(item));
}

function gridPanel(pair) {
  const grid = gridOf(pair.x, pair.y);
  if (!grid)
    return panel(
      hint(
        "To stay small, this page holds grids only for the strongest pairs and for each column's closest partners. gcor explain draws any other.",
      ),
    );
  return panel(
    hint(
      "Each cell counts the rows that have both of its values. Unrelated columns would leave the grid uncoloured.",
    ),
    switched("Figure", GRID_FIGURES, (figure, width) => gridTable(pair, grid, figure, width)),
    legend(
      [swatch("fewest"), swatch("fewer"), " fewer rows than chance"],
      [swatch("blank"), " as many"],
      [["s3", "s6", "s9"].map(swatch), " more"],
    ),
    isReal(pair.row) && crowdedCells(pair, grid),
  );
}
