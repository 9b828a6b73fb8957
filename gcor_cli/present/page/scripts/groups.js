// The groups of near copies, and the tree that they are cut from.

const MOST_LEAVES = 100;
const LEAF_HEIGHT = 19;

const groupOf = new Map(
  data.groups.flatMap(({ keep, drop }, at) => [...keep, ...drop].map((name) => [name, at + 1])),
);
const columnLinks = (list) => joined(list.map(columnLink), ", ");

function groupSentence({ keep, drop }) {
  const advice = drop.length
    ? [". You could drop ", columnLinks(drop)]
    : ": they are close, but none can replace another";
  return ["Keep ", element("b", {}, columnLinks(keep)), advice, "."];
}

function groupItem(group) {
  const number = element("span", { class: "tag group" }, `group ${groupOf.get(group.keep[0])}`);
  return element("li", { class: "finding" }, number, " ", groupSentence(group));
}

function treeAxis(xOf, height) {
  return [1, 0.8, 0.6, 0.4, 0.2, 0].map((tick) => [
    shape("line", { x1: xOf(tick), x2: xOf(tick), y1: 18, y2: height }),
    shape("text", { class: "tick", x: xOf(tick), y: 12, "text-anchor": "middle" }, String(tick)),
  ]);
}

/** A group's names carry its number, so the tree and the list cannot disagree. */
function tree(width) {
  const { order, merges } = data.tree;
  const labels = shortened(
    order.map((column) => names[column]),
    Math.min(200, width / 2.5),
  );
  const left = Math.max(...labels.map(widthOf)) + (data.groups.length ? 30 : 8);
  const [right, height] = [Math.min(width, 760), 24 + size * LEAF_HEIGHT];
  const xOf = (gcor) => left + 8 + (1 - gcor) * (right - left - 16);
  const nodes = [];
  const leaves = order.map((column, row) => {
    const [y, group] = [24 + (row + 0.5) * LEAF_HEIGHT, groupOf.get(names[column])];
    nodes[column] = { x: left, y, group };
    return [
      shape(
        "text",
        { x: left - (data.groups.length ? 28 : 6), y: y + 4, "text-anchor": "end" },
        labels[row],
        shape("title", {}, names[column]),
      ),
      group &&
        shape("text", { class: "grouped", x: left - 13, y: y + 4, "text-anchor": "middle" }, String(group)),
    ];
  });
  const branches = merges.map(([first, second, gcor], merge) => {
    const [a, b, x] = [nodes[first], nodes[second], xOf(gcor)];
    const group = a.group === b.group ? a.group : undefined;
    nodes[size + merge] = { x, y: (a.y + b.y) / 2, group };
    return shape("path", { d: `M${a.x} ${a.y}H${x}V${b.y}H${b.x}`, class: group && "grouped" });
  });
  const frame = {
    class: "tree",
    width: right,
    height,
    viewBox: `0 0 ${right} ${height}`,
    role: "img",
    "aria-label": "Tree of the columns",
  };
  return shape("svg", frame, treeAxis(xOf, height), leaves, branches);
}

function groupsSection() {
  const about = hint(
    "Branches join at the lowest adjusted gCor between their columns. The numbers mark the groups.",
  );
  const drawing = size <= MOST_LEAVES && folded("The tree of all the columns", about, fitted(tree));
  return section(
    "groups",
    "Near copies",
    "Columns that say the same thing",
    hint(`Within a group, every pair has an adjusted gCor of at least ${data.groupsFrom}.`),
    panel(
      data.groups.length
        ? growingList(data.groups, groupItem, FIRST_FINDINGS)
        : element("p", {}, "There is no such group."),
      drawing,
    ),
  );
}
