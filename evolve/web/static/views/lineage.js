// The family tree, from the seed at the top.

import { h, svg } from "evolve/dom.js";
import { count, number } from "evolve/format.js";
import { live } from "evolve/live.js";
import { card, note } from "evolve/parts.js";

const WIDTH = 1160;
const MARGIN = 36;
const KEYS = {
  line: "steps to the best",
  elite: "elite",
  valid: "valid; more colour is better",
  failed: "no score",
  banned: "banned",
  second: "second parent",
};
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export function lineage(run) {
  return live(
    () => run.load("lineage"),
    (data) => {
      const scope =
        data.nodes.length < data.programs &&
        note(
          `Of ${count(data.programs, "program")}, these are the elites and their nearest ancestors. A dashed line leaves steps out.`,
        );
      const tree = graph(run, data);
      const keys = Object.entries(KEYS).filter(([kind]) => tree.querySelector(`.${kind}`));
      const legend = h(
        "div.legend.family",
        keys.map(([kind, label]) => h(`span.${kind}`, label)),
      );
      return card("Lineage", legend, h("div.scrolls", tree), scope);
    },
  );
}

function graph(run, data) {
  const nodes = new Map(data.nodes.map((node) => [node.id, { ...node, children: [] }]));
  const [seed, ...others] = nodes.values();
  for (const node of others) {
    node.above = nodes.get(node.parents[0]) ?? seed;
    node.above.children.push(node);
  }
  for (let node = nodes.get(data.best); node; node = node.above) node.isOnLine = true;
  const [width, height] = arrange(seed, [...nodes.values()]);
  const strengths = strengthsOf(run, data.nodes);
  const seconds = others.flatMap((node) =>
    node.parents
      .slice(1)
      .filter((id) => nodes.has(id))
      .map((id) => edge("second", nodes.get(id), node)),
  );
  const firsts = others
    .toSorted((a, b) => Boolean(a.isOnLine) - Boolean(b.isOnLine))
    .map((node) =>
      edge(
        `${node.isOnLine ? "line" : ""}.${nodes.has(node.parents[0]) ? "" : "gap"}`,
        node.above,
        node,
      ),
    );
  const dots = [...nodes.values()].map((node) =>
    dot(run, node, data.elites.includes(node.id), strengths.get(node.score)),
  );
  return svg(
    "svg.family",
    { viewBox: `0 0 ${width} ${height}`, "--width": `${width}px` },
    seconds,
    firsts,
    dots,
  );
}

/** Each leaf gets a column, each generation a row, and a parent stands amid its children. */
function arrange(seed, nodes) {
  let columns = 0;
  const place = (node, row) => {
    node.children.forEach((child) => place(child, row + 1));
    const [first, last] = [node.children[0], node.children.at(-1)];
    Object.assign(node, { row, column: first ? (first.column + last.column) / 2 : columns++ });
  };
  place(seed, 0);
  const rows = Math.max(...nodes.map((node) => node.row));
  const [across, down] = [clamp((WIDTH - 4 * MARGIN) / columns, 7, 90), clamp(620 / rows, 30, 80)];
  const width = Math.max(WIDTH, across * columns + 4 * MARGIN);
  for (const node of nodes) {
    Object.assign(node, {
      x: width / 2 + (node.column - (columns - 1) / 2) * across,
      y: MARGIN + node.row * down,
      size: clamp(across / 2.4, 3, 6),
    });
  }
  return [width, rows * down + 2 * MARGIN];
}

/** By score, its rank from 0 to 1. */
export function strengthsOf(run, rows) {
  const scores = [...new Set(rows.map((row) => row.score))]
    .filter((score) => score != null)
    .sort((a, b) => run.sign * (a - b));
  return new Map(scores.map((score, place) => [score, (place + 1) / scores.length]));
}

function edge(kind, from, to) {
  const middle = (from.y + to.y) / 2;
  return svg(`path.${kind}`, {
    d: `M${from.x} ${from.y}C${from.x} ${middle} ${to.x} ${middle} ${to.x} ${to.y}`,
  });
}

function dot(run, node, isElite, strength) {
  const kind = node.banned ? "banned" : node.score == null ? "failed" : isElite ? "elite" : "valid";
  const label = `#${node.id} ${node.operator}: ${number(node.score, 5) || node.status}`;
  return svg(
    `a.${kind}`,
    { href: run.href("program", node.id), "--strength": strength ?? 0, "aria-label": label },
    svg("title", label),
    svg("circle", { cx: node.x, cy: node.y, r: node.isOnLine || isElite ? 6 : node.size }),
    node.isOnLine && svg("text", { x: node.x + 9, y: node.y - 10 }, label),
  );
}
