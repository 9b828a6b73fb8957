// The columns that are one thing said several ways, and the strongest pairs that are left between them.

const FIRST_FAMILIES = 6;

function familiesCard() {
  if (!data.families) return null;
  /** @param {string} text */
  const line = (text) => element("li", {}, text);
  return card(
    "Families of copies and derived columns",
    hint("Each line is one thing said several ways. → means determines, ↔ one to one, and ≈ a near copy."),
    growingList(data.families.texts, line, FIRST_FAMILIES, { class: "notes" }),
  );
}

/** The rows of the real pairs that no family accounts for. */
const rowsBetweenFamilies = () => data.families?.pairs.map(([x, y]) => pairOf(x, y).row).filter(isReal);
