// Making elements. Text only ever enters the page as text nodes and attribute values.

const PRINT_WIDTH = 670;
const PANEL_PADDING = 34;
const LEAST_ROOM = 240;

/** An attribute or a child that is false or null is left out. */
function fill(node, attributes, children = []) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter((child) => child !== false && child != null));
  return node;
}

const element = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);
const shape = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function refill(node, ...children) {
  node.replaceChildren();
  return fill(node, {}, children);
}

const main = document.querySelector("main");
const drawings = [];
const roomWithin = (width) => Math.max(width - PANEL_PADDING, LEAST_ROOM);
let room = roomWithin(main.clientWidth);

/** Holds what `draw` makes for the width in a panel, and draws it again when that changes. Paper may shrink it. */
function fitted(draw, printScale = 1) {
  const holder = element("div", { class: "fitted", style: `--print-scale: ${printScale}` }, draw(room));
  drawings.push((isPrint) => refill(holder, draw(isPrint ? room / printScale : room)));
  return holder;
}

function refit(width, isPrint = false) {
  if (roomWithin(width) === room && !isPrint) return;
  room = roomWithin(width);
  for (const redraw of drawings) redraw(isPrint);
}

addEventListener("resize", () => matchMedia("print").matches || refit(main.clientWidth));
addEventListener("beforeprint", () => refit(PRINT_WIDTH, true));
addEventListener("afterprint", () => refit(main.clientWidth));
