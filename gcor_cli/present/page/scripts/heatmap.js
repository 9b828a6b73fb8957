// The heat map: a table of as many columns as fit. On a wider table it is a window, which never scrolls.

const CELL = { least: 15, windowed: 24, numbered: 36, most: 56 };
const MEASURES = {
  gcor: { title: "Adjusted gCor", spell: score },
  explained: { title: "Explained", spell: percent, about: "How much of the column the row explains" },
  pred: { title: "Adjusted Pred", spell: score, about: "How well the row predicts the column" },
};

/** Places are counted along `data.order`. */
const heat = { top: 0, left: 0, span: 0, cell: 0, margin: 0, row: 0, column: 1, holder: null, tooltip: null };
const heatMeasure = () => (Object.hasOwn(MEASURES, settings.measure) ? settings.measure : "gcor");
const cellAt = (row, column) => heat.holder.querySelector(`[data-place="${row},${column}"]`);
const placeOf = (cell) => cell.dataset.place.split(",").map(Number);

function heatCell(row, column) {
  const attributes = { "data-place": `${row},${column}`, tabindex: -1 };
  if (row === column) return element("td", { ...attributes, class: "self", "aria-label": "itself" });
  const pair = pairOf(data.order[row], data.order[column]);
  const text = MEASURES[heatMeasure()].spell(pair[heatMeasure()]);
  const kind = isReal(pair.row) ? shade(pair[heatMeasure()] ?? 0) : "blank";
  if (heat.cell >= CELL.numbered) return element("td", { ...attributes, class: kind }, text);
  return element("td", { ...attributes, class: kind, "aria-label": text });
}

/** Slides the window to start at these places, as far as it can. */
function drawWindow(top = heat.top, left = heat.left) {
  [heat.top, heat.left] = [top, left].map((start) => clamp(start, 0, size - heat.span));
  const [rows, columns] = [range(heat.span, heat.top), range(heat.span, heat.left)];
  heat.row = clamp(heat.row, rows[0], rows.at(-1));
  heat.column = clamp(heat.column, columns[0], columns.at(-1));
  const heading = (place, scope) => {
    const name = names[data.order[place]];
    const link = { href: columnAddress(name), title: name, tabindex: -1 };
    const mark = place === heat.sought && "sought";
    return element("th", { scope, "aria-label": name, class: mark }, element("a", link, heat.labels[place]));
  };
  const style = `--cell: ${heat.cell}px; --margin: ${heat.margin}px; width: ${heat.margin + heat.span * heat.cell}px`;
  const grid = element(
    "table",
    { class: "heat", role: "grid", "aria-label": "Heat map", style },
    element(
      "thead",
      {},
      element(
        "tr",
        {},
        element("td"),
        columns.map((place) => heading(place, "col")),
      ),
    ),
    element(
      "tbody",
      {},
      rows.map((row) =>
        element(
          "tr",
          {},
          heading(row, "row"),
          columns.map((column) => heatCell(row, column)),
        ),
      ),
    ),
  );
  heat.tooltip.hidden = true;
  refill(heat.holder, grid, heat.tooltip);
  cellAt(heat.row, heat.column).tabIndex = 0;
  markWindow();
}

/** Centres the window on a column, marks its names, and gives its own cell. */
function seekInHeatMap(name) {
  heat.sought = heat.row = heat.column = data.order.indexOf(positionOf.get(name));
  const start = heat.sought - Math.floor(heat.span / 2);
  drawWindow(start, start);
  return cellAt(heat.row, heat.column);
}

/** The tooltip hangs on its cell, so it moves with the page. */
function describeCell(cell) {
  heat.tooltip.hidden = !cell;
  if (!cell) return;
  const [x, y] = placeOf(cell).map((place) => data.order[place]);
  const { title, spell, about } = MEASURES[heatMeasure()];
  const label = x === y ? names[x] : `${names[x]} ${about ? "→" : "and"} ${names[y]}`;
  const figures = x !== y && [`${title} ${spell(pairOf(x, y)[heatMeasure()])}`, tags(pairOf(x, y).flags)];
  refill(heat.tooltip, element("b", {}, label), figures);
  heat.tooltip.style.left = 0;
  const [box, frame] = [cell.getBoundingClientRect(), heat.holder.getBoundingClientRect()];
  const { offsetWidth: width, offsetHeight: height } = heat.tooltip;
  heat.tooltip.style.left = `${clamp(box.left - frame.left - width / 2, 0, frame.width - width)}px`;
  heat.tooltip.style.top = `${box.top - frame.top - height - 6}px`;
}

