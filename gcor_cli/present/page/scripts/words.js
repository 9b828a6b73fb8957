// Figures as text, and what each term means. Figures arrive rounded, and are never rounded again.

const whole = (count) => Math.round(count).toLocaleString("en");
const counted = (count, noun) => `${whole(count)} ${noun}${Math.round(count) === 1 ? "" : "s"}`;
const score = (value) => (value === null ? "–" : value.toFixed(2));
const percent = (share) => (share === null ? "–" : `${Math.round(100 * share)}%`);
const probability = (q) => (q === null ? "–" : q < 0.001 ? "< 0.001" : String(q));
const interval = (low, high) => (low === null || high === null ? "–" : `${score(low)} to ${score(high)}`);

const TERMS = {
  "Adjusted gCor":
    "How strongly two columns are related, in any shape: 0 is unrelated, and 1 is as close as can be. " +
    "Adjusted means that what luck or a few rare rows would give has been taken out.",
  "Adjusted Pred":
    "How well one column predicts the other: 0 is no help, and 1 means that it fixes the other. " +
    "For two numeric columns it is much the same both ways, so go by the explained share.",
  Explained:
    "The share of one column's variation that goes away once the other is known. " +
    "A relation that holds in only a few rows can score high and still explain little.",
  "95% interval": "The range in which the score would probably lie with far more rows of the same kind.",
  Pearson: "The ordinary correlation of two numeric columns, from −1 to 1. It sees only straight lines.",
  q: "The risk that a pair is a fluke, allowing for how many pairs were tried. Up to 0.05 counts as real.",
  k: "The number of bins that numbers and dates were cut into, each with about as many rows. A grid with over 16 merges them.",
  Rows: "How many rows the scores rest on.",
  chance: "Unrelated columns could score this much by luck.",
  trend: "Both columns drift or cycle with time, and that alone could give this score.",
  few: "One of the columns varies in only a few rows, so the score rests on those.",
  missingness: "Most of this score comes from which rows have gaps.",
  nonlinear: "The relation bends, so an ordinary correlation would miss much of it.",
  direct: "No single other column accounts for this relation. That does not make it a cause.",
  via: "The column that it names accounts for this relation. What remains is the adjusted gCor once that column is known.",
  skipped: "The column has no scores, and is in no pair. Its own page says why.",
  small: "The group has so few rows that its scores are rough, and even 1.00 can be luck.",
  reverses: "The two columns rise together in some of the rows, and go opposite ways in others.",
  remapped: "In this group, the same value of one column goes with other values of the other.",
  coarse: "The usual bins were too wide to show this relation, so it was scored on finer ones.",
};

const RULES = {
  redundant: "No two columns may score over the limit on adjusted gCor, which runs from 0 to 1.",
  leak: "No column may give the target away.",
  expected: "These columns must be related.",
  independent: "These columns must be unrelated.",
  drift: "The table must look like its baseline, a record of earlier data.",
  determines: "Each value of the first must always go with the same value of the second.",
  unique: "No value may repeat.",
};

const KINDS = { numeric: "numbers", temporal: "dates or times", categorical: "categories" };
