// What the search keeps: the Pareto front, and each island's elites and map.

import { chart } from "evolve/chart.js";
import { h } from "evolve/dom.js";
import { count, number } from "evolve/format.js";
import { live } from "evolve/live.js";
import { card, luckMark, note, programLink, SEED, table } from "evolve/parts.js";
import { strengthsOf } from "evolve/views/lineage.js";

export function population(run) {
  return live(
    () => run.load("population"),
    ({ selector, elites, front }) => {
      const rows = elites.map((elite) => ({ ...elite, score: elite.metrics[run.objective] }));
      const strengths = strengthsOf(run, rows);
      const islands = [...Map.groupBy(rows, (row) => row.island)].sort(([a], [b]) => a - b);
      return [
        run.objectives.length > 1 && paretoFront(run, front, elites),
        h(
          "div.islands",
          islands.map(([index, kept]) => island(run, index, kept, strengths)),
        ),
        note(
          `Each island keeps its elites by the selector ${selector}.`,
          elites[0].cell
            ? " On a grid, more colour is better."
            : " With MAP-Elites, its map shows here too.",
        ),
      ];
    },
  );
}

function paretoFront(run, front, elites) {
  const [y, x] = run.objectives.map(([name]) => name);
  const axis = ([name, direction]) => ({
    label: `${name} (${direction === "max" ? "higher" : "lower"} is better)`,
  });
  const point = (row) => ({
    x: row.metrics[x],
    y: row.metrics[y],
    href: run.href("program", row.id),
    title: `#${row.id}: ${number(row.metrics[y])}, ${number(row.metrics[x])}`,
  });
  const series = [
    {
      label: "other elites",
      colour: "dot",
      kind: "marks",
      points: elites.filter((elite) => !front.some((row) => row.id === elite.id)).map(point),
    },
    { label: "on the front", colour: "accent", kind: "marks", points: front.map(point) },
  ];
  const columns = [
    ["Program", (row) => programLink(run, row.id)],
    ...run.objectives.map(([name]) => [name, (row) => number(row.metrics[name]), "figure"]),
  ];
  return h(
    "div.columns",
    card("Pareto front", chart(series, axis(run.objectives[1]), axis(run.objectives[0]))),
    card("On the front", h("div.short", table(columns, front))),
  );
}

function island(run, index, elites, strengths) {
  const columns = [
    ["Program", (row) => programLink(run, row.id)],
    [
      "Operator",
      (row) => [
        row.operator,
        row.home !== index && row.id !== SEED && h("span.muted", ` from island ${row.home}`),
      ],
    ],
    [run.objective, (row) => [luckMark(row), number(row.score)], "figure"],
  ];
  const head = [`Island ${index}`, h("span.muted", count(elites.length, "elite"))];
  return card(
    head,
    elites[0].cell && map(run, elites, strengths),
    h("div.short", table(columns, elites)),
  );
}

/** Of more descriptors, the first two are shown. Voronoi cells have no rows, and are points. */
function map(run, elites, strengths) {
  const { place, descriptors } = elites[0].cell;
  const [across, up] = Object.keys(descriptors);
  if (!up || place.length > 1) return grid(run, elites, strengths, across, up);
  const point = (row) => ({
    x: row.cell.descriptors[across],
    y: row.cell.descriptors[up],
    ...linkTo(run, row),
  });
  const series = {
    label: "the elite of a cell",
    colour: "accent",
    kind: "marks",
    points: elites.map(point),
  };
  return chart([series], { label: across }, { label: up }, 240);
}

function grid(run, elites, strengths, across, up) {
  const key = ([column, row = 0]) => `${column} ${row}`;
  const best = new Map(elites.toReversed().map((row) => [key(row.cell.place), row]));
  const bins = 1 + Math.max(...elites.flatMap((row) => row.cell.place), 3);
  const rows = up ? bins : 1;
  const cells = Array.from({ length: bins * rows }, (_, at) => {
    const elite = best.get(key([at % bins, rows - 1 - Math.floor(at / bins)]));
    return elite
      ? h("a", { ...linkTo(run, elite), "--strength": strengths.get(elite.score) })
      : h("span");
  });
  const label = (name) => {
    const values = elites.flatMap((row) => row.cell.descriptors[name] ?? []);
    return `${name}: ${number(Math.min(...values), 3)} to ${number(Math.max(...values), 3)}`;
  };
  return h(
    "div.map",
    h("span.up", up && label(up)),
    h("div.cells", { "--bins": bins }, cells),
    h("span.across", label(across)),
  );
}

function linkTo(run, { id, score, cell }) {
  const place = Object.entries(cell.descriptors).map(([name, value]) => `${name} ${number(value)}`);
  return { href: run.href("program", id), title: `#${id}: ${number(score)} (${place.join(", ")})` };
}