function openCell(cell) {
  if (!cell) return;
  const [x, y] = placeOf(cell).map((place) => data.order[place]);
  go(x === y ? columnAddress(names[x]) : pairAddress(x, y));
}

function onHeatKey(event) {
  if (event.altKey || event.metaKey || !event.target.dataset.place) return;
  if (event.key === "Enter") return openCell(event.target);
  if (event.key === "Escape") return describeCell(null);
  const step = {
    ArrowUp: [-1, 0],
    ArrowDown: [1, 0],
    ArrowLeft: [0, -1],
    ArrowRight: [0, 1],
    PageUp: [-heat.span, -heat.span],
    PageDown: [heat.span, heat.span],
  }[event.key];
  if (!step) return;
  event.preventDefault();
  const [row, column] = placeOf(event.target).map((place, axis) => clamp(place + step[axis], 0, size - 1));
  if (!cellAt(row, column)) drawWindow(heat.top + step[0], heat.left + step[1]);
  cellAt(row, column).focus({ preventScroll: true });
  cellAt(row, column).scrollIntoView({ block: "nearest" });
}

function onHeatFocus({ target }) {
  if (!target.dataset.place) return;
  cellAt(heat.row, heat.column).tabIndex = -1;
  [heat.row, heat.column] = placeOf(target);
  target.tabIndex = 0;
  describeCell(target);
}

function heatMap(width) {
  const ordered = data.order.map((column) => names[column]);
  heat.margin = Math.ceil(Math.min(width / 3, 170, Math.max(...ordered.map(widthOf)) + 12));
  heat.labels = shortened(ordered, heat.margin - 10);
  const isWhole = (width - heat.margin) / size >= CELL.least;
  const free = width - heat.margin - (isWhole || width < 800 ? 0 : MINIMAP_SIDE + 24);
  heat.span = isWhole ? size : Math.floor(free / CELL.windowed);
  heat.cell = Math.min(Math.floor(free / heat.span), CELL.most);
  heat.tooltip = element("div", { id: "tooltip", role: "status" });
  heat.holder = element("div", {
    class: "window",
    onmouseover: ({ target }) => describeCell(target.closest("[data-place]")),
    onmouseleave: () => describeCell(heat.holder.querySelector("[data-place]:focus-visible")),
    onclick: ({ target }) => openCell(target.closest("[data-place]")),
    onkeydown: onHeatKey,
    onfocusin: onHeatFocus,
    onfocusout: () => describeCell(null),
  });
  const overview = !isWhole && minimap();
  drawWindow();
  const search = !isWhole && searchBox("heat-search", "Go to a column", names, heatAddress);
  return [search, element("div", { class: "maps" }, overview, heat.holder)];
}

function heatSection() {
  const button = ([measure, { title }]) =>
    element(
      "button",
      { type: "button", value: measure, title: TERMS[title], onclick: () => choose({ measure }) },
      title,
    );
  const [buttons, key, map] = [Object.entries(MEASURES).map(button), element("div"), fitted(heatMap, 0.62)];
  watch(["measure"], () => {
    const { title, spell, about } = MEASURES[heatMeasure()];
    for (const each of buttons) each.setAttribute("aria-pressed", each.value === heatMeasure());
    const scale = [`${spell(0)} `, range(10).map((step) => swatch(`s${step}`)), ` ${spell(1)}`];
    refill(
      key,
      legend(term(title, about ? `${title}: ${about.toLowerCase()}` : title), scale, [
        swatch("blank"),
        " could be chance",
      ]),
    );
    drawWindow();
  });
  return section(
    "matrix",
    "Heat map",
    "Every pair at a glance",
    hint("Related columns stand together. Click a cell, or use the arrow keys and Enter, to open its pair."),
    element("div", { class: "switch", role: "group", "aria-label": "Measure" }, buttons),
    panel(key, map),
  );
}
