// The dendrogram and the scaling map.

const DRAWING_WIDTH = 520;
const MAP_HEIGHT = 400;

function showDendrogram() {
  const [top, rowHeight] = [26, Math.max(17, Math.min(40, (MAP_HEIGHT - 26) / size))];
  const [left, height] = [labelWidth(190) + 10, top + size * rowHeight];
  const xOf = (gcor) => left + (1 - gcor) * (DRAWING_WIDTH - left - 10);
  const drawing = shape("svg", { viewBox: `0 0 ${DRAWING_WIDTH} ${height}`, role: "img", "aria-label": "Dendrogram of the columns" });
  for (const tick of [1, 0.8, 0.6, 0.4, 0.2, 0]) {
    drawing.append(
      shape("line", { x1: xOf(tick), x2: xOf(tick), y1: top - 6, y2: height }),
      shape("text", { class: "tick", x: xOf(tick), y: 12, "text-anchor": "middle" }, String(tick)),
    );
  }
  const nodes = [];
  data.order.forEach((column, row) => {
    const [name, y] = [data.names[column], top + (row + 0.5) * rowHeight];
    nodes[column] = { x: left, y };
    drawing.append(shape("text", { x: left - 8, y: y + 4, "text-anchor": "end" }, shortened(name, left - 10), shape("title", {}, name)));
  });
  data.merges.forEach(([first, second, gcor], merge) => {
    const [a, b, x] = [nodes[first], nodes[second], xOf(gcor)];
    nodes[size + merge] = { x, y: (a.y + b.y) / 2 };
    const attributes = { d: `M${a.x} ${a.y}H${x}V${b.y}H${b.x}`, class: gcor >= data.groupsFrom ? "redundant" : "" };
    drawing.append(shape("path", attributes, shape("title", {}, score(gcor))));
  });
  find("#dendrogram").append(drawing);
}

function showMap() {
  const spans = [0, 1].map((axis) => {
    const along = data.points.map((point) => point[axis]);
    return { middle: (Math.min(...along) + Math.max(...along)) / 2, length: Math.max(...along) - Math.min(...along) || 1e-9 };
  });
  // One scale for both axes, or the distances would lie.
  const scale = Math.min((DRAWING_WIDTH - 80) / spans[0].length, (MAP_HEIGHT - 50) / spans[1].length);
  const points = data.points.map(([x, y]) => [
    DRAWING_WIDTH / 2 + (x - spans[0].middle) * scale,
    MAP_HEIGHT / 2 - (y - spans[1].middle) * scale,
  ]);
  const drawing = shape("svg", { viewBox: `0 0 ${DRAWING_WIDTH} ${MAP_HEIGHT}`, role: "img", "aria-label": "Map of the columns" });
  const radius = size > 100 ? 3 : 5;
  const taken = points.map(([x, y]) => ({ x: x - radius, y: y - radius, width: 2 * radius, height: 2 * radius }));
  const overlap = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
  const isFree = (box) =>
    box.x >= 0 && box.x + box.width <= DRAWING_WIDTH && box.y >= 0 && box.y + box.height <= MAP_HEIGHT &&
    !taken.some((other) => overlap(box, other));

  points.forEach(([x, y], column) => {
    const text = shortened(data.names[column], 130);
    const width = widthOf(text);
    // The nearest free place. A name with none is left to its tooltip.
    const offsets = size > 40 ? [0] : [0, -14, 14, -28, 28, -42, 42, -56, 56];
    const places = offsets.flatMap((down) => [x + 10, x - 10 - width].map((start) => ({ x: start, y: y + down - 7, width, height: 14 })));
    const box = places.find(isFree);
    if (box) {
      taken.push(box);
      const anchor = box.x > x ? box.x - 2 : box.x + width + 2;
      if (Math.abs(box.y + 7 - y) > 1) drawing.prepend(shape("path", { d: `M${x} ${y}L${anchor} ${box.y + 7}`, opacity: 0.4 }));
      drawing.append(shape("text", { x: box.x, y: box.y + 11 }, text));
    }
    drawing.append(shape("circle", { cx: x, cy: y, r: radius }, shape("title", {}, data.names[column])));
  });
  find("#map").append(drawing);
}
