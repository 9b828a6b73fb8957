// Results by group: the same pairs, scored within each value of one column.

const FIRST_CONTRASTS = 8;
const ARROWS = { rising: "↗ rising", falling: "↘ falling" };

/** With a target, the scores run from x to it. */
const bothNames = (x, y) => [columnName(x), element("i", {}, data.target ? " → " : " and "), columnName(y)];

/** A bar for all the rows, and then one for each group. */
function contrastBars({ scores, directions, odd }) {
  const line = (label, at) => {
    const direction = directions[at] in ARROWS && element("i", {}, ` ${ARROWS[directions[at]]}`);
    const marks = tags(at === odd ? ["remapped"] : []);
    return barLine([at ? columnName(label) : element("b", {}, label), direction, marks], scores[at]);
  };
  const labels = ["All rows", ...data.by.groups.map(({ label }) => label)];
  const heading = scoreHeading(data.by.measure, `${data.by.measure}, with ${data.by.k} bins in every group`);
  return [heading, element("ul", { class: "levels" }, labels.map(line))];
}

function contrastItem(contrast) {
  const { x, y, reverses, odd } = contrast;
  const scores = contrast.scores.slice(1).filter((value) => value !== null);
  const extent =
    scores.length > 0 && element("i", {}, ` ${interval(Math.min(...scores), Math.max(...scores))}`);
  const marks = tags([reverses && "reverses", odd !== null && "remapped"].filter(Boolean));
  const title = [bothNames(x, y), marks, extent];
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
    `For each group by ${data.by.column}`,
    hint(
      data.by.contrasts.length
        ? "These pairs differ between the groups beyond chance, the greatest difference first. Beside each is its lowest and highest score."
        : "No pair differs between the groups beyond chance.",
    ),
    data.by.contrasts.length > 0 && panel(growingList(data.by.contrasts, contrastItem, FIRST_CONTRASTS)),
    fill(folded("The strongest pairs of each group", cards), { class: "apart" }),
    keyTo(data.by.measure, "reverses", "remapped"),
  );
}

/** For the view of a pair. */
function pairByGroup(x, y) {
  const contrast = data.by?.contrasts.find((own) => [own.x, own.y].every((name) => name === x || name === y));
  return (
    contrast &&
    section("own-groups", null, `For each group by ${data.by.column}`, panel(contrastBars(contrast)))
  );
}
