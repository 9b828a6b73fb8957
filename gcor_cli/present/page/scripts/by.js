// Results by group: the same pairs, scored within each value of one column.

const FIRST_CONTRASTS = 8;
const ARROWS = { rising: "↗ rising", falling: "↘ falling" };

/** With a target, the scores run from x to it. */
const bothNames = (x, y) => [columnName(x), element("i", {}, data.target ? " → " : " and "), columnName(y)];

/** A bar for all the rows, and then one for each group. */
function contrastBars({ scores, directions }) {
  const line = (label, at) => {
    const direction = directions[at] in ARROWS && element("i", {}, ` ${ARROWS[directions[at]]}`);
    return barLine([at ? columnName(label) : element("b", {}, label), direction], scores[at]);
  };
  const labels = ["All rows", ...data.by.groups.map(({ label }) => label)];
  return [scoreHeading(data.by.measure), element("ul", { class: "levels" }, labels.map(line))];
}

function contrastItem(contrast) {
  const { x, y, reverses } = contrast;
  const scores = contrast.scores.slice(1).filter((value) => value !== null);
  const extent =
    scores.length > 0 && element("i", {}, ` ${interval(Math.min(...scores), Math.max(...scores))}`);
  const title = [bothNames(x, y), tags(reverses ? ["reverses"] : []), extent];
  const details = folded(
    title,
    contrastBars(contrast),
    element("p", { class: "onward" }, findingLinks(contrast)),
  );
  return element(
    "li",
    { class: "finding" },
    fill(details, { open: contrast === data.by.contrasts[0] && "" }),
  );
}

function groupCard({ label, rows, strongest }) {
  const line = ([x, y, value]) => barLine(bothNames(x, y), value);
  return card(
    [columnName(label), element("i", {}, ` ${counted(rows, "row")}`)],
    scoreHeading(data.by.measure),
    element("ul", {}, strongest.map(line)),
  );
}

function bySection() {
  if (!data.by) return null;
  const cards = element("div", { class: "cards" }, data.by.groups.map(groupCard));
  return section(
    "by",
    "By group",
    `Within each value of ${data.by.column}`,
    hint(
      `The pairs that reverse come first, and then those whose ${data.by.measure.replace("Adjusted", "adjusted")} differs most between the groups. Beside each is its lowest and highest.`,
    ),
    panel(growingList(data.by.contrasts, contrastItem, FIRST_CONTRASTS)),
    fill(folded("The strongest pairs of each group", cards), { class: "apart" }),
    keyTo(data.by.measure, "reverses"),
  );
}

/** For the view of a pair. */
function pairByGroup(x, y) {
  const contrast = data.by?.contrasts.find((own) => [own.x, own.y].every((name) => name === x || name === y));
  return (
    contrast &&
    section("own-groups", null, `Within each value of ${data.by.column}`, panel(contrastBars(contrast)))
  );
}
