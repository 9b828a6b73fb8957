// What the rules found, folded rule by rule.

const FIRST_FINDINGS = 10;

const allFindings = data.verdict?.rules.flatMap((rule) => rule.findings) ?? [];
const statusTag = (status) => element("span", { class: `tag ${status}` }, status);

/** To its pair if that was scored, or else to its columns. */
function findingLinks({ x, y }) {
  if (positionOf.has(x) && positionOf.has(y) && x !== y)
    return pairLink(positionOf.get(x), positionOf.get(y), "See the pair");
  const known = [x, y].filter((name) => profileOf.has(name));
  return joined(
    known.map((name) => element("a", { href: columnAddress(name) }, "See ", columnName(name))),
    " · ",
  );
}

function findingItem(finding, withLinks = true) {
  return element(
    "li",
    { class: "finding" },
    element(
      "p",
      {},
      statusTag(finding.fails ? "error" : "warning"),
      " ",
      finding.text,
      " ",
      withLinks && findingLinks(finding),
    ),
    finding.history && fitted((width) => historyChart(finding.history, width)),
    finding.command && element("code", {}, finding.command),
  );
}

function ruleItem(rule) {
  const status = rule.count ? (rule.fails ? "failed" : "warning") : "passed";
  const title = [
    statusTag(status),
    " ",
    element("b", {}, rule.title),
    " ",
    element("i", {}, RULES[rule.kind] ?? ""),
  ];
  const nearest = rule.nearest && hint(`Nearest miss: ${rule.nearest.text} `, findingLinks(rule.nearest));
  if (!rule.count) return element("div", { class: "panel rule" }, title, nearest);
  const first = element(
    "span",
    { class: "first" },
    counted(rule.count, "finding"),
    element("span", {}, `: ${rule.findings[0].text}`),
  );
  const rest = rule.count - rule.findings.length;
  const details = folded(
    [title, first],
    growingList(rule.findings, findingItem, FIRST_FINDINGS),
    rest > 0 && hint(`This page leaves out the last ${whole(rest)}. gcor check lists them all.`),
  );
  return fill(details, { class: "panel rule" });
}

function findingsSection() {
  if (!data.verdict) return null;
  const about = hint(`The table was checked against these rules at ${data.verdict.time.replace("T", " ")}.`);
  return section(
    "findings",
    "Checks",
    data.verdict.line,
    about,
    data.verdict.rules.map(ruleItem),
  );
}

/** For the view of a pair or a column. */
function findingsAbout(withLinks, ...wanted) {
  const own = allFindings.filter(({ x, y }) => wanted.every((name) => name === x || name === y));
  const list = growingList(own, (finding) => findingItem(finding, withLinks), 3);
  return own.length > 0 && section("own-findings", null, "What the checks found", panel(list));
}
