// Is it improving, what did it find, and if it is stuck, why?

import { changes } from "evolve/code.js";
import { h } from "evolve/dom.js";
import { compact, count, duration, number } from "evolve/format.js";
import { live } from "evolve/live.js";
import { adviceList, card, empty, errorList, gain, isAlive, note, outcomeBar, outcomeKey, picture, programLink, prose, table } from "evolve/parts.js";
import { bestLine, level, measureChoice, measureOf, pointOf, progressChart } from "evolve/progress.js";

const SEED = 1;

export function overview(run, query) {
  return live(
    () => run.load("overview"),
    async (data) => [
      data.state.startsWith("failed") && h("div.alert", prose(data.state.replace(/^failed: /, ""))),
      h("div.tiles", bestTile(run, data), heldOutTile(run, data), knownTile(run, data), spentTile(data)),
      h("div.columns", progress(run, data, measureOf(query, [data])), diagnosis(run, data)),
      h("div.columns", await winner(run, data), h("div.stack", pictures(data), steps(run, data))),
    ],
  );
}

const tile = (label, value, ...details) => h("div.card.tile", h("h2", label), h("div.value", value), h("div.muted", details));
const scoreOf = (run, result) => result?.metrics[run.objective];

function bestTile(run, { seed, best }) {
  const label = [`Best ${run.objective}`, h("span.muted", run.sign > 0 ? " · higher is better" : " · lower is better")];
  const [before, after] = [scoreOf(run, seed), scoreOf(run, best)];
  const value = h("a", { href: run.href("program", best.id) }, number(after, 7));
  return tile(label, value, best.id === SEED ? "still the seed's" : [gain(run, before, after), ` from the seed's ${number(before)}`]);
}

function heldOutTile(run, { seed, best }) {
  const [before, after] = [scoreOf(run, seed.held_out), scoreOf(run, best.held_out)];
  if (!best.held_out) return null;
  if (after == null) return tile("Held out", h("span.worse", best.held_out.status), best.held_out.feedback.slice(0, 200));
  const hasChange = best.id !== SEED && before != null;
  return tile("Held out", number(after, 7), hasChange ? [gain(run, before, after), ` from the seed's ${number(before)}`] : "on data that the search never saw");
}

function knownTile(run, { known, best }) {
  if (known?.best == null) return null;
  const gap = run.sign * (known.best - scoreOf(run, best));
  const verdict = gap > 0 ? `${number(gap, 3)} to go` : h("span.better", gap ? `passed by ${number(-gap, 3)}` : "reached");
  return tile("Best known", number(known.best, 7), verdict, known.source && h("span", { title: known.source }, ` · ${known.source}`));
}

function spentTile(data) {
  const used = { ...data, minutes: data.seconds / 60 };
  const shares = Object.entries(data.budget).filter(([name]) => name !== "target").map(([name, limit]) => used[name] / (limit || 1));
  const share = Math.min(1, Math.max(0, ...shares));
  const parts = data.samples ? [`${compact(data.tokens)} tokens`, duration(data.seconds)] : [];
  parts.push(data.dollars ? `$${number(data.dollars, 3)}` : count(data.evaluations, "evaluation"));
  const meter = h("span.meter", { "--share": share, role: "img", "aria-label": `${Math.round(100 * share)}% of the budget` });
  return tile("Spent", [data.samples ? count(data.samples, "sample") : duration(data.seconds), meter], parts.join(" · "));
}

function progress(run, data, measure) {
  const end = data[measure];
  const heldOut = (name, x) => ({ x, y: scoreOf(run, data[name].held_out), name });
  const marks = [heldOut("seed", 0), heldOut("best", end)].filter((point) => point.y != null);
  const series = [
    level("best known", "known", data.known?.best, end),
    level("seed", "muted", scoreOf(run, data.seed), end),
    { label: "valid programs", colour: "dot", kind: "dots", points: data.scores.map(pointOf(data, measure)) },
    { label: "held out", colour: "held", kind: "marks", points: marks.map((point) => ({ ...point, title: `${point.name}, held out: ${number(point.y)}` })) },
    { label: "best", colour: "accent", kind: "steps", points: bestLine(data, measure) },
  ];
  return card(["Progress", measureChoice(measure)], progressChart(series, measure, run.objective));
}

function diagnosis(run, data) {
  const last = data.last_gain;
  const [samples, seconds] = [data.samples - last.samples, Math.max(0, data.seconds - last.seconds)];
  const span = [data.samples > 0 && count(samples, "sample"), duration(seconds)].filter(Boolean).join(" and ");
  const isStuck = seconds > data.seconds / 2 && (samples >= 10 || seconds >= 60 || !isAlive(data));
  if (data.programs === 1 && !data.samples) {
    return card("Nothing yet", empty(isAlive(data) ? "The first children are on their way." : "The run ended before its first child."));
  }
  return card(
    last.id === SEED ? "No gain yet" : isStuck ? "Stuck" : "Improving",
    last.id === SEED
      ? h("p", `Nothing has beaten the seed in ${span}.`)
      : h("p", "The last gain, ", programLink(run, last.id), `, came ${span} ${isAlive(data) ? "ago" : "before the end"}.`),
    samples > 0 && [note(last.id === SEED ? "The samples:" : "The samples since:"), outcomeBar(last.outcomes), outcomeKey(run, last.outcomes)],
    isStuck && !data.advice.length && note(whyStuck(last.outcomes, samples)),
    data.errors.length > 0 && [note("The commonest errors:"), errorList(data.errors.slice(0, 3))],
    adviceList(data.advice),
  );
}

function whyStuck(outcomes, samples) {
  if (!samples) return "Local search finds nothing better nearby. A model, or a program of your own, can bring a new idea.";
  if (2 * (outcomes.ok ?? 0) >= samples) return "Most samples are new and valid, but no better. A hint or a stronger model can bring a new idea.";
  return "Most samples fail, or repeat a known program. Open some to see why.";
}

async function winner(run, { best }) {
  if (best.id === SEED) return card("The winner", empty("No program has beaten the seed."));
  const [before, after] = await Promise.all([SEED, best.id].map((id) => run.load(`program/${id}`)));
  const link = h("a", { href: run.href("program", best.id) }, `Open #${best.id}`);
  return card(["The winner, against the seed", link], changes(before.files, after.files));
}

function pictures({ pictures: [seed, best], best: { id } }) {
  if (!seed && !best) return null;
  return card("The solution", h("div.pictures", seed && picture(seed, "the seed"), best && id !== SEED && picture(best, `#${id}`)));
}

function steps(run, { steps: line }) {
  const before = new Map(line.slice(1).map((step, index) => [step, line[index]]));
  const change = (step) => before.has(step) && h("a.plain", { href: run.href("diff", before.get(step).id, step.id), title: "Show this change" }, gain(run, before.get(step).score, step.score) || "change");
  const columns = [
    ["Program", (step) => programLink(run, step.id)],
    ["Operator", (step) => step.operator],
    [run.objective, (step) => number(step.score) || step.status, "figure"],
    ["Gain", change, "figure"],
  ];
  return card("The steps to it", h("div.short", table(columns, line.toReversed())), line[0].id !== SEED && note("`evolve lineage best` lists the earlier steps."));
}
