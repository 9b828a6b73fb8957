// All of a wide table in one small picture, which moves the heat map's window.

const MINIMAP_SIDE = 300;
// Only the opacity varies, so one colour serves both themes.
const MINIMAP_COLOUR = [47, 132, 200];

const windowMark = element("i", { class: "mark" });
const windowWords = element("span");

/** A pixel shows the strongest of the pairs that it covers, so that a lone relation is not averaged away. */
function minimapCanvas() {
  const side = Math.min(size, MINIMAP_SIDE);
  const pixelOf = [];
  data.order.forEach((column, place) => (pixelOf[column] = Math.floor((place * side) / size)));
  const image = new ImageData(side, side);
  // The strongest come last, and paint over the others.
  for (const row of allRows.filter(isReal).reverse()) {
    const [x, y] = [pixelOf[fields.x[row]], pixelOf[fields.y[row]]];
    const pixel = [...MINIMAP_COLOUR, 2.55 * fields.gcor_adj[row]];
    for (const at of [x * side + y, y * side + x]) image.data.set(pixel, 4 * at);
  }
  const canvas = element("canvas", { width: side, height: side, role: "img", "aria-label": "All the pairs" });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

function centreWindow(event) {
  const box = event.currentTarget.getBoundingClientRect();
  const start = (along) => Math.round((along / box.width) * size - heat.span / 2);
  drawWindow(start(event.clientY - box.top), start(event.clientX - box.left));
}

function markWindow() {
  const share = (places) => `${(100 * places) / size}%`;
  const extent = (start) => `${whole(start + 1)} to ${whole(start + heat.span)}`;
  Object.assign(windowMark.style, {
    top: share(heat.top),
    left: share(heat.left),
    width: share(heat.span),
    height: share(heat.span),
  });
  windowWords.textContent = `The frame holds rows ${extent(heat.top)} and columns ${extent(heat.left)}.`;
}

function minimap() {
  return element(
    "div",
    { class: "minimap", style: `width: ${MINIMAP_SIDE}px` },
    element("div", { onclick: centreWindow }, minimapCanvas(), windowMark),
    hint(
      `All ${whole(size)} columns, by adjusted gCor. `,
      windowWords,
      " Click to move it, or use Page Up and Page Down in the cells.",
    ),
  );
}
