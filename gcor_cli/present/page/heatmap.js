// The clustered heat map. The canvas is only as large as its window, and draws the cells in view.

const LARGEST_CELL = 64;
const SMALLEST_LABELLED_CELL = 12;
const ZOOMED_CELL = 18;
const SMALLEST_NUMBERED_CELL = 30;

const heat = { measure: "gcor", isZoomed: false, cursor: null, cell: 0, margin: 0, side: 0, labels: [] };
const viewport = find("#viewport");
const canvas = find("#viewport canvas");

function layOutHeatMap() {
  const room = Math.min(viewport.parentElement.clientWidth - 34, 1000);
  const margin = labelWidth(Math.min(190, room / 3)) + 10;
  const fitted = Math.min(LARGEST_CELL, Math.floor((room - margin) / size));
  const fitsWithLabels = fitted >= SMALLEST_LABELLED_CELL;
  const scrolls = heat.isZoomed && !fitsWithLabels;
  heat.margin = fitsWithLabels || scrolls ? margin : 0;
  heat.cell = fitsWithLabels ? fitted : scrolls ? ZOOMED_CELL : Math.min(room, 900) / size;
  heat.labels = heat.margin ? data.order.map((column) => shortened(data.names[column], margin - 10)) : [];
  const whole = Math.round(heat.margin + size * heat.cell);
  heat.side = Math.min(whole, room);
  for (const [node, pixels] of [[canvas, heat.side], [canvas.parentElement, whole], [viewport, heat.side]]) {
    node.style.width = node.style.height = `${pixels}px`;
  }
  canvas.width = canvas.height = Math.round(heat.side * devicePixelRatio);
  find("#zoom").hidden = fitsWithLabels;
  drawHeatMap();
}

function drawHeatMap() {
  const { cell, margin, side } = heat;
  const [context, colour] = [canvas.getContext("2d"), colourScale("--scale")];
  const [panel, line, ink, muted] = ["--panel", "--line", "--ink", "--muted"].map(themed);
  const inView = (scrolled) => [Math.floor(scrolled / cell), Math.min(size, Math.ceil((scrolled + side - margin) / cell))];
  const [[top, bottom], [left, right]] = [inView(viewport.scrollTop), inView(viewport.scrollLeft)];
  const xOf = (column) => margin + column * cell - viewport.scrollLeft;
  const yOf = (row) => margin + row * cell - viewport.scrollTop;
  const shadeOf = (x, y) => colour(isChance(x, y) ? 0 : (valueOf(heat.measure, x, y) ?? 0));
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, side, side);
  Object.assign(context, { font: labelFont, textBaseline: "middle", textAlign: "center" });

  if (!margin) {
    // A pixel for each cell, scaled: a million rectangles would take seconds.
    const image = new ImageData(size, size);
    data.order.forEach((x, row) => data.order.forEach((y, column) => {
      image.data.set(shadeOf(x, y).rgb, 4 * (row * size + column));
      image.data[4 * (row * size + column) + 3] = 255;
    }));
    const sheet = Object.assign(document.createElement("canvas"), { width: size, height: size });
    sheet.getContext("2d").putImageData(image, 0, 0);
    context.imageSmoothingEnabled = cell < 1;
    context.drawImage(sheet, 0, 0, side, side);
    return;
  }
  for (let row = top; row < bottom; row++) {
    for (let column = left; column < right; column++) {
      const [x, y] = [data.order[row], data.order[column]];
      context.fillStyle = x === y ? line : shadeOf(x, y).fill;
      context.fillRect(xOf(column), yOf(row), cell - 1, cell - 1);
      if (cell >= SMALLEST_NUMBERED_CELL && x !== y) {
        context.fillStyle = isChance(x, y) ? muted : shadeOf(x, y).ink;
        context.fillText(score(valueOf(heat.measure, x, y)), xOf(column + 0.5) - 0.5, yOf(row + 0.5));
      }
    }
  }
  if (heat.cursor) {
    Object.assign(context, { strokeStyle: themed("--warm"), lineWidth: 2 });
    context.strokeRect(xOf(heat.cursor.column), yOf(heat.cursor.row), cell - 1, cell - 1);
  }
  context.fillStyle = panel;
  context.fillRect(0, 0, margin - 1, side);
  context.fillRect(0, 0, side, margin - 1);
  const write = (place, chosen, x, y) => {
    context.fillStyle = !heat.cursor || place === chosen ? ink : muted;
    context.fillText(heat.labels[place], x, y);
  };
  context.textAlign = "right";
  for (let row = top; row < bottom; row++) {
    if (yOf(row + 0.5) > margin) write(row, heat.cursor?.row, margin - 8, yOf(row + 0.5));
  }
  context.rotate(-Math.PI / 2);
  context.textAlign = "left";
  for (let column = left; column < right; column++) {
    if (xOf(column + 0.5) > margin) write(column, heat.cursor?.column, 8 - margin, xOf(column + 0.5));
  }
}

