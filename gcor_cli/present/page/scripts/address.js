// The address after "#" says what is shown, so that Back, reload and a copied link all work.

const address = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function linkTo(parts) {
  const given = Object.entries(parts).filter(([, value]) => value);
  // In full, since a bare "#…" in a notebook's frame would lead to the notebook.
  return `${location.href.split("#")[0]}#${new URLSearchParams(given)}`;
}

const columnAddress = (name) => linkTo({ column: name });
const heatAddress = (name) => linkTo({ ...settings, section: "matrix", at: name });
const pairAddress = (x, y) => linkTo({ x: names[x], y: names[y] });

/** The overview's filters and switches, and what to call when each changes. */
const settings = { name: "", flag: "", sort: "", measure: "" };
const watchers = [];

function watch(keys, update) {
  watchers.push({ keys, update });
  update();
}

function adopt(wanted) {
  const changed = Object.keys(settings).filter((key) => settings[key] !== (wanted[key] ?? ""));
  for (const key of changed) settings[key] = wanted[key] ?? "";
  for (const { keys, update } of watchers) if (keys.some((key) => changed.includes(key))) update();
}

/** Changes a setting without adding a step for Back. */
function choose(changes) {
  adopt({ ...settings, ...changes });
  history.replaceState(history.state, "", linkTo({ ...address(), ...settings }));
}

function rememberScroll() {
  history.replaceState({ scroll: scrollY, overview: current === overview ? scrollY : overview.scroll }, "");
}

function go(target) {
  rememberScroll();
  location.assign(target);
}
