const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, FOOT] = [420, 250, 44, 24, 18, 26];
const rangeOf = (run) => run.intervals[data.metric.name] ?? [run.score, run.score];

function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function ticks(low, high) {
  const rough = (high - low) / 5, power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.floor(low / step + 1e-9), last = Math.ceil(high / step - 1e-9);
  return Array.from({ length: last - first + 1 }, (_, index) => +((first + index) * step).toPrecision(6));
}

// Each point has a run and a place from 0 to 1; each mark is a place and its text.
function chart(title, points, marks, front = []) {
  const ends = data.runs.flatMap(rangeOf);
  const levels = ticks(Math.max(0, Math.min(...ends) - 0.005), Math.min(1, Math.max(...ends) + 0.005));
  const x = (place) => LEFT + 14 + place * (WIDTH - LEFT - RIGHT - 14);
  const y = (score) => HEIGHT - FOOT - (score - levels[0]) / (levels.at(-1) - levels[0]) * (HEIGHT - FOOT - TOP);
  const svg = shape("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": title });
  for (const level of levels) {
    svg.append(
      shape("line", { class: "grid", x1: LEFT, x2: WIDTH, y1: y(level), y2: y(level) }),
      shape("text", { x: LEFT - 6, y: y(level) + 4, "text-anchor": "end" }, String(level)),
    );
  }
  for (const [place, text] of marks) svg.append(shape("text", { x: x(place), y: HEIGHT - 6, "text-anchor": "middle" }, text));
  svg.append(shape("polyline", { class: "front", points: front.map((p) => `${x(p.place)},${y(p.run.score)}`).join(" ") }));
  for (const { run, place } of points) {
    const [low, high] = rangeOf(run), at = x(place);
    svg.append(
      shape("line", { class: "range", x1: at, x2: at, y1: y(low), y2: y(high) }),
      shape("circle", { class: run.pareto ? "filled" : "", cx: at, cy: y(run.score), r: 4 },
        shape("title", {}, `${run.label}: ${scoreText(run.score)}`)),
      shape("text", { x: at + 7, y: y(run.score) - 5 }, run.name.slice(0, 14)),
    );
  }
  byId("charts").append(make("div", {}, make("h4", {}, title), svg));
}

function costChart() {
  const priced = data.runs.filter((run) => run.cost_per_1000_usd !== null);
  const most = Math.max(0, ...priced.map((run) => run.cost_per_1000_usd));
  const costs = most ? ticks(0, most) : [0];
  const place = (cost) => (most ? cost / costs.at(-1) : 0.5);
  const points = priced.map((run) => ({ run, place: place(run.cost_per_1000_usd) }));
  const front = points.filter((point) => point.run.pareto).sort((a, b) => a.place - b.place);
  const title = `${data.metric.label} against cost per 1,000 ${data.noun}s (filled: Pareto front)`;
  if (priced.length) chart(title, points, costs.map((cost) => [place(cost), `$${cost}`]), front);
}

function settingChart(key) {
  const runs = data.runs.filter((run) => key in run.settings);
  const values = [...new Set(runs.map((run) => run.settings[key]))];
  if (values.every((value) => !Number.isNaN(+value))) values.sort((a, b) => a - b);
  const middle = (index) => (index + 0.5) / values.length;
  const points = values.flatMap((value, index) => runs.filter((run) => run.settings[key] === value).map(
    (run, n, same) => ({ run, place: middle(index) + ((n + 0.5) / same.length - 0.5) * 0.7 / values.length })));
  const marks = values.map((value, index) => [middle(index), value.slice(-Math.floor(64 / values.length))]);
  if (values.length > 1) chart(`${data.metric.label} by ${key}, with 95% intervals`, points, marks);
}

function listItems() {
  const [left, right] = ["left", "right"].map((side) => data.runs[byId(side).value].byId);
  const gap = (id) => Math.abs((left.get(id)?.score ?? -1) - (right.get(id)?.score ?? -1));
  const ids = [...new Set([...left.keys(), ...right.keys()])].sort((a, b) => gap(b) - gap(a));
  byId("item").replaceChildren(...ids.map((id) => make(
    "option", { value: id }, `${id}: ${scoreText(left.get(id)?.score)} against ${scoreText(right.get(id)?.score)}`)));
  showPair();
}

function showPair() {
  for (const side of ["left", "right"]) {
    const run = data.runs[byId(side).value], item = run.byId.get(byId("item").value), target = byId(`${side}-detail`);
    target.shown = item;
    if (item) showItem(target, item, run.path);
    else target.replaceChildren(make("p", { className: "note" }, `This run has no such ${data.noun}.`));
  }
}

if (data.runs.length) {
  costChart();
  new Set(data.runs.flatMap((run) => Object.keys(run.settings))).forEach(settingChart);
}
if (data.runs.length > 1) {
  for (const run of data.runs) run.byId = new Map(run.items.map((item) => [item.id, item]));
  for (const side of ["left", "right"]) {
    byId(side).append(...data.runs.map((run, index) => make("option", { value: index }, run.label)));
    byId(side).oninput = listItems;
  }
  const best = Math.max(0, data.runs.findIndex((run) => run.name === data.best));
  byId("left").value = best;
  byId("right").value = best ? 0 : 1;
  byId("item").oninput = showPair;
  byId("pair").hidden = false;
  listItems();
}
