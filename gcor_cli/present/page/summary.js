// What matters: the findings, the cards at the top, and the target's predictors.

const CARD_ROWS = 6;

function card(title, count, hint, items) {
  const heading = element("h3", {}, title, count === null ? "" : element("span", { class: "count" }, count.toLocaleString("en")));
  const list = element("ul", {}, items.map((item) => element("li", {}, item)));
  return element("div", { class: "panel" }, heading, element("p", { class: "muted" }, hint), list);
}

function pairRows(isWanted) {
  return pairs.filter(isWanted).slice(0, CARD_ROWS).map((pair) => {
    const names = element("span", { class: "both" }, nameOf(pair.x), element("i", {}, "·"), nameOf(pair.y));
    const attributes = { class: "row", type: "button", onclick: () => openPair(pair.x, pair.y) };
    return element("button", attributes, names, bar(pair.gcor_adj), score(pair.gcor_adj));
  });
}

function groupLine(group) {
  const names = (columns) => columns.slice(0, 8).map((column) => data.names[column]).join(", ");
  const rest = group.drop.length > 8 ? ` and ${group.drop.length - 8} more` : "";
  return element("span", {}, element("b", {}, names(group.keep)), ` can stand for ${names(group.drop)}${rest}`);
}

function showSummary() {
  const flagged = (flag) => pairRows((pair) => pair.flags.includes(flag));
  const real = pairRows((pair) => !pair.flags.includes("chance"));
  const groups = data.groups.slice(0, CARD_ROWS).map(groupLine);
  if (data.groups.length > CARD_ROWS) groups.push("gcor groups lists the rest.");
  const groupHint = `Every pair within a group scores at least ${data.groupsFrom}.`;
  const beyondChance = `${(pairCount - data.flagCounts.chance).toLocaleString("en")} of ${counted(pairCount, "pair")}`;
  const cards = [
    ["Strongest pairs", null, `By adjusted gCor. Beyond chance: ${beyondChance}.`, real],
    ["Nonlinear pairs", data.flagCounts.nonlinear, "Pearson and Spearman miss most of these.", flagged("nonlinear")],
    ["Pairs driven by missing values", data.flagCounts.missingness, "Most of the score goes with the missing rows.", flagged("missingness")],
    ["Redundant groups", data.groups.length, groupHint, groups],
  ];
  const absent = cards.filter(([, count]) => count === 0).map(([title]) => title.toLowerCase());
  find("#run").textContent = `${counted(size, "column")} · ${data.summary}`;
  find("#summary").append(
    ...cards.filter(([, count]) => count !== 0).map((parts) => card(...parts)),
    data.notes.length ? card("Skipped columns and notes", null, "", data.notes) : "",
    absent.length ? element("p", { class: "muted" }, `None found: ${absent.join("; ")}.`) : "",
  );
}

function showFindings() {
  if (!data.verdict) return;
  find("#findings").hidden = false;
  find("#findings h2").textContent = data.verdict.line;
  for (const finding of data.verdict.findings) {
    const tag = element("span", { class: finding.fails ? "tag fails" : "tag" }, `${finding.fails ? "error" : "warning"}: ${finding.rule}`);
    find("#findings ul").append(element("li", { class: "panel" }, tag, " ", finding.text, element("code", {}, finding.command)));
  }
}

function showPredictors() {
  if (!data.predictors) return;
  find("#predictors").hidden = false;
  find("#predictors h2").textContent = `What predicts ${data.names[data.target]}`;
  for (const pair of records(data.predictors)) {
    const band = element("i", { style: `left: ${100 * pair.pred_low}%; right: ${100 * (1 - (pair.pred_high ?? 0))}%` });
    const track = element("span", { class: "track" }, band, element("b", { style: `left: ${100 * pair.pred_xy_adj}%` }));
    const kind = pair.flags.includes("chance") ? "row is-chance" : "row";
    const attributes = { class: kind, type: "button", onclick: () => openPair(pair.x, pair.y) };
    find("#predictors .panel").append(element("button", attributes, nameOf(pair.x), track, score(pair.pred_xy_adj)));
  }
}
