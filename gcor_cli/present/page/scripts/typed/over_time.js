// A pair in time: in changes, within and between units, by lag, and as two series.

const PLOT = { height: 120, widest: 720, top: 8, bottom: 22, left: 4, right: 64 };
/** @type {Record<string, string>} */
const VIEW_TITLES = {
  changes: "In changes from step to step",
  within: "Within each unit",
  between: "Between the units' means",
};

/**
 * Lines over one axis. A null leaves a gap.
 * @param {{ values: (number | null)[], kind: string }[]} lines
 * @param {{ ends: string[], least: number, most: number, words: string, marked?: number }} axes
 * @param {number} room
 */
function linePlot(lines, { ends, least, most, words, marked }, room) {
  const width = Math.min(room, PLOT.widest);
  const [right, floor] = [width - PLOT.right, PLOT.height - PLOT.bottom];
  /** @param {number} share */
  const xOf = (share) => PLOT.left + share * (right - PLOT.left);
  /** @param {number} value */
  const yOf = (value) => floor - ((value - least) / (most - least || 1)) * (floor - PLOT.top);
  const paths = lines.map(({ values, kind }) => {
    const moves = values.map((value, at) => {
      const pen = at && values[at - 1] !== null ? "L" : "M";
      return value === null ? "" : `${pen}${xOf(at / (values.length - 1))},${yOf(value)}h0`;
    });
    return shape("path", { class: kind, d: moves.join("") });
  });
  const anchors = ends.length === 2 ? ["start", "end"] : ["start", "middle", "end"];
  const spell = new Intl.NumberFormat("en", { maximumSignificantDigits: 3, notation: "compact" });
  return shape(
    "svg",
    { class: "plot", width, height: PLOT.height, viewBox: `0 0 ${width} ${PLOT.height}`, role: "img", "aria-label": words },
    [least, most].map((level) => [
      shape("line", { x1: PLOT.left, x2: right, y1: yOf(level), y2: yOf(level) }),
      shape("text", { class: "tick", x: right + 6, y: yOf(level) + 4 }, spell.format(level)),
    ]),
    marked !== undefined && shape("line", { class: "marked", x1: xOf(marked), x2: xOf(marked), y1: PLOT.top, y2: floor }),
    paths,
    ends.map((text, at) =>
      shape("text", { class: "tick", x: xOf(at / (ends.length - 1)), y: PLOT.height - 4, "text-anchor": anchors[at] }, text),
    ),
  );
}

/** @param {number} column */
function seriesPlot(column) {
  const { ends, series } = data.overTime;
  const values = series[column];
  if (!values) return null;
  const known = values.filter((value) => value !== null);
  const axes = { ends, least: Math.min(...known), most: Math.max(...known), words: `${names[column]} over time` };
  return [element("p", { class: "axis" }, names[column]), fitted((room) => linePlot([{ values, kind: "" }], axes, room))];
}

/**
 * @param {PairInTime} found With x and y as they are shown.
 * @param {string} x
 * @param {string} y
 */
function lagCard({ values, changes, lag }, x, y) {
  const most = (values.length - 1) / 2;
  const best = lag ? `${lag > 0 ? x : y} leads by ${counted(Math.abs(lag), "step")}` : "Neither leads";
  const words = lag === null ? "No lag stands out from chance." : `${best}: adjusted gCor ${score(values[most + lag])}.`;
  const lines = [{ values, kind: "" }, { values: changes, kind: "changes" }];
  const marked = lag === null ? undefined : (most + lag) / (2 * most);
  const axes = { ends: [`−${most}`, "0", `+${most}`], least: 0, most: 1, words, marked };
  const hasChanges = changes.some((value) => value !== null);
  return card(
    "By lag",
    element("p", {}, words),
    fitted((room) => linePlot(lines, axes, room)),
    hint(`Adjusted gCor. To the right of 0, ${x} leads. `, hasChanges && "The dashed line is for the changes."),
  );
}

/** @param {PairInTime["views"]} views */
function viewsCard(views) {
  const lines = views.map(([view, gcor, trend, p]) => {
    const way = trend === null ? "" : `rank correlation ${score(trend)}, `;
    return barLine([VIEW_TITLES[view], element("i", {}, ` ${way}p ${p < 0.001 ? "< 0.001" : `= ${p}`}`)], gcor);
  });
  return card("Seen in other ways", scoreHeading("Adjusted gCor"), element("ul", {}, lines));
}

/**
 * @param {number} x
 * @param {number} y
 */
function pairOverTime(x, y) {
  const { pairs, isRecent } = data.overTime;
  const [stored, turned] = [pairs[`${x},${y}`], pairs[`${y},${x}`]];
  if (!Object.keys(pairs).length) return null;
  if (!stored && !turned) return hint("Only the strongest pairs are also shown over time. gcor explain shows any.");
  const found = stored ?? {
    views: turned.views,
    values: turned.values.toReversed(),
    changes: turned.changes.toReversed(),
    lag: turned.lag && -turned.lag,
  };
  const plots = [x, y].map(seriesPlot).filter(Boolean);
  return section(
    "time",
    null,
    found.values.length ? "Over time" : "Within and between units",
    isRecent && hint("This rests on the latest part of a long table."),
    plots.length > 0 && panel(plots),
    found.views.length > 0 && viewsCard(found.views),
    found.values.length > 0 && lagCard(found, names[x], names[y]),
  );
}
