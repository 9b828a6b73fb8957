// What predicts the target.

const FIRST_PREDICTORS = 12;

function predictorLine([x, low, high]) {
  const pair = pairOf(x, data.target.column);
  const band = element("i", { style: `left: ${percent(low ?? 0)}; right: ${percent(1 - (high ?? 0))}` });
  const dot = element("b", { style: `left: ${percent(pair.pred ?? 0)}` });
  const track = element("span", { class: "track" }, band, dot);
  const picture = element("span", { class: "ranged" }, track, element("i", {}, interval(low, high)));
  return scoreLine(pair, [columnName(names[x]), viaNote(pair)], pair.pred, picture);
}

/** The interval of the adjusted Pred from a column to the target. */
function predictorInterval(column) {
  const [, low = null, high = null] = data.target.predictors.find(([x]) => x === column) ?? [];
  return interval(low, high);
}

function targetRows() {
  const { name, rows, filled } = profileOf.get(names[data.target.column]);
  return filled < rows ? `Its pairs leave out the ${counted(rows - filled, "row")} with no ${name}.` : "";
}

function targetSection() {
  if (!data.target) return null;
  return section(
    "target",
    "Target",
    `What predicts ${names[data.target.column]}`,
    hint(
      "Each column on its own, from 0 for no help to 1 for fixing it. The band, and the range by it, is the 95% interval. ",
      targetRows(),
    ),
    panel(
      scoreHeading("Adjusted Pred"),
      growingList(data.target.predictors, predictorLine, FIRST_PREDICTORS),
    ),
    keyTo("Adjusted Pred", "95% interval", "via", ...data.flags),
  );
}

function stepLine({ column, gain, explained, partner }, at) {
  const tenths = (share) => `${(100 * share).toFixed(1)}%`;
  const remark = ` adds ${tenths(gain)}${partner === null ? "" : `, together with ${partner}`}`;
  return barLine([`${at + 1}. `, columnLink(column), element("i", {}, remark)], explained, tenths(explained));
}

function stepsSection() {
  if (!data.steps) return null;
  const steps = [scoreHeading("Explained", "Explained so far"), element("ul", {}, data.steps.map(stepLine))];
  return section(
    "steps",
    "Selection",
    `The few columns that ${names[data.target.column]} needs`,
    hint(
      "They were chosen one by one, for what each adds to those before it, until nothing added more than chance. ",
    ),
    panel(data.steps.length ? steps : element("p", {}, "No column explains more than chance would.")),
  );
}
