// Is it improving, what did it find, and if it is stuck, why?

import { changes, listing } from "evolve/code.js";
import { h } from "evolve/dom.js";
import { number } from "evolve/format.js";
import { live } from "evolve/live.js";
import { card, gain, picture, programLink, prose, SEED, table } from "evolve/parts.js";
import {
  bestLine,
  level,
  measureChoice,
  measureOf,
  pointOf,
  progressChart,
} from "evolve/progress.js";
import { diagnosis } from "evolve/views/diagnosis.js";
import { scoreOf, tiles } from "evolve/views/tiles.js";

export function overview(run, query) {
  return live(
    () => run.load("overview"),
    async (data) => [
      alerts(data).map((text) => h("div.alert", prose(text))),
      tiles(run, data),
      h(
        "div.columns",
        h("div.stack", progress(run, data, measureOf(query, [data])), await winner(run, data)),
        h("div.stack", diagnosis(run, data), pictures(data), steps(run, data)),
      ),
    ],
  );
}

function alerts({ state, outages, fault, sealed }) {
  return [
    state.startsWith("failed") && state.replace(/^failed: /, ""),
    state === "killed" && "The run's process was killed. Nothing is lost: `evolve resume` goes on.",
    ...outages.map((cause) => `Waiting: ${cause}`),
    fault && `${fault.error}. Mend it, and then run \`evolve rescore\`.`,
    !sealed &&
      "This evaluator runs the candidate in its own process, so a candidate can reach its score.",
  ].filter(Boolean);
}

function progress(run, data, measure) {
  const end = data[measure];
  const heldOut = (name, x) => ({ x, y: scoreOf(run, data[name].held_out), name });
  const marks = [heldOut("seed", 0), heldOut("best", end)].filter((point) => point.y != null);
  const series = [
    level("best known", "known", data.record?.best, end),
    level("seed", "muted", scoreOf(run, data.seed), end),
    {
      label: run.repeats > 1 ? "programs scored on all seeds" : "valid programs",
      colour: "dot",
      kind: "dots",
      points: data.scores.map(pointOf(data, measure)),
    },
    {
      label: "held out",
      colour: "held",
      kind: "marks",
      points: marks.map((point) => ({
        ...point,
        title: `${point.name}, held out: ${number(point.y)}`,
      })),
    },
    { label: "best", colour: "accent", kind: "steps", points: bestLine(data, measure) },
  ];
  return card(["Progress", measureChoice(measure)], progressChart(series, measure, run.objective));
}

async function winner(run, { best }) {
  const [before, after] = await Promise.all([SEED, best.id].map((id) => run.load(`program/${id}`)));
  if (best.id === SEED) return card("The seed, which is still the best", listing(before.files));
  const link = h("a", { href: run.href("program", best.id) }, `Open #${best.id}`);
  return card(["The winner, against the seed", link], changes(before.files, after.files));
}

function pictures({ pictures: [seed, best], best: { id } }) {
  if (!seed && !best) return null;
  return card(
    "The solution",
    h(
      "div.pictures",
      seed && picture(seed, "the seed"),
      best && id !== SEED && picture(best, `#${id}`),
    ),
  );
}

function steps(run, { steps: line }) {
  if (line.length < 2) return null;
  const before = new Map(line.slice(1).map((step, index) => [step, line[index]]));
  const change = (step) =>
    before.has(step) &&
    h(
      "a",
      { href: run.href("diff", before.get(step).id, step.id), title: "Show this change" },
      gain(run, before.get(step).score, step.score) || "change",
    );
  const columns = [
    ["Program", (step) => programLink(run, step.id)],
    ["Operator", (step) => step.operator],
    [run.objective, (step) => number(step.score) || step.status, "figure"],
    ["Gain", change, "figure"],
  ];
  return card(
    "The steps to it",
    h("div.short", table(columns, line.toReversed())),
    line[0].id !== SEED && prose("`evolve lineage best` lists the earlier steps."),
  );
}
