// Making elements. Text only ever enters the page as text nodes and attribute values.

const PRINT_WIDTH = 640;
const PANEL_PADDING = 34;
const LEAST_ROOM = 240;

/** An attribute or a child that is false or null is left out. */
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter((child) => child !== false && child != null));
  return node;
}

const element = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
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

/** Holds what `draw` makes for the width inside a panel, and draws it again when that changes. */
function fitted(draw) {
  const holder = element("div", { class: "fitted" }, draw(room));
  drawings.push(() => refill(holder, draw(room)));
  return holder;
}

function refit(width) {
  if (roomWithin(width) === room) return;
  room = roomWithin(width);
  for (const redraw of drawings) redraw();
}

addEventListener("resize", () => matchMedia("print").matches || refit(main.clientWidth));
addEventListener("beforeprint", () => refit(PRINT_WIDTH));
addEventListener("afterprint", () => refit(main.clientWidth));
