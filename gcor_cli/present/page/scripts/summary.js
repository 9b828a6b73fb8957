// The top of the overview: what the page covers, how to read it, and what stands out.

const CARD_LINES = 6;

function introduction() {
  const skipped = data.profiles.filter((profile) => profile.why_skipped).length;
  const facts = [
    counted(data.rows, "row"),
    size > 0 && `${counted(size, "column")} scored`,
    skipped > 0 && element("a", { href: linkTo({ section: "columns" }) }, `${whole(skipped)} skipped`),
  ].filter(Boolean);
  const subset = element(
    "p",
    { id: "subset" },
    element("b", {}, "This covers part of the table. "),
    data.subset.join(" "),
  );
  return element(
    "div",
    { id: "introduction" },
    element("p", { class: "eyebrow" }, "Which columns depend on which"),
    element("h1", { tabindex: -1 }, data.title),
    hint(joined(facts, " · ")),
    data.weighting && hint(data.weighting),
    data.given.length > 0 && hint(`Every score is what remains once ${data.given.join(" and ")} is known.`),
    data.subset.length > 0 && subset,
    size > 0 &&
      element(
        "p",
        { class: "lead" },
        "Each pair of columns has a score from 0 to 1, called ",
        element("b", {}, "gCor"),
        ". At 0 the two are unrelated, and near 1 one all but gives the other. It works for numbers, dates and " +
          "categories, and for curves as well as straight lines. The scores here are ",
        element("b", {}, "adjusted"),
        ": what luck or a few rare rows would give is taken out. A high score does not show that one causes the other.",
      ),
  );
}

function pairsCard(title, about, rows, flag = "") {
  const line = (row) => {
    const pair = pairAt(row);
    return scoreLine(
      { ...pair, flags: pair.flags.filter((own) => own !== flag) },
      pairNames(pair.x, pair.y),
      pair.gcor,
    );
  };
  const all = element(
    "a",
    { class: "onward", href: linkTo({ section: "pairs", flag }) },
    flag ? `All ${whole(rows.length)}` : "All pairs",
  );
  const lines = element("ul", {}, Array.from(rows.slice(0, CARD_LINES), line));
  return card(title, hint(about), scoreHeading("Adjusted gCor"), lines, rows.length > CARD_LINES && all);
}

function summarySection() {
  const real = allRows.filter(isReal);
  const flagged = Object.entries({
    nonlinear: "Curved relations",
    missingness: "Related through missing values",
  }).map(([flag, title]) => [title, TERMS[flag], real.filter((row) => hasFlag(row, flag)), flag]);
  const between = rowsBetweenFamilies();
  const strongest = [
    between ? "Strongest pairs beyond the families" : "Strongest pairs",
    "Open a pair to see why it scores so.",
    between ?? real,
  ];
  const cards = [strongest, ...flagged].filter(([, , rows]) => rows.length);
  return section(
    "summary",
    "Summary",
    "What stands out",
    hint(`Related beyond chance: ${whole(real.length)} of ${counted(allRows.length, "pair")}.`),
    element(
      "div",
      { class: "cards" },
      familiesCard(),
      cards.map((parts) => pairsCard(...parts)),
    ),
    keyTo("Adjusted gCor", ...data.flags),
  );
}

function columnsSection() {
  const entry = ({ name, why_skipped: why }) =>
    element("li", {}, columnLink(name), why && [tags(["skipped"]), element("i", {}, ` ${why}`)]);
  const skipped = data.profiles.filter((profile) => profile.why_skipped);
  const scored = data.profiles.filter((profile) => !profile.why_skipped);
  const index = element("ul", { class: "index" }, scored.map(entry));
  return section(
    "columns",
    "Columns",
    "The columns",
    hint("Open one to see how it was read, how its values are spread and what it is related to."),
    panel(
      scored.length > 100 ? folded(`All ${counted(scored.length, "scored column")}`, index) : index,
      skipped.length > 0 && growingList(skipped, entry, FIRST_FINDINGS, { class: "skips" }),
    ),
  );
}

function aboutSection() {
  return section(
    "about",
    "Terms",
    "Terms and notes",
    card("What the terms mean", definitions(Object.keys(TERMS))),
    card("How the table was read and scored", bullets([...data.notes, data.method])),
  );
}
