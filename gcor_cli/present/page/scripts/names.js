// Shortening names for drawings. Everywhere else a name is whole, and wraps.

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `12px ${getComputedStyle(document.body).fontFamily}`;
const widthOf = (text) => ruler.measureText(text).width;

function sharedLength(first, second) {
  let length = 0;
  while (length < first.length && first[length] === second[length]) length++;
  return length;
}

/** The name's first letters, and as many as fit of those around the place `focus`. */
function cut(letters, focus, width) {
  let text = "…";
  for (let kept = 2; kept < letters.length; kept++) {
    const head = Math.floor(kept / 2);
    const start = clamp(focus - Math.floor((kept - head) / 2), head, letters.length - (kept - head));
    const end = start + kept - head;
    const parts = [letters.slice(0, head), start > head ? "…" : [], letters.slice(start, end)];
    const longer = parts.flat().join("") + (end < letters.length ? "…" : "");
    if (widthOf(longer) > width) break;
    text = longer;
  }
  return text;
}

function placesOfEqualTexts(texts) {
  const places = new Map(texts.map((text) => [text, []]));
  texts.forEach((text, place) => places.get(text).push(place));
  return [...places.values()].filter((equal) => equal.length > 1);
}

/** Each text within `width`, and no two alike. A text loses its middle, unless it differs only there. */
function shortened(texts, width) {
  const letters = texts.map((text) => [...text]);
  const short = texts.map((text, at) => (widthOf(text) <= width ? text : cut(letters[at], Infinity, width)));
  for (const places of placesOfEqualTexts(short)) {
    const focus = Math.min(...places.map((at) => sharedLength(letters[at], letters[places[0]])));
    for (const at of places) short[at] = cut(letters[at], focus, width);
  }
  for (const at of placesOfEqualTexts(short).flat()) {
    const mark = ` #${at + 1}`;
    short[at] = cut(letters[at], Infinity, width - widthOf(mark)) + mark;
  }
  return short;
}
