// Where the samples went.

import { h } from "evolve/dom.js";
import { compact, duration, number, words } from "evolve/format.js";
import { live } from "evolve/live.js";
import { adviceList, errorList, outcomeBar, outcomeKey } from "evolve/outcomes.js";
import { card, empty, outcomeBadge, pager, programLink, table } from "evolve/parts.js";
import { withQuery } from "evolve/route.js";

export async function samples(run, query) {
  const list = await live(
    () => run.load("samples", query),
    (found) => (found.count || query.outcome ? sampleList(run, found, query) : null),
  );
  const summary = await live(
    () => run.load("spending"),
    (data) => spending(run, data),
  );
  return query.outcome || query.page ? [list, summary] : [summary, list];
}

function spending(run, data) {
  if (!data.samples)
    return [card("Samples", empty("No model has replied in this run.")), yields(data.yields)];
  return [
    card(
      "By outcome",
      outcomeBar(data.outcomes),
      outcomeKey(run, data.outcomes),
      adviceList(data.advice),
    ),
    h(
      "div.columns",
      h(
        "div.stack",
        ["operator", "model", "style"].map((key) => grouped(key, data[`${key}s`])),
      ),
      h(
        "div.stack",
        yields(data.yields),
        data.errors.length > 0 && card("The commonest errors", errorList(data.errors)),
      ),
    ),
  ];
}

function grouped(key, groups) {
  const columns = [
    ["", ([name]) => words(name), "label"],
    ["Samples", ([, group]) => number(group.samples), "figure"],
    ["Tokens", ([, group]) => compact(group.tokens), "figure"],
    ["Time", ([, group]) => duration(group.seconds), "figure"],
    ["Outcomes", ([, group]) => outcomeBar(group.outcomes), "rest"],
  ];
  return card(
    `By ${key}`,
    table(
      columns,
      Object.entries(groups).sort(([, a], [, b]) => b.samples - a.samples),
    ),
  );
}

function yields(rows) {
  const figure = (heading, key) => [heading, (row) => number(row[key]), "figure"];
  const columns = [
    ["Operator", (row) => row.operator],
    figure("Programs", "programs"),
    figure("Valid", "valid"),
    figure("New best", "best"),
  ];
  const made = rows.filter((row) => row.operator !== "seed").sort((a, b) => b.best - a.best);
  return made.length > 0 && card("What each operator made", table(columns, made));
}

function sampleList(run, found, { outcome }) {
  const columns = [
    [
      "Sample",
      (row) =>
        h(
          "a.id",
          { href: row.program ? run.href("program", row.program) : run.href("sample", row.number) },
          row.number,
        ),
    ],
    ["Outcome", (row) => outcomeBadge(row.outcome)],
    ["Program", (row) => row.program && programLink(run, row.program)],
    ["Operator", (row) => row.operator],
    ["Tokens", (row) => number(row.tokens), "figure"],
    ["Time", (row) => duration(row.seconds), "figure"],
    ["Error", (row) => row.error, "rest"],
  ];
  const head = outcome
    ? [
        `Samples: ${words(outcome)}`,
        h("a", { href: withQuery({ outcome: "", page: "" }) }, "Show all"),
      ]
    : "Each sample";
  return card(head, table(columns, found.rows), pager(found, "sample"));
}
