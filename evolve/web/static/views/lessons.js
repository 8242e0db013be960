// What the model has learned in this run.

import { h } from "evolve/dom.js";
import { number } from "evolve/format.js";
import { live } from "evolve/live.js";
import { card, empty, programLink, table } from "evolve/parts.js";

export function lessons(run) {
  return live(
    () => run.load("lessons"),
    (data) => [
      card(
        "Lessons",
        data.lessons.length
          ? pool(data.lessons)
          : empty("None so far. A run draws lessons with `--set experience.enabled=true`."),
      ),
      data.history.length > 0 && card("How they came about", history(run, data.history)),
      data.groups.length > 0 &&
        card("The groups that they were drawn from", groups(run, data.groups)),
      data.meta_prompts.length > 0 && card("Meta-prompts", metaPrompts(data.meta_prompts)),
    ],
  );
}

function pool(rows) {
  const columns = [
    ["Id", (row) => row.id],
    ["Lesson", (row) => row.text, "wraps"],
    ["Version", (row) => row.version, "figure"],
    ["Groups", (row) => row.groups.join(", ")],
  ];
  return table(columns, rows);
}

function history(run, rows) {
  const columns = [
    ["Sample", (row) => h("a.id", { href: run.href("sample", row.sample) }, row.sample)],
    ["Change", (row) => [row.operation, row.lesson?.id, ...row.removed].filter(Boolean).join(" ")],
    ["Lesson", (row) => row.lesson?.text, "wraps"],
  ];
  return table(columns, rows.toReversed());
}

function groups(run, rows) {
  const columns = [
    ["Group", (row) => row.group],
    ["Programs", (row) => row.programs.map((id) => [programLink(run, id), " "])],
    ["What made the difference", (row) => row.text, "wraps"],
  ];
  return table(columns, rows.toReversed());
}

function metaPrompts(rows) {
  const columns = [
    ["Instruction", (row) => row.text || h("span.muted", "none"), "wraps"],
    ["Children", (row) => number(row.children), "figure"],
    ["Mean gain", (row) => number(row.gain / Math.max(row.children, 1), 2), "figure"],
  ];
  return table(columns, rows);
}
