// Finding a column by what was typed.

/**
 * The same for capitals and small letters, and for full-width and half-width forms.
 * @param {string} text
 */
const plainForm = (text) => text.normalize("NFKC").toLowerCase();

/**
 * @param {string} text
 * @param {string[]} among
 */
function namesHolding(text, among) {
  const wanted = plainForm(text.trim());
  return among.filter((name) => plainForm(name).includes(wanted));
}

/**
 * A whole name means that column alone. Any other text means the names that hold it.
 * @param {string} text
 * @param {string[]} among
 */
function columnsMeant(text, among) {
  const holding = namesHolding(text, among);
  const exact = holding.filter((name) => name === text.trim());
  const alike = holding.filter((name) => plainForm(name) === plainForm(text.trim()));
  return [exact, alike].find((found) => found.length) ?? holding;
}

/**
 * The names that hold the text, after those that it means.
 * @param {string} text
 * @param {string[]} among
 */
function suggestionsFor(text, among) {
  return text.trim() ? [...new Set([...columnsMeant(text, among), ...namesHolding(text, among)])] : [];
}

/**
 * Whether the key chooses or confirms a word in an input method, as for Japanese.
 * Safari ends the composition before it sends the Enter, which only the code 229 then gives away.
 * @param {KeyboardEvent} event
 */
const isForInputMethod = (event) => event.isComposing || event.keyCode === 229;
