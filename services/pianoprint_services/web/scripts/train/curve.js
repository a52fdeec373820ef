// One metric against a job's progress.

import { h, svg } from "../dom.js";
import { capital, figure } from "../wording.js";

const [LEFT, RIGHT, TOP, BOTTOM] = [46, 250, 10, 110];

export function curve(name, points) {
  const values = points.map(([, value]) => value);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const x = (progress) => LEFT + progress * (RIGHT - LEFT);
  const y = (value) => BOTTOM - (high > low ? (value - low) / (high - low) : 0.5) * (BOTTOM - TOP);
  const [progress, last] = points.at(-1);
  const level = (value) => [
    svg("line", { x1: LEFT, x2: RIGHT, y1: y(value), y2: y(value) }),
    svg("text", { x: LEFT - 5, y: y(value) + 4, "text-anchor": "end" }, figure(value)),
  ];
  return h(
    "figure.card.stack.tight",
    h("figcaption.row.apart", h("span", capital(name.replaceAll("_", " "))), h("strong", figure(last))),
    svg(
      "svg.curve",
      { viewBox: "0 0 256 130", role: "img", "aria-label": `From ${figure(values[0])} to ${figure(last)}` },
      [...new Set([low, high])].map(level),
      svg("text", { x: LEFT, y: 127 }, "start"),
      svg("text", { x: RIGHT, y: 127, "text-anchor": "end" }, "end"),
      svg("polyline", { points: points.map(([at, value]) => `${x(at)},${y(value)}`).join(" ") }),
      svg("circle", { cx: x(progress), cy: y(last), r: 3 }),
    ),
  );
}
