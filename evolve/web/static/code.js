// Listings and diffs. A file is a path and lines, and a line is pieces of [kind, text].

import { align } from "evolve/difference.js";
import { h } from "evolve/dom.js";
import { count } from "evolve/format.js";
import { empty } from "evolve/parts.js";
import { lineText } from "evolve/source.js";

const CONTEXT = 4;
const HIDDEN = /[\0-\x08\v-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g; // these could disguise code
const WORD = /\d[\d.]*|\w+|\s+|./gsu;

export const visible = (text) =>
  text.replace(HIDDEN, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);

export function listing(files) {
  return files.map((file) => {
    const evolves = (index) => file.blocks.some(([start, end]) => start <= index && index < end);
    return sheet(
      file.path,
      file.lines.map((line, index) => row(evolves(index) ? "" : "frozen", [index], line)),
    );
  });
}

export function changes(oldFiles, newFiles) {
  const sheets = newFiles.map((file) => {
    const rows = changedRows(
      oldFiles.find((old) => old.path === file.path)?.lines ?? [],
      file.lines,
    );
    return rows && sheet(file.path, rows);
  });
  return sheets.some(Boolean) ? sheets : empty("The two programs are the same.");
}

function changedRows(before, after) {
  const pairs = align(before.map(lineText), after.map(lineText));
  const isChange = (pair) => pair.includes(null);
  if (!pairs.some(isChange)) return null;
  const isNear = (index) =>
    pairs.slice(Math.max(0, index - CONTEXT), index + CONTEXT + 1).some(isChange);
  const kindOf = (pair, index) => (isChange(pair) ? "changed" : isNear(index) ? "near" : "far");
  return stretches(pairs, kindOf).map(([kind, stretch]) => {
    if (kind === "changed") return replaced(stretch, before, after);
    const rows = () => stretch.map((pair) => row("", pair, after[pair[1]]));
    if (kind === "near" || stretch.length < 3) return rows();
    const onclick = (event) => event.target.replaceWith(h("div", rows()));
    return h("button.gap", { onclick }, `Show ${count(stretch.length, "line")} with no change`);
  });
}

function stretches(items, kindOf) {
  const found = [];
  items.forEach((item, index) => {
    const kind = kindOf(item, index);
    if (found.at(-1)?.[0] !== kind) found.push([kind, []]);
    found.at(-1)[1].push(item);
  });
  return found;
}

function replaced(stretch, before, after) {
  const [gone, come] = [0, 1].map((side) => stretch.filter((pair) => pair[side] !== null));
  const [olds, news] = [gone.map(([x]) => before[x]), come.map(([, y]) => after[y])];
  for (let index = 0; index < Math.min(olds.length, news.length); index++) {
    [olds[index], news[index]] = withMarks(olds[index], news[index]);
  }
  return [
    gone.map((pair, index) => row("removed", pair, olds[index])),
    come.map((pair, index) => row("added", pair, news[index])),
  ];
}

/** Two lines with the words marked that differ, unless little else is left. */
function withMarks(...lines) {
  const sides = lines.map((line) =>
    line.flatMap(([kind, text]) => text.match(WORD).map((word) => [`${kind}.marked`, word])),
  );
  const kept = align(...sides.map((side) => side.map(([, word]) => word))).filter(
    (pair) => !pair.includes(null),
  );
  const solid = (pieces) => pieces.filter(([, word]) => word.trim()).length;
  if (2 * solid(kept.map(([x]) => sides[0][x])) < Math.min(...sides.map(solid))) return lines;
  for (const pair of kept)
    sides.forEach((side, at) => (side[pair[at]][0] = side[pair[at]][0].replace(".marked", "")));
  return sides;
}

const sheet = (path, rows) =>
  h("div.sheet", h("div.path", path), h("div.scrolls", { tabindex: 0 }, rows));

function row(kind, numbers, pieces) {
  return h(
    `div.line.${kind}`,
    numbers.map((index) => h("span.row", { "data-number": index === null ? "" : index + 1 })),
    h(
      "code",
      pieces.map(([classes, text]) =>
        classes ? h(`span.${classes}`, visible(text)) : visible(text),
      ),
    ),
  );
}
