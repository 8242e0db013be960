// The figures at the top of the overview.

import { h } from "evolve/dom.js";
import { compact, count, duration, number } from "evolve/format.js";
import { gain, SEED } from "evolve/parts.js";

export const scoreOf = (run, result) => result?.metrics[run.objective];
export const tiles = (run, data) =>
  h(
    "div.tiles",
    [best, fresh, heldOut, known, spent].map((make) => make(run, data)),
  );

function tile(label, value, ...details) {
  const line = h("div.muted", details);
  line.title = line.textContent;
  return h("div.card.tile", h("h2", label), h("div.value", value), line);
}

const fromSeed = (run, before, after) => [
  gain(run, before, after),
  ` from the seed's ${number(before, 5)}`,
];
const margin = (interval) =>
  Boolean(interval?.margin) && h("small", `± ${number(interval.margin, 2)}`);

function best(run, { seed, best }) {
  const label = [
    `Best ${run.objective}`,
    h("span.muted", run.sign > 0 ? " · higher is better" : " · lower is better"),
  ];
  const [score, interval] = [scoreOf(run, best), best.intervals[run.objective]];
  const value = [
    h("a", { href: run.href("program", best.id) }, number(score, interval ? 4 : 7)),
    margin(interval),
  ];
  return tile(
    label,
    value,
    best.id === SEED ? "still the seed's" : fromSeed(run, scoreOf(run, seed), score),
  );
}

function fresh(run, { final }) {
  if (!final) return null;
  const label = `On ${final.seeds} fresh seeds`;
  if (final.failure) return tile(label, h("span.worse", "no gain"), final.failure);
  const [before, after] = [final.seed[run.objective], final.best[run.objective]];
  const verdict = final.gain_shown
    ? fromSeed(run, before.mean, after.mean)
    : h("span.worse", "the gain is within the noise");
  return tile(label, [number(after.mean, 4), margin(after)], verdict);
}

function heldOut(run, { seed, best }) {
  if (!best.held_out) return null;
  const [before, after] = [scoreOf(run, seed.held_out), scoreOf(run, best.held_out)];
  if (after == null)
    return tile("Held out", h("span.worse", best.held_out.status), best.held_out.feedback);
  const hasChange = best.id !== SEED && before != null;
  return tile(
    "Held out",
    number(after, 5),
    hasChange ? fromSeed(run, before, after) : "on data that the search never saw",
  );
}

function known(run, { record, best, certificate }) {
  if (record?.best == null) return null;
  const gap =
    run.sign * (record.best - scoreOf(run, best.held_out?.status === "ok" ? best.held_out : best));
  const passed = `passed by ${number(-gap, 3)}, ${certificate?.verified ? "and verified" : "but not verified"}`;
  const verdict = gap > 0 ? `${number(gap, 3)} to go` : h("span.better", gap ? passed : "reached");
  return tile(
    "Best known",
    number(record.best, 7),
    verdict,
    record.source && ` · ${record.source}`,
  );
}

function spent(_, data) {
  const used = { ...data, minutes: data.seconds / 60 };
  const shares = Object.entries(data.budget).map(([name, limit]) =>
    name === "target" ? 0 : used[name] / (limit || 1),
  );
  const share = Math.min(1, Math.max(0, ...shares));
  const meter = h("span.meter", {
    "--share": share,
    role: "img",
    "aria-label": `${Math.round(100 * share)}% of the budget`,
  });
  const parts = data.samples
    ? [`${compact(data.tokens)} tokens`, duration(data.seconds)]
    : [count(data.evaluations, "evaluation")];
  if (data.dollars) parts.push(`$${number(data.dollars, 3)}`);
  return tile(
    ["Spent", meter],
    data.samples ? count(data.samples, "sample") : duration(data.seconds),
    parts.join(" · "),
  );
}
