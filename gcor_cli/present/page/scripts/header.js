// The bar at the top: the menu, the search for a column, and the theme.

const MOST_SUGGESTIONS = 8;

function searchBox(id, label, among, addressOf) {
  const input = element("input", {
    type: "search",
    id,
    placeholder: label,
    "aria-label": label,
    autocomplete: "off",
  });
  const list = element("ul", { class: "suggestions", "aria-live": "polite" });
  const link = (name) =>
    element("a", { href: addressOf(name) }, columnName(name), !positionOf.has(name) && tags(["skipped"]));
  const suggest = () => {
    const found = suggestionsFor(input.value, among);
    const rest = found.length - MOST_SUGGESTIONS;
    const remark =
      rest > 0
        ? `and ${whole(rest)} more`
        : input.value.trim() && !found.length
          ? "No column has that name."
          : null;
    refill(
      list,
      found.slice(0, MOST_SUGGESTIONS).map((name) => element("li", {}, link(name))),
      remark && element("li", { class: "hint" }, remark),
    );
  };
  const clear = () => {
    input.value = "";
    suggest();
  };
  const onkeydown = (event) => {
    if (isForInputMethod(event)) return;
    const stops = [input, ...list.querySelectorAll("a")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      stops[stops.indexOf(event.target) + step]?.focus();
    }
    if (event.key === "Enter" && event.target === input) stops[1]?.click();
    if (event.key === "Escape") clear();
  };
  addEventListener("click", (event) => event.target === input || setTimeout(clear));
  return element("div", { role: "search", "aria-label": label, oninput: suggest, onkeydown }, input, list);
}

function themeButton() {
  return element(
    "button",
    {
      type: "button",
      id: "theme",
      title: "Light or dark",
      "aria-label": "Switch between light and dark",
      onclick: switchTheme,
    },
    "◐",
  );
}

function showHeader(sections) {
  const menu = element("nav", { "aria-label": "Sections" });
  const entry = ({ id, dataset }) =>
    element("a", { href: linkTo({ ...settings, section: id }) }, dataset.short);
  watch(Object.keys(settings), () => refill(menu, sections.map(entry)));
  const search = profileOf.size > 0 && searchBox("search", "Find a column", [...profileOf.keys()], columnAddress);
  refill(document.querySelector("header"), menu, search, themeButton());
}
