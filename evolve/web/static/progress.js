// The best score against what was spent, for one run or several.

import { chart, padded } from "evolve/chart.js";
import { compact, duration, number } from "evolve/format.js";
import { choice } from "evolve/parts.js";

const WHOLE = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9].flatMap((power) =>
  [1, 2, 5].map((step) => step * 10 ** power),
);
const SECONDS = [
  0.1,
  0.5,
  1,
  2,
  5,
  10,
  30,
  60,
  120,
  300,
  600,
  1200,
  1800,
  ...WHOLE.map((hours) => hours * 3600),
];
const AXES = {
  samples: { label: "samples", format: compact, ticks: WHOLE },
  tokens: { label: "tokens", format: compact, ticks: WHOLE },
  seconds: { label: "time", format: duration, ticks: SECONDS },
};
const LOG_FROM = 1000; // the ratio of two scores past which the axis is logarithmic

/** The measure that the address names. A run without a model has only time to show. */
export function measureOf(query, runs) {
  if (Object.hasOwn(AXES, query.x ?? "")) return query.x;
  return runs.every((run) => run.samples) ? "samples" : "seconds";
}

export const measureChoice = (measure) =>
  choice("x", { samples: "Samples", tokens: "Tokens", seconds: "Time" }, measure);

export const pointOf = (status, measure) => (row) => ({
  x: row[measure],
  y: row.score,
  href: `#/${status.id}/program/${row.id}`,
  title: `#${row.id}: ${number(row.score)}`,
});

export function bestLine(status, measure) {
  const points = status.leaders.map(pointOf(status, measure));
  return [...points, { x: Math.max(status[measure], points.at(-1).x), y: points.at(-1).y }];
}

export function level(label, colour, value, end) {
  return {
    label,
    colour,
    kind: "level",
    points: value == null ? [] : [0, end || 1].map((x) => ({ x, y: value })),
  };
}

/** The range follows all but the dots, since one terrible child would flatten the rest. */
export function progressChart(series, measure, objective) {
  const values = (axis, kinds) => kinds.flatMap((each) => each.points.map((point) => point[axis]));
  const heights = values(
    "y",
    series.filter((each) => each.kind !== "dots"),
  );
  const [low, high] = [Math.min(...heights), Math.max(...heights)];
  const isLog = low > 0 && high / low > LOG_FROM;
  const range = isLog ? [low / 2, high * 2] : padded(low, high, 0.14);
  const end = Math.max(...values("x", series)) || 1;
  return chart(
    series,
    { ...AXES[measure], range: [0, end * 1.01] },
    { label: objective, range, isLog },
  );
}
