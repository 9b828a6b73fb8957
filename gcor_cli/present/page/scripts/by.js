// Results by group: the same pairs, scored within each value of one column.

const FIRST_CONTRASTS = 8;
const ARROWS = { rising: "↗ rising", falling: "↘ falling" };

/** With a target, the scores run from x to it. */
const bothNames = (x, y) => [columnName(x), element("i", {}, data.target ? " → " : " and "), columnName(y)];

const isSmall = (group) => group.rows < data.by.fewestRows;
const groupHeading = (group) => [
  columnName(group.label),
  element("i", {}, ` (${counted(group.rows, "row")})`),
  tags(isSmall(group) ? ["small"] : []),
];

/** What a reader must know before comparing the groups. */
function groupCautions() {
  const [small, { unscored, fewestRows }] = [data.by.groups.filter(isSmall), data.by];
  const words = `Groups of under ${counted(fewestRows, "row")} have rough scores, and even 1.00 can be luck.`;
  return [
    small.length > 0 && flagInWords("small", words),
    unscored.length > 0 &&
      flagInWords("skipped", ["These groups could not be scored: ", joined(unscored.map(columnName), ", "), "."]),
  ];
}

/** A bar for all the rows, and then one for each group. */
function contrastBars({ scores, directions, flags, odd }) {
  const line = (label, at) => {
    const direction = directions[at] in ARROWS && [" ", element("i", { class: "unbroken" }, ARROWS[directions[at]])];
    const marks = tags(at === odd ? [...flags[at], "remapped"] : flags[at]);
    return barLine([label, direction, marks], scores[at]);
  };
  const labels = [element("b", {}, "All rows"), ...data.by.groups.map(groupHeading)];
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

function groupCard(group) {
  const line = ([x, y, value, flags]) => barLine([bothNames(x, y), tags(flags)], value);
  return card(
    groupHeading(group),
    group.strongest.length ? scoreHeading(data.by.measure) : hint("No two columns vary in this group."),
    element("ul", {}, group.strongest.map(line)),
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
      data.by.hasMore &&
        ` More differ than the ${whole(data.by.contrasts.length)} that this page holds. gcor explain --by shows any other.`,
    ),
    groupCautions(),
    data.by.contrasts.length > 0 && panel(growingList(data.by.contrasts, contrastItem, FIRST_CONTRASTS)),
    fill(folded("The strongest pairs of each group", cards), { class: "apart" }),
    keyTo(data.by.measure, "reverses", "remapped", "small", ...data.flags),
  );
}

function whyNoContrast(x, y) {
  if (data.by.columns.some((name) => name === x || name === y))
    return "One of these columns makes the groups, so the pair is not scored within them.";
  if (data.target && ![x, y].includes(names[data.target.column]))
    return `The groups are compared only on the pairs of ${names[data.target.column]}.`;
  const finding = data.by.hasMore
    ? `This pair is not among the ${whole(data.by.contrasts.length)} that differ most between the groups, which are all that this page holds.`
    : "This pair does not differ between the groups beyond chance.";
  return `${finding} gcor explain --by scores it in each group.`;
}

/** For the view of a pair. */
function pairByGroup(x, y) {
  if (!data.by) return null;
  const contrast = data.by.contrasts.find((own) => [own.x, own.y].every((name) => name === x || name === y));
  const content = contrast ? [groupCautions(), panel(contrastBars(contrast))] : hint(whyNoContrast(x, y));
  return section("own-groups", null, `For each group by ${data.by.column}`, content);
}
