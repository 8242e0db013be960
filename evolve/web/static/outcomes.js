// What became of samples: bars, their key, errors and advice.

import { h } from "evolve/dom.js";
import { number, words } from "evolve/format.js";
import { prose } from "evolve/parts.js";

const GOOD_TO_BAD = [
  "ok",
  "answered",
  "pending",
  "gated",
  "duplicate",
  "invalid",
  "timeout",
  "crashed",
];

const byKind = (outcomes) => {
  const place = ([name]) => GOOD_TO_BAD.indexOf(name) + 1 || GOOD_TO_BAD.length + 1;
  return Object.entries(outcomes)
    .filter(([, times]) => times)
    .sort((a, b) => place(a) - place(b));
};

export function outcomeBar(outcomes) {
  const label = ([name, times]) => `${number(times)} ${words(name)}`;
  const parts = byKind(outcomes);
  const part = (each) =>
    h("span", { "data-outcome": each[0], "--share": each[1], title: label(each) });
  return h("div.bar", { role: "img", "aria-label": parts.map(label).join(", ") }, parts.map(part));
}

export function outcomeKey(run, outcomes) {
  const entry = ([name, times]) =>
    h(
      "a",
      { href: `${run.href("samples")}?outcome=${name}`, "data-outcome": name },
      h("b", number(times)),
      ` ${words(name)}`,
    );
  return h("div.key", byKind(outcomes).map(entry));
}

export function errorList(errors) {
  return h(
    "ul.errors",
    errors.map((each) => h("li", h("b", `${each.count}×`), h("code", each.error))),
  );
}

export const adviceList = (advice) => advice.map((text) => h("div.advice", prose(text)));