function cellUnder(event) {
  const box = canvas.getBoundingClientRect();
  const [x, y] = [event.clientX - box.left - heat.margin, event.clientY - box.top - heat.margin];
  const [column, row] = [x + viewport.scrollLeft, y + viewport.scrollTop].map((along) => Math.floor(along / heat.cell));
  return x >= 0 && y >= 0 && row < size && column < size ? { row, column } : null;
}

function moveCursor(cursor) {
  const tooltip = find("#tooltip");
  heat.cursor = cursor;
  if (heat.margin) drawHeatMap();
  tooltip.hidden = !cursor;
  if (!cursor) return;
  const [x, y] = [data.order[cursor.row], data.order[cursor.column]];
  const isPred = heat.measure === "pred";
  const values = isPred
    ? `Pred ${score(valueOf("pred", x, y))}`
    : `gCor ${score(valueOf("gcor", x, y))}, adjusted ${score(valueOf("adjusted", x, y))}`;
  tooltip.replaceChildren(
    element("b", {}, x === y ? data.names[x] : `${data.names[x]} ${isPred ? "→" : "·"} ${data.names[y]}`),
    x === y ? data.kinds[x] : values + (isChance(x, y) ? " (chance level)" : ""),
  );
  const box = canvas.getBoundingClientRect();
  const place = (start, index, scrolled, most) => `${Math.max(0, Math.min(start + heat.margin + (index + 1) * heat.cell - scrolled + 8, most - 8))}px`;
  tooltip.style.left = place(box.left, cursor.column, viewport.scrollLeft, innerWidth - tooltip.offsetWidth);
  tooltip.style.top = place(box.top, cursor.row, viewport.scrollTop, innerHeight - tooltip.offsetHeight);
}

function openCell(cursor) {
  if (cursor && cursor.row !== cursor.column) openPair(data.order[cursor.row], data.order[cursor.column]);
}

function onHeatMapKey(event) {
  const step = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
  if (!step && event.key !== "Enter") return;
  event.preventDefault();
  if (!step) return openCell(heat.cursor);
  const from = heat.cursor ?? { row: 0, column: 0 };
  const [row, column] = [from.row + step[0], from.column + step[1]].map((place) => Math.min(Math.max(place, 0), size - 1));
  const shown = viewport.clientWidth - heat.margin - heat.cell;
  const keptInView = (scrolled, place) => Math.min(Math.max(scrolled, place * heat.cell - shown), place * heat.cell);
  viewport.scrollTo(keptInView(viewport.scrollLeft, column), keptInView(viewport.scrollTop, row));
  moveCursor({ row, column });
}

function showHeatMap() {
  const switches = [...document.querySelectorAll("[data-measure]")];
  const choose = (measure) => {
    heat.measure = measure;
    for (const button of switches) button.setAttribute("aria-pressed", button.dataset.measure === measure);
    find("#matrix-caption").textContent = measure === "pred" ? "How well the row predicts the column" : "gCor, in clustered order";
    layOutHeatMap();
  };
  for (const button of switches) button.addEventListener("click", () => choose(button.dataset.measure));
  find("#zoom").addEventListener("click", () => {
    heat.isZoomed = !heat.isZoomed;
    find("#zoom").setAttribute("aria-pressed", heat.isZoomed);
    layOutHeatMap();
  });
  fill(canvas, { onmousemove: (event) => moveCursor(cellUnder(event)), onclick: (event) => openCell(cellUnder(event)) }, []);
  fill(viewport, { onscroll: drawHeatMap, onkeydown: onHeatMapKey, onmouseleave: () => moveCursor(null) }, []);
  viewport.addEventListener("blur", () => (find("#tooltip").hidden = true));
  addEventListener("resize", layOutHeatMap);
  choose("gcor");
}
