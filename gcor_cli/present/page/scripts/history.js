// A learned statistic: its past, its limits, and its value now.

const HISTORY = { height: 130, widest: 640, top: 12, bottom: 22, labels: 110 };

const threeDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

function spellingFor(statistic) {
  if (statistic.startsWith("share")) return (share) => `${threeDigits.format(100 * share)}%`;
  return (value) => (Math.abs(value) >= 1000 ? whole(value) : threeDigits.format(value || 0));
}

/** Labels at the heights that they want, pushed down where they would touch. */
function sideLabels(wanted, x) {
  let last = -Infinity;
  return wanted
    .sort((a, b) => a.y - b.y)
    .map(({ y, text, kind }) => {
      last = Math.max(y, last + 14);
      return shape("text", { x, y: last + 4, class: kind }, text);
    });
}

function historyChart({ statistic, values, low, high, value }, room) {
  const [width, spell] = [Math.min(room, HISTORY.widest), spellingFor(statistic)];
  const [past, limits] = [values, [low, high]].map((some) => some.filter((one) => one !== null));
  const [least, most] = [Math.min, Math.max].map((end) => end(...past, ...limits, value));
  const [right, floor] = [width - HISTORY.labels, HISTORY.height - HISTORY.bottom];
  const xOf = (batch) => 6 + (batch / values.length) * (right - 18);
  const yOf = (level) => HISTORY.top + ((most - level) / (most - least || 1)) * (floor - 2 * HISTORY.top);
  const points = values.flatMap((level, batch) => (level === null ? [] : [[xOf(batch), yOf(level)]]));
  const [top, bottom] = [high === null ? 0 : yOf(high), low === null ? floor : yOf(low)];
  const labels = [
    ...limits.map((limit) => ({ y: yOf(limit), text: `limit ${spell(limit)}`, kind: "tick" })),
    { y: yOf(value), text: `now ${spell(value)}`, kind: "now" },
  ];
  const usual = [...new Set([Math.min(...past), Math.max(...past)].map(spell))].join(" to ");
  const words = `${statistic}: ${usual} before, ${labels.map(({ text }) => text).join(", ")}`;
  const chart = shape(
    "svg",
    {
      class: "history",
      width,
      height: HISTORY.height,
      viewBox: `0 0 ${width} ${HISTORY.height}`,
      role: "img",
      "aria-label": words,
    },
    shape("rect", { x: 0, y: top, width: right, height: Math.max(bottom - top, 0) }),
    limits.map((limit) => shape("line", { x1: 0, x2: right, y1: yOf(limit), y2: yOf(limit) })),
    shape("polyline", { points: [...points, [xOf(values.length), yOf(value)]].join(" ") }),
    points.map(([cx, cy]) => shape("circle", { cx, cy, r: 2.5 })),
    shape("circle", { class: "now", cx: xOf(values.length), cy: yOf(value), r: 5 }),
    sideLabels(labels, right + 6),
    shape("text", { class: "tick", x: 0, y: HISTORY.height - 4 }, `before: ${usual}`),
  );
  return [hint(`History: ${statistic}, oldest batch first. The green band passes.`), chart];
}
