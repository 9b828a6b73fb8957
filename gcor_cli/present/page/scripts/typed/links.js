// Which links the network draws, and by what path. Two names with no line between them read as "via", and so
// does a line that runs behind a third name. So a connected drawing leaves out no link, and lines bend.

/** @typedef {[number, number]} Link */
/** @typedef {{x: number, y: number}} Point */
/** @typedef {Point & {width: number}} Box */

const MOST_FAINT_LINKS = 100;
// How far the middle of a line may move aside, in pixels, in the order in which that is tried.
const BENDS = [0, 10, -10, 20, -20, 32, -32, 46, -46, 62, -62];
const CLEARANCE = 3;

/**
 * The connected parts of the chosen links, each with all the other links among its columns, to be drawn
 * faintly. Where those would be too many, the last of the chosen are given up.
 * @param {Link[]} chosen
 * @param {Link[]} all
 * @returns {{links: Link[], faint: Link[]}[]}
 */
function wholeParts(chosen, all) {
  const parts = connectedParts(chosen).map((links) => {
    const columns = new Set(links.flat());
    const within = all.filter(([x, y]) => columns.has(x) && columns.has(y));
    return { links, faint: within.filter((link) => !links.includes(link)) };
  });
  const isClear = sum(parts.map(({ faint }) => faint.length)) <= MOST_FAINT_LINKS;
  return isClear ? parts : wholeParts(chosen.slice(0, -1), all);
}

/**
 * The curve that bends least, of those that run behind the fewest other boxes: its SVG path, and its points.
 * @param {Box} from
 * @param {Box} to
 * @param {Box[]} boxes
 */
function curveAround(from, to, boxes) {
  const length = Math.hypot(to.x - from.x, to.y - from.y);
  const others = boxes.filter((box) => box !== from && box !== to);
  const curves = BENDS.map((bend) => {
    const control = {
      x: (from.x + to.x) / 2 + (2 * bend * (to.y - from.y)) / length,
      y: (from.y + to.y) / 2 - (2 * bend * (to.x - from.x)) / length,
    };
    const points = pointsAlong(from, control, to, Math.ceil(length / 4));
    const crossed = others.filter((box) => points.some((point) => isBehind(point, box)));
    const path = `M${from.x} ${from.y}Q${control.x} ${control.y} ${to.x} ${to.y}`;
    return { path, points, crossings: crossed.length };
  });
  return curves.reduce((best, curve) => (curve.crossings < best.crossings ? curve : best));
}

/**
 * The attributes of an SVG that just holds the boxes and the points.
 * @param {Box[]} boxes
 * @param {Point[]} points
 */
function frameAround(boxes, points) {
  const xs = [...boxes.flatMap(({ x, width }) => [x - width / 2, x + width / 2]), ...points.map(({ x }) => x)];
  const ys = [...boxes.flatMap(({ y }) => [y - NODE_HEIGHT / 2, y + NODE_HEIGHT / 2]), ...points.map(({ y }) => y)];
  const [left, top] = [Math.min(...xs) - 2, Math.min(...ys) - 2];
  const [width, height] = [Math.max(...xs) + 2 - left, Math.max(...ys) + 2 - top];
  return { width, height, viewBox: `${left} ${top} ${width} ${height}` };
}

/**
 * Of a quadratic curve.
 * @param {Point} from
 * @param {Point} control
 * @param {Point} to
 * @param {number} count
 */
function pointsAlong(from, control, to, count) {
  return range(count).map((step) => {
    const [done, left] = [step / count, 1 - step / count];
    /** @param {"x" | "y"} axis */
    const along = (axis) => left ** 2 * from[axis] + 2 * left * done * control[axis] + done ** 2 * to[axis];
    return { x: along("x"), y: along("y") };
  });
}

/**
 * @param {Point} point
 * @param {Box} box
 */
const isBehind = (point, box) =>
  Math.abs(point.x - box.x) < box.width / 2 + CLEARANCE && Math.abs(point.y - box.y) < NODE_HEIGHT / 2 + CLEARANCE;
