// What predicts the target.

const FIRST_PREDICTORS = 12;

function predictorLine([x, low, high]) {
  const pair = pairOf(x, data.target.column);
  const band = element("i", { style: `left: ${percent(low ?? 0)}; right: ${percent(1 - (high ?? 0))}` });
  const dot = element("b", { style: `left: ${percent(pair.pred ?? 0)}` });
  const track = element("span", { class: "track", title: `95% interval: ${interval(low, high)}` }, band, dot);
  return scoreLine(pair, columnName(names[x]), pair.pred, track);
}

function targetRows() {
  const lacking = data.rows - data.target.rows;
  return lacking > 0
    ? `The ${counted(lacking, "row")} with no ${names[data.target.column]} are left out of its pairs.`
    : "";
}

function targetSection() {
  if (!data.target) return null;
  return section(
    "target",
    "Target",
    `What predicts ${names[data.target.column]}`,
    hint(
      "Each column on its own, from 0 for no help to 1 for fixing it. The band is the 95% interval. ",
      targetRows(),
    ),
    panel(
      scoreHeading("Adjusted Pred"),
      growingList(data.target.predictors, predictorLine, FIRST_PREDICTORS),
    ),
    keyTo("Adjusted Pred", "95% interval", ...data.flags),
  );
}
