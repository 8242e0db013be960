// Whether the run is improving, and if not, why.

import { h } from "evolve/dom.js";
import { count, duration } from "evolve/format.js";
import { adviceList, errorList, outcomeBar, outcomeKey } from "evolve/outcomes.js";
import { card, empty, isAlive, note, programLink, SEED } from "evolve/parts.js";

const CAUSES = {
  local:
    "Local search finds nothing better nearby. A model or a program of yours brings new ideas.",
  silent: "The model has not replied in that time. Its server may be slow, or busy with others.",
  plain: "Most samples are new and valid, but no better. Try a hint, or a stronger model.",
  wasted: "Most samples fail, or repeat a known program. Open some to see why.",
};

export function diagnosis(run, data) {
  const last = data.last_gain;
  const samples = data.samples - last.samples;
  const seconds = Math.max(0, data.seconds - last.seconds);
  if (data.programs === 1 && !data.samples && seconds < 30) {
    const text = isAlive(data)
      ? "The first children are on their way."
      : "The run ended before its first child.";
    return card("Nothing yet", empty(text));
  }
  const isStuck = seconds > data.seconds / 2 && (samples >= 10 || seconds >= 60 || !isAlive(data));
  return card(
    last.id === SEED ? "No gain yet" : isStuck ? "Stuck" : "Improving",
    lastGain(run, data, samples, seconds),
    samples > 0 && [outcomeBar(last.outcomes), outcomeKey(run, last.outcomes)],
    isStuck && !data.advice.length && note(cause(run, last.outcomes, samples)),
    data.errors.length > 0 && [
      note("The run's commonest errors:"),
      errorList(data.errors.slice(0, 3)),
    ],
    adviceList(data.advice),
  );
}

function lastGain(run, data, samples, seconds) {
  const { id } = data.last_gain;
  const span = `${samples ? `${count(samples, "sample")} and ` : ""}${duration(seconds)}`;
  if (id === SEED) return h("p", `Nothing has beaten the seed in ${span}.`);
  const [lately, earlier] = isAlive(data)
    ? ["just now", `${span} ago`]
    : ["at the very end", `${span} before the end`];
  const when = samples || seconds >= 1 ? earlier : lately;
  return h(
    "p",
    "The last gain, ",
    programLink(run, id),
    `, came ${when}.`,
    samples > 0 && " Since then:",
  );
}

function cause(run, outcomes, samples) {
  if (!samples) return run.has_model ? CAUSES.silent : CAUSES.local;
  return 2 * (outcomes.ok ?? 0) >= samples ? CAUSES.plain : CAUSES.wasted;
}
