// Light or dark: the system's theme, unless the reader has chosen the other.

const THEME_KEY = "gcor-theme";

/**
 * @template Result
 * @param {(storage: Storage) => Result} use
 */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    // A notebook's frame has no storage, and a browser may forbid it. The choice then lasts until a reload.
    return null;
  }
}

function restoreTheme() {
  const theme = withStorage((storage) => storage.getItem(THEME_KEY));
  if (theme) document.documentElement.dataset.theme = theme;
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const theme = (dataset.theme ?? system) === "dark" ? "light" : "dark";
  dataset.theme = theme;
  withStorage((storage) => (theme === system ? storage.removeItem(THEME_KEY) : storage.setItem(THEME_KEY, theme)));
}
