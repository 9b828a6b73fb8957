"use strict";
// The data, and the helpers that the views share. Text only ever enters the page as text nodes.

const data = JSON.parse(document.getElementById("data").textContent);
const size = data.names.length;
const pairCount = (size * (size - 1)) / 2;
const find = (selector) => document.querySelector(selector);

function bytes(base64) {
  const text = atob(base64);
  const result = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) result[at] = text.charCodeAt(at);
  return result;
}

const matrices = Object.fromEntries(
  Object.entries(data.matrices).map(([name, packed]) => [name, new Uint16Array(bytes(packed).buffer)]),
);
const chanceBits = bytes(data.chance);

function valueOf(measure, x, y) {
  const packed = matrices[measure][x * size + y];
  return packed > 10000 ? null : packed / 10000;
}

function isChance(x, y) {
  const bit = x * size + y;
  return Boolean(chanceBits[bit >> 3] & (128 >> (bit & 7)));
}

function records(columns) {
  const fields = Object.keys(columns);
  return columns.x.map((_, row) => Object.fromEntries(fields.map((field) => [field, columns[field][row]])));
}

const pairs = records(data.pairs);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  node.append(...children.flat());
  return node;
}

const element = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const shape = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const score = (value) => (value === null ? "–" : value.toFixed(2));
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const probability = (p) => (p === null ? "–" : p < 0.001 ? "< 0.001" : p.toFixed(3));
const interval = (pair) => (pair.ci_low === null ? "–" : `${score(pair.ci_low)} – ${score(pair.ci_high)}`);
const bar = (share) => element("span", { class: "bar", style: `--share: ${100 * (share ?? 0)}%` });
const tags = (flags) => flags.map((flag) => element("span", { class: `tag ${flag}` }, flag));
const themed = (property) => getComputedStyle(document.documentElement).getPropertyValue(property).trim();

/** A function from a share of the way along a scale in page.css to its fill, and the ink that reads on it. */
function colourScale(property) {
  const stops = themed(property).split(/,\s*/).map((hex) => [1, 3, 5].map((at) => parseInt(hex.substr(at, 2), 16)));
  const steps = Array.from({ length: 256 }, (_, step) => {
    const along = (step / 255) * (stops.length - 1);
    const below = Math.min(Math.floor(along), stops.length - 2);
    const rgb = stops[below].map((low, part) => Math.round(low + (stops[below + 1][part] - low) * (along - below)));
    const isDark = 0.3 * rgb[0] + 0.6 * rgb[1] + 0.1 * rgb[2] < 135;
    return { rgb, fill: `rgb(${rgb})`, ink: isDark ? "#fff" : "#111" };
  });
  return (share) => steps[Math.round(255 * Math.min(Math.max(share, 0), 1))];
}

const labelFont = `12px ${getComputedStyle(document.body).fontFamily}`;
const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font: labelFont });
const widthOf = (text) => ruler.measureText(text).width;
const labelWidth = (most) => Math.ceil(Math.min(most, Math.max(...data.names.map(widthOf))));

/** A long name loses its middle, since names often differ only at the end. */
function shortened(text, width) {
  const letters = [...text];
  let shown = text;
  for (let kept = Math.min(letters.length - 1, 60); kept > 1 && widthOf(shown) > width; kept--) {
    shown = `${letters.slice(0, Math.ceil(kept / 2)).join("")}…${letters.slice(-Math.floor(kept / 2)).join("")}`;
  }
  return shown;
}

/** The same in a layout of unknown width: the head gives way, and the last letters stay. */
function nameOf(column) {
  const letters = [...data.names[column]];
  const split = letters.length > 12 ? -5 : letters.length;
  const head = element("span", { class: "name" }, letters.slice(0, split).join(""));
  return element("span", { class: "split", title: data.names[column] }, head, letters.slice(split).join(""));
}
