// Where the names of a connected network go: linked ones close, and none on top of another.

const LAYOUT_ROUNDS = 150;
const NODE_HEIGHT = 24;
const NODE_GAP = 10;
const LINK_HEIGHT = 54;
const TALLEST = 1000;

/** The fewest links between every two nodes. */
function hopsBetween(count, links) {
  const hops = range(count).map((a) => range(count).map((b) => (a === b ? 0 : Infinity)));
  for (const [a, b] of links) hops[a][b] = hops[b][a] = 1;
  for (const via of range(count)) {
    for (const row of hops) row.forEach((direct, b) => (row[b] = Math.min(direct, row[via] + hops[via][b])));
  }
  return hops;
}

/** Moves each two points toward their distance in hops, by ever smaller steps (Zheng, Pawar and Goodman, 2018). */
function pointsFor(hops) {
  const points = hops.map((_, node) => [Math.cos(2.4 * node), Math.sin(2.4 * node)]);
  const couples = hops.flatMap((row, a) =>
    row.slice(0, a).map((wanted, b) => [points[a], points[b], wanted]),
  );
  const longest = Math.max(...hops.flat());
  for (const round of range(LAYOUT_ROUNDS)) {
    const rate = longest ** 2 * (0.02 / longest ** 2) ** (round / LAYOUT_ROUNDS);
    for (const turn of couples.keys()) {
      // A prime stride shuffles the couples, in the same way on every load.
      const [a, b, wanted] = couples[((turn + round) * 7919) % couples.length];
      const apart = [a[0] - b[0], a[1] - b[1]];
      const pull = (Math.min(rate / wanted ** 2, 1) * (1 - wanted / (Math.hypot(...apart) || 1))) / 2;
      for (const axis of [0, 1])
        [a[axis], b[axis]] = [a[axis] - pull * apart[axis], b[axis] + pull * apart[axis]];
    }
  }
  return points;
}

/** Each point's distance along the network's longest direction and across it, both from 0. */
function alongAndAcross(points) {
  const centre = transposed(points).map((values) => sum(values) / points.length);
  const centred = points.map(([x, y]) => [x - centre[0], y - centre[1]]);
  const angle =
    Math.atan2(sum(centred.map(([x, y]) => 2 * x * y)), sum(centred.map(([x, y]) => x * x - y * y))) / 2;
  const turned = centred.map(([x, y]) => [
    x * Math.cos(angle) + y * Math.sin(angle),
    y * Math.cos(angle) - x * Math.sin(angle),
  ]);
  return transposed(turned).map((values) => values.map((value) => value - Math.min(...values)));
}

/** The centre of a box of each width, within `width` in all. */
function layOut(widths, links, width) {
  const [along, across] = alongAndAcross(pointsFor(hopsBetween(widths.length, links)));
  const widest = Math.max(...widths);
  // Loops draw the nodes together, so they need longer links.
  const stretch = Math.max(1, links.length / widths.length) ** 1.5;
  const linkWidth = (widest + 40) * stretch;
  const liesFlat = 0.6 * (widest + 40) * Math.max(...along) <= width - widest;
  const [xs, ys] = liesFlat ? [along, across] : [across, along];
  const xScale = Math.min(linkWidth, (width - widest) / Math.max(...xs));
  const yScale = clamp(TALLEST / Math.max(...ys), NODE_HEIGHT + NODE_GAP, LINK_HEIGHT * stretch);
  const boxes = widths.map((own, node) => ({
    x: widest / 2 + xs[node] * xScale,
    y: NODE_HEIGHT / 2 + ys[node] * yScale,
    width: own,
  }));
  // From the top, each box sinks below those that it would touch.
  const placed = [];
  for (const box of [...boxes].sort((a, b) => a.y - b.y)) {
    const above = placed.filter(
      (other) => Math.abs(other.x - box.x) < (other.width + box.width) / 2 + NODE_GAP,
    );
    box.y = Math.max(box.y, ...above.map((other) => other.y + NODE_HEIGHT + NODE_GAP));
    placed.push(box);
  }
  return boxes;
}
