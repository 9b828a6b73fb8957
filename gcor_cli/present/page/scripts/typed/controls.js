// What lets a finger or a keyboard reach all that a mouse can.

/**
 * Moves the focus to the item's first control, or to the item if it has none.
 * @param {HTMLElement} item
 */
function focusWithin(item) {
  const control = item.querySelector("summary, a");
  if (!control) item.tabIndex = -1;
  (control instanceof HTMLElement ? control : item).focus();
}

/**
 * @param {string[]} texts
 * @param {number} width
 */
const allFit = (texts, width) => texts.every((text) => widthOf(text) <= width);

/**
 * A button for each choice, over a drawing of the one that is pressed.
 * @param {string} label
 * @param {Record<string, string>} titles Of each choice. The first is pressed at the start.
 * @param {(choice: string, width: number) => Child} draw
 */
function switched(label, titles, draw) {
  let [chosen] = Object.keys(titles);
  let lastWidth = 0;
  const drawing = fitted((width) => draw(chosen, (lastWidth = width)));
  /** @param {string} choice */
  const press = (choice) => {
    chosen = choice;
    for (const button of buttons) button.ariaPressed = String(button.value === choice);
    refill(drawing, draw(choice, lastWidth));
  };
  const buttons = Object.entries(titles).map(([value, title]) => {
    const attributes = { type: "button", value, "aria-pressed": String(value === chosen) };
    return element("button", { ...attributes, onclick: () => press(value) }, title);
  });
  return [element("div", { class: "switch", role: "group", "aria-label": label }, buttons), drawing];
}
