// The direct links, as a network of names.

const MOST_DRAWN_LINKS = 70;
const CHOSEN_LINKS = 35;
const MOST_LOOPS = 8;
// How much weaker a link may be and still go first, because it joins what is already drawn.
const NEARLY_AS_STRONG = 0.15;

/** Without the weaker links between columns that are already connected, which would make a tangle. */
function untangled(links) {
  const familyOf = range(size);
  let loops = 0;
  return links.filter(([x, y]) => {
    const [own, other] = [familyOf[x], familyOf[y]];
    if (own === other) return ++loops <= MOST_LOOPS;
    familyOf.forEach((family, column) => (familyOf[column] = family === other ? own : family));
    return true;
  });
}

/** All the links if they fit. Otherwise some whole families, since the very strongest are often scattered. */
function linksToDraw(links) {
  if (links.length <= MOST_DRAWN_LINKS) return links;
  const [drawn, rest, strength] = [[], [...links], ([x, y]) => pairOf(x, y).gcor];
  while (drawn.length < CHOSEN_LINKS) {
    const columns = new Set(drawn.flat());
    const next = rest.findIndex((link) => link.some((column) => columns.has(column)));
    const isNear = next >= 0 && strength(rest[next]) >= strength(rest[0]) - NEARLY_AS_STRONG;
    drawn.push(...rest.splice(isNear ? next : 0, 1));
  }
  return drawn;
}

/** The links in sets that share no column, the largest first. */
function connectedParts(links) {
  let parts = [];
  for (const link of links) {
    const touches = (part) => part.flat().some((column) => link.includes(column));
    parts = [...parts.filter((part) => !touches(part)), [...parts.filter(touches).flat(), link]];
  }
  return parts.sort((a, b) => b.length - a.length);
}

function linkShape(pair, d, isFaint) {
  return shape(
    "a",
    { href: pairAddress(pair.x, pair.y), class: isFaint ? "link faint" : "link", tabindex: -1 },
    shape("title", {}, `${names[pair.x]} and ${names[pair.y]}: adjusted gCor ${score(pair.gcor)}`),
    !isFaint && shape("path", { d, class: "reach" }),
    shape("path", { d, "stroke-width": isFaint ? 1 : 0.5 + 5 * pair.gcor ** 2 }),
  );
}

function nodeShape(column, label, { x, y, width }) {
  return shape(
    "a",
    { href: columnAddress(names[column]), class: column === data.target?.column ? "node is-target" : "node" },
    shape("title", {}, names[column]),
    shape("rect", {
      x: x - width / 2,
      y: y - NODE_HEIGHT / 2,
      width,
      height: NODE_HEIGHT,
      rx: NODE_HEIGHT / 2,
    }),
    shape("text", { x, y: y + 4, "text-anchor": "middle" }, label),
  );
}

function partDrawing({ links, faint }, labelOf, width) {
  const columns = [...new Set(links.flat())];
  const ends = links.map((link) => link.map((column) => columns.indexOf(column)));
  const boxes = layOut(
    columns.map((column) => widthOf(labelOf.get(column)) + 18),
    ends,
    width - 4,
  );
  const boxOf = (column) => boxes[columns.indexOf(column)];
  const all = [...faint, ...links];
  const curves = all.map(([x, y]) => curveAround(boxOf(x), boxOf(y), boxes));
  return shape(
    "svg",
    frameAround(
      boxes,
      curves.flatMap((curve) => curve.points),
    ),
    all.map(([x, y], at) => linkShape(pairOf(x, y), curves[at].path, at < faint.length)),
    columns.map((column, node) => nodeShape(column, labelOf.get(column), boxes[node])),
  );
}

function network(parts, width) {
  const columns = [...new Set(parts.flatMap((part) => part.links.flat()))];
  const labels = shortened(
    columns.map((column) => names[column]),
    Math.min(150, width / 3),
  );
  const labelOf = new Map(columns.map((column, at) => [column, labels[at]]));
  return element(
    "div",
    { class: "network" },
    parts.map((part) => partDrawing(part, labelOf, width)),
  );
}

function networkSection() {
  const links = Array.from(allRows.filter(isDirect), (row) => [fields.x[row], fields.y[row]]);
  if (!links.length) return null;
  const parts = wholeParts(linksToDraw(untangled(links)), links);
  const drawn = parts.flatMap((part) => [...part.links, ...part.faint]);
  const line = ([x, y]) => scoreLine(pairOf(x, y), pairNames(x, y), pairOf(x, y).gcor);
  return section(
    "links",
    "Links",
    "The direct links",
    hint(
      "A line joins two related columns, unless one other column accounts for their relation. ",
      "The thicker it is, the higher their adjusted gCor. ",
      parts.some((part) => part.faint.length) && "Dotted lines are direct links too, drawn faintly to keep the rest clear. ",
      allRows.filter(isReal).length > data.testedLinks &&
        `Only the strongest ${whole(data.testedLinks)} pairs were tested. `,
      drawn.length < links.length &&
        `Of ${whole(links.length)} links, ${drawn.length} are drawn: some of the strongest, and every other within each connected set of names.`,
    ),
    panel(
      fitted((width) => network(parts, width), 0.7),
      folded("The links in a list", scoreHeading("Adjusted gCor"), growingList(links, line, FIRST_PAIRS)),
    ),
  );
}
