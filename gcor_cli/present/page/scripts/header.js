// The bar at the top: the menu, the search for a column, and the theme.

const MOST_SUGGESTIONS = 8;

function suggestionsFor(text) {
  const [all, wanted] = [[...profileOf.keys()], text.trim().toLowerCase()];
  return wanted
    ? [...new Set([...columnsMeant(text, all), ...all.filter((name) => name.toLowerCase().includes(wanted))])]
    : [];
}

function searchBox() {
  const input = element("input", {
    type: "search",
    id: "search",
    placeholder: "Find a column",
    "aria-label": "Find a column",
    autocomplete: "off",
  });
  const list = element("ul", { id: "suggestions", "aria-live": "polite" });
  const suggest = () => {
    const found = suggestionsFor(input.value);
    const rest = found.length - MOST_SUGGESTIONS;
    const remark =
      rest > 0
        ? `and ${whole(rest)} more`
        : input.value.trim() && !found.length
          ? "No column has that name."
          : null;
    refill(
      list,
      found.slice(0, MOST_SUGGESTIONS).map((name) => element("li", {}, columnLink(name))),
      remark && element("li", { class: "hint" }, remark),
    );
  };
  const clear = () => {
    input.value = "";
    suggest();
  };
  const onkeydown = (event) => {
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
  return element("div", { role: "search", oninput: suggest, onkeydown }, input, list);
}

function themeButton() {
  const root = document.documentElement;
  const onclick = () => {
    const isDark = root.dataset.theme
      ? root.dataset.theme === "dark"
      : matchMedia("(prefers-color-scheme: dark)").matches;
    root.dataset.theme = isDark ? "light" : "dark";
  };
  return element(
    "button",
    {
      type: "button",
      id: "theme",
      title: "Light or dark",
      "aria-label": "Switch between light and dark",
      onclick,
    },
    "◐",
  );
}

function showHeader(sections) {
  const menu = element("nav", { "aria-label": "Sections" });
  const entry = ({ id, dataset }) =>
    element("a", { href: linkTo({ ...settings, section: id }) }, dataset.short);
  watch(Object.keys(settings), () => refill(menu, sections.map(entry)));
  refill(document.querySelector("header"), menu, profileOf.size > 0 && searchBox(), themeButton());
}
