// The view of one column: how it was read, how its values are spread, and its partners.

const FIRST_PARTNERS = 10;

function readingCard(profile) {
  const facts = [
    profile.filled > 0 && profile.kind in KINDS && `Read as ${KINDS[profile.kind]}.`,
    profile.distinct !== null && `${counted(profile.distinct, "distinct value")}.`,
    `Missing in ${whole(profile.rows - profile.filled)} of ${counted(profile.rows, "row")}.`,
    ...profile.remarks,
  ];
  const group = data.groups[groupOf.get(profile.name) - 1];
  if (group) facts.push(["It has near copies. ", groupSentence(group)]);
  return card("How it was read", bullets(facts.filter(Boolean)), histogram(profile));
}

function histogram({ histogram: counts, ends }) {
  if (!counts.length) return null;
  const most = Math.max(...counts);
  const pillar = (count) =>
    element(
      "div",
      {},
      element("span", { class: "count" }, whole(count)),
      element("i", { style: `height: ${count ? Math.max(2, (100 * count) / most) : 0}px` }),
    );
  // The card may have only half of the width.
  const isRoomy = (width) => allFit(counts.map(whole), Math.min(width, 380) / counts.length - 4);
  return [
    fitted((width) =>
      element(
        "div",
        {
          class: isRoomy(width) ? "histogram" : "histogram sideways",
          role: "img",
          "aria-label": `Rows in equal steps: ${counts.join(", ")}`,
        },
        counts.map(pillar),
      ),
    ),
    element(
      "p",
      { class: "ends hint" },
      (ends.length ? ends : ["least", "greatest"]).map((end) => element("span", {}, end)),
    ),
  ];
}

function levelsCard({ distinct, labels, counts }) {
  if (!labels.length) return null;
  const most = Math.max(...counts);
  const line = (label, at) => barLine(columnName(label), counts[at] / most, whole(counts[at]));
  return card(
    distinct === null ? "Rows in each bin" : "Rows with each value",
    element("ul", { class: "levels" }, labels.map(line)),
  );
}

function partnersSection(column) {
  const rows = rowsWith(column);
  const [real, rest] = [rows.filter(isReal), rows.filter((row) => !isReal(row))];
  const line = (row) => {
    const pair = pairOf(pairAt(row, column).y, column);
    return scoreLine(pair, [columnName(names[pair.x]), viaNote(pair)], pair.gcor);
  };
  return section(
    "partners",
    null,
    "What it is related to",
    hint(`Related beyond chance: ${whole(real.length)} of the ${counted(rows.length, "other column")}.`),
    panel(
      scoreHeading("Adjusted gCor"),
      growingList(real, line, FIRST_PARTNERS),
      rest.length > 0 &&
        folded(`The ${whole(rest.length)} at chance level`, growingList(rest, line, FIRST_PARTNERS)),
    ),
    element("a", { class: "onward", href: heatAddress(names[column]) }, "Show it in the heat map"),
    keyTo("Adjusted gCor", "via", ...data.flags),
  );
}

function columnView(name) {
  const profile = profileOf.get(name);
  return [
    element("h1", { tabindex: -1 }, columnName(name)),
    profile.why_skipped && flagInWords("skipped", `This column has no scores: ${profile.why_skipped}.`),
    findingsAbout(true, name),
    positionOf.has(name) && partnersSection(positionOf.get(name)),
    section(
      "values",
      null,
      "Its values",
      element("div", { class: "cards" }, readingCard(profile), levelsCard(profile)),
    ),
  ];
}
