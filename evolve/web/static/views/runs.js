// Every run, and the chosen ones side by side.

import { h } from "evolve/dom.js";
import { compact, duration, moment, number } from "evolve/format.js";
import { live } from "evolve/live.js";
import { outcomeBar } from "evolve/outcomes.js";
import { card, empty, stateBadge, table } from "evolve/parts.js";
import { bestLine, measureChoice, measureOf, progressChart } from "evolve/progress.js";
import { withQuery } from "evolve/route.js";
import { load } from "evolve/source.js";

const COLOURS = ["accent", "held", "known", "violet", "rose", "muted"];
const objectiveOf = (run) => run.objectives[0][0];

export function runs(query) {
  const read = async () => {
    const all = await load("runs");
    const chosen = query.ids
      ? all.filter((run) => query.ids.split(",").includes(`${run.id}`))
      : likeTheLatest(all);
    return { all, chosen: await Promise.all(chosen.map((run) => load(`${run.id}/status`))) };
  };
  return live(read, ({ all, chosen }) => {
    if (!all.length)
      return card("No run yet", empty("Begin one with `evolve start`. It will show here."));
    return [
      [...Map.groupBy(chosen, objectiveOf)].map(([objective, group]) =>
        comparison(objective, group, query),
      ),
      list(
        all,
        chosen.map((run) => run.id),
      ),
    ];
  });
}

const likeTheLatest = (all) =>
  all.filter((run) => run.task === all.at(-1).task).slice(-COLOURS.length);

function comparison(objective, group, query) {
  const measure = measureOf(query, group);
  const line = (run, index) => ({
    label: `run ${run.id}, ${run.label || run.task}`,
    colour: COLOURS[index % COLOURS.length],
    kind: "steps",
    points: bestLine(run, measure),
  });
  return card(
    [`Best ${objective}`, measureChoice(measure)],
    progressChart(group.toReversed().map(line).reverse(), measure, objective),
  );
}

function list(all, ids) {
  const onchange = (run) => () => {
    const others = ids.filter((id) => id !== run.id);
    location.assign(
      withQuery({ ids: (ids.includes(run.id) ? others : [...others, run.id]).join(",") || "none" }),
    );
  };
  const score = (pick) => (run) => number(pick(run)?.metrics[objectiveOf(run)]);
  const columns = [
    [
      "Chart",
      (run) =>
        h("input", {
          type: "checkbox",
          checked: ids.includes(run.id),
          onchange: onchange(run),
          "aria-label": `Chart run ${run.id}`,
        }),
    ],
    [
      "Run",
      (run) =>
        h("a", { href: `#/${run.id}` }, [run.id, run.task, run.label].filter(Boolean).join(" · ")),
    ],
    ["State", (run) => stateBadge(run.state)],
    ["Started", (run) => moment(run.started)],
    ["Seed", score((run) => run.seed), "figure"],
    ["Best", score((run) => run.best), "figure"],
    ["Held out", score((run) => run.best.held_out), "figure"],
    ["Samples", (run) => number(run.samples), "figure"],
    ["Tokens", (run) => compact(run.tokens), "figure"],
    ["Time", (run) => duration(run.seconds), "figure"],
    ["Outcomes", (run) => run.samples > 0 && outcomeBar(run.outcomes), "rest"],
  ];
  return card("Runs", table(columns, all.toReversed()));
}
