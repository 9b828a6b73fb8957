// The view of one pair: in words, as a grid, and in figures.

const STRENGTHS = [
  [0.9, "very strongly"],
  [0.7, "strongly"],
  [0.4, "moderately"],
  [0, "weakly"],
];
const DIRECTIONS = {
  rising: "They tend to rise together. ",
  falling: "One tends to fall as the other rises. ",
};

const involvesTarget = (pair) => [pair.x, pair.y].includes(data.target?.column);

function pairInWords(pair) {
  if (pair.gcor === null) return "Too few rows vary in both columns to give them a score.";
  const figure = element("b", {}, `adjusted gCor ${score(pair.gcor)}`);
  if (!isReal(pair.row)) return ["No relation shows beyond what luck would give (", figure, ")."];
  const [, strength] = STRENGTHS.find(([least]) => pair.gcor >= least);
  const [x, y] = [names[pair.x], names[pair.y]];
  return [
    `These columns are ${strength} related (`,
    figure,
    "). ",
    DIRECTIONS[pair.direction],
    `Knowing ${x} explains ${percent(pair.explained)} of the variation in ${y}, and the other way round ${percent(pair.explainedBack)}.`,
  ];
}

/** The figure that led here from the list of predictors. */
function targetInWords(pair) {
  const toward = pair.y === data.target.column ? pair : pairOf(pair.y, pair.x);
  const figure = element("b", {}, `adjusted Pred ${score(toward.pred)}`);
  return element(
    "p",
    { class: "lead" },
    `${names[toward.x]} predicts ${names[toward.y]} with `,
    figure,
    ` (95% interval ${predictorInterval(toward.x)}). `,
    targetRows(),
  );
}

const flagInWords = (flag, words = TERMS[flag]) => element("p", { class: "flag" }, tags([flag]), " ", words);

function linkInWords({ row, via, gcor, remains }) {
  if (isDirect(row)) return flagInWords("direct");
  if (via === null) return null;
  const fall = ` is known, ${score(remains)} remains of this ${score(gcor)}.`;
  return flagInWords("via", ["Once ", columnLink(names[via]), fall]);
}

function pairFigures(pair) {
  const [there, back] = [`${names[pair.x]} → ${names[pair.y]}`, `${names[pair.y]} → ${names[pair.x]}`];
  const predictor = involvesTarget(pair) && (pair.y === data.target.column ? pair.x : pair.y);
  const ofPred = predictor !== false && [
    predictorInterval(predictor),
    `adjusted Pred, ${predictor === pair.x ? there : back}`,
  ];
  const figures = [
    ["Adjusted gCor", [score(pair.gcor)]],
    ["95% interval", [interval(pair.low, pair.high), "adjusted gCor"], ofPred].filter(Boolean),
    ["Explained", [percent(pair.explained), there], [percent(pair.explainedBack), back]],
    ["Adjusted Pred", [score(pair.pred), there], [score(pair.predBack), back]],
    pair.pearson !== null && ["Pearson", [score(pair.pearson)]],
    ["q", [probability(pair.q)]],
    [pair.x, pair.y].some((column) => profileOf.get(names[column]).kind !== "categorical") && [
      "k",
      [whole(pair.k)],
    ],
    ["Rows", [whole(pair.n)]],
  ];
  const value = ([text, way]) =>
    element("dd", {}, element("b", {}, text), way && element("span", {}, ` ${way}`));
  const entry = ([name, ...values]) =>
    element(
      "div",
      {},
      element("dt", {}, name),
      values.map(value),
      element("dd", { class: "hint" }, TERMS[name]),
    );
  return element("dl", { class: "figures" }, figures.filter(Boolean).map(entry));
}

function pairView(x, y) {
  const pair = pairOf(x, y);
  return [
    element("h1", { tabindex: -1 }, columnLink(names[x]), element("i", {}, " and "), columnLink(names[y])),
    involvesTarget(pair) && targetInWords(pair),
    element("p", { class: "lead" }, pairInWords(pair)),
    pair.flags.map((flag) => flagInWords(flag)),
    linkInWords(pair),
    findingsAbout(false, names[x], names[y]),
    section(
      "grid",
      null,
      "Why it scores so",
      gridPanel(pair),
      data.given.length > 0 && hint("The grid adds up all the rows, so it can show more than the score does."),
      element("p", { class: "onward" }, pairLink(y, x, "Swap the axes")),
    ),
    pairOverTime(x, y),
    pairByGroup(names[x], names[y]),
    section("figures", null, "The figures", panel(pairFigures(pair))),
  ];
}
