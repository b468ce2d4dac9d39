// Training curves: a chart for the loss and for each dev metric, with a line for each run.

import { colourOf, el, legend, svg, tint } from "./dom.js";

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [400, 220, 44, 16, 12, 26];
const short = (value) => Number(value.toPrecision(3)).toLocaleString("en", { maximumFractionDigits: 6 });

/** Round values that cover the range in about four steps. */
function ticks(least, most) {
  const rough = (most - least || Math.abs(most) || 1) / 4;
  const power = 10 ** Math.floor(Math.log10(rough));
  const gap = power * [1, 2, 5, 10].find((times) => times * power >= rough);
  const first = Math.floor(least / gap);
  const count = Math.max(1, Math.ceil(most / gap) - first);
  return Array.from({ length: count + 1 }, (_, index) => (first + index) * gap);
}

function chart(title, systems, valueOf) {
  const lines = systems.map(({ evaluations }) => {
    return evaluations.map((each) => ({ ...each, value: valueOf(each) })).filter(({ value }) => Number.isFinite(value));
  });
  const points = lines.flat();
  if (!points.length) return null;
  const values = points.map(({ value }) => value);
  const across = ticks(0, Math.max(4, ...points.map(({ step }) => step)));
  const up = ticks(Math.min(...values), Math.max(...values));
  const x = (step) => LEFT + (step / across.at(-1)) * (WIDTH - LEFT - RIGHT);
  const y = (value) => HEIGHT - BOTTOM - ((value - up[0]) / (up.at(-1) - up[0])) * (HEIGHT - TOP - BOTTOM);
  const kept = lines.map((line) => line.findLast(({ best }) => best));

  const level = (value) => [
    svg("line", { x1: LEFT, x2: WIDTH - RIGHT, y1: y(value), y2: y(value) }),
    svg("text", { x: LEFT - 8, y: y(value) + 4, "text-anchor": "end" }, short(value)),
  ];
  const mark = (step) => svg("text", { x: x(step), y: HEIGHT - 6, "text-anchor": "middle" }, short(step));
  const dot = (point) => {
    const tip = svg("title", `Step ${point.step}, epoch ${point.epoch}: ${short(point.value)}`);
    const [spec, r] = kept.includes(point) ? ["circle.kept", 5] : ["circle", 2.5];
    return svg(spec, { cx: x(point.step), cy: y(point.value), r }, tip);
  };
  const curve = (line, index) => {
    const path = line.map(({ step, value }) => `${x(step)},${y(value)}`).join(" ");
    return svg("g", tint(colourOf(index)), svg("polyline", { points: path }), line.map(dot));
  };
  const picture = { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": `${title}, by step` };
  const best = kept.map((point, index) => point && legend(colourOf(index), short(point.value)));
  return el(
    "figure.card.chart",
    el("figcaption.row", el("h2.grow", title), best),
    svg("svg", picture, up.map(level), across.map(mark), lines.map(curve)),
  );
}

export function curves(systems) {
  const names = new Set(systems.flatMap(({ evaluations }) => evaluations.flatMap(({ dev }) => Object.keys(dev))));
  return el(
    "main.curves",
    el("p.muted", "Each evaluation, by training step. The ring is the one kept as the best, and the figure is its value."),
    [...names].map((name) => chart(`Dev ${name}`, systems, ({ dev }) => dev[name])),
    chart("Training loss", systems, ({ loss }) => loss),
  );
}
