// What payload.py wrote. A scored column is known by its position in `names`.

const UNDEFINED = -32768;
const ARRAY_TYPES = { int16: Int16Array, float64: Float64Array };

async function unpacked(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate")));
}

const data = JSON.parse(document.getElementById("data").textContent);
const { names } = data;
const size = names.length;
const positionOf = new Map(names.map((name, position) => [name, position]));
const profileOf = new Map(data.profiles.map((profile) => [profile.name, profile]));
const grids = data.grids ? await (await unpacked(data.grids)).json() : {};

/** An array for each field, with a row for each pair, strongest first. Scores are in hundredths. */
const fields = {};
for (const [name, [type, packed]] of Object.entries(data.pairs)) {
  fields[name] = new ARRAY_TYPES[type](await (await unpacked(packed)).arrayBuffer());
}
const allRows = Int32Array.from(fields.x ?? [], (_, row) => row);
const rowOfPair = new Int32Array(size * size);
for (const row of allRows) {
  rowOfPair[fields.x[row] * size + fields.y[row]] = rowOfPair[fields.y[row] * size + fields.x[row]] = row;
}

const rowOf = (x, y) => rowOfPair[x * size + y];
const hasFlag = (row, flag) => Boolean(fields.flags[row] & (1 << data.flags.indexOf(flag)));
const isReal = (row) => !hasFlag(row, "chance");
const isDirect = (row) => Boolean(fields.direct[row]);
const rowsWith = (column) => allRows.filter((row) => fields.x[row] === column || fields.y[row] === column);

/** The pair in a row, turned so that `x` is its first column. */
function pairAt(row, x = fields.x[row]) {
  const value = (field, scale = 100) =>
    fields[field][row] === UNDEFINED ? null : fields[field][row] / scale;
  const isTurned = x !== fields.x[row];
  const [there, back] = isTurned ? ["yx", "xy"] : ["xy", "yx"];
  return {
    row,
    x,
    y: isTurned ? fields.x[row] : fields.y[row],
    gcor: value("gcor_adj"),
    low: value("ci_low"),
    high: value("ci_high"),
    pred: value(`pred_${there}_adj`),
    predBack: value(`pred_${back}_adj`),
    explained: value(`explained_${there}`),
    explainedBack: value(`explained_${back}`),
    pearson: value("pearson"),
    q: value("q_value", 10000),
    via: value("via", 1),
    remains: value("remains"),
    k: fields.k[row],
    n: fields.n[row],
    direction: data.directions[fields.direction[row]],
    flags: data.flags.filter((flag) => hasFlag(row, flag)),
  };
}

const pairOf = (x, y) => pairAt(rowOf(x, y), x);
const transposed = (rows) => rows[0].map((_, j) => rows.map((row) => row[j]));
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
const range = (count, start = 0) => Array.from({ length: count }, (_, step) => start + step);

/** The labels of both sides and a row of counts for each level of x, if the page holds this grid. */
function gridOf(x, y) {
  const [stored, turned] = [grids[`${x},${y}`], grids[`${y},${x}`]];
  if (!stored && !turned) return null;
  const [xs, ys, counts] = stored ?? [turned[1], turned[0], transposed(turned[2])];
  return { xLabels: xs.map((at) => data.labels[at]), yLabels: ys.map((at) => data.labels[at]), counts };
}
