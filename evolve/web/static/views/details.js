// One program, a diff of two, and one sample.

import { changes, listing, visible } from "evolve/code.js";
import { h } from "evolve/dom.js";
import { count, duration, number, withMargin } from "evolve/format.js";
import {
  card,
  gain,
  note,
  outcomeBadge,
  picture,
  programLink,
  SEED,
  statusBadge,
  table,
} from "evolve/parts.js";
import { isReport } from "evolve/source.js";

export async function program(run, _, name) {
  const data = await run.load(`program/${name}`);
  const origin = [
    data.operator,
    parentsOf(run, data),
    data.model && ` by ${data.model}`,
    data.id !== SEED && `, on island ${data.island}`,
  ];
  return [
    title([`Program #${data.id}`, statusBadge(data)], origin, actions(run, data)),
    h(
      "div.columns",
      h("div.stack", card("Code", listing(data.files)), data.prompt && transcript(data)),
      h(
        "div.stack",
        metrics(run, data),
        data.feedback && card("Feedback", text(data.feedback)),
        data.picture && card("The solution", picture(data.picture, `#${data.id}`)),
      ),
    ),
  ];
}

export async function diff(run, _, from, to = "best") {
  const [before, after] = await Promise.all([from, to].map((name) => run.load(`program/${name}`)));
  return [
    title(`From #${before.id} to #${after.id}`, null, pairForm(run, before, after)),
    h(
      "div.columns",
      card("Code", changes(before.files, after.files)),
      compared(run, before, after),
    ),
  ];
}

export async function sample(run, _, name) {
  const data = await run.load(`sample/${name}`);
  const cost = `${count(data.prompt_tokens + data.reply_tokens, "token")} in ${duration(data.seconds)}`;
  return [
    title(
      [`Sample ${name}`, outcomeBadge(data.outcome)],
      [data.operator, parentsOf(run, data), ` by ${data.model}, ${cost}`],
    ),
    data.error && h("div.alert", data.error),
    transcript(data),
  ];
}

const title = (name, subtitle, ...asides) =>
  h("div.title", h("div", h("h2", name), h("p.muted", subtitle)), asides);
const text = (content) => h("pre.scrolls", { tabindex: 0 }, visible(content));
const transcript = (data) => [
  card("Reply", data.reply ? text(data.reply) : note("It was empty.")),
  card("Prompt", text(data.prompt)),
];
const parentsOf = (run, data) =>
  data.parents.map((id, index) => [index ? " and " : " of ", programLink(run, id)]);
const valueOf = (data, name) =>
  data && Object.hasOwn(data.metrics, name) ? data.metrics[name] : null;
const signOf = (run, name) => ({ max: 1, min: -1 })[new Map(run.objectives).get(name)] ?? 0;

function actions(run, { id, parents, banned }) {
  const link = (label, href) => h("a.button", { href }, label);
  return h(
    "div.inline",
    parents.length > 0 && link("Diff with parent", run.href("diff", parents[0], id)),
    id === SEED
      ? link("Diff with best", run.href("diff", id, "best"))
      : link("Diff with seed", run.href("diff", SEED, id)),
    !isReport &&
      !banned && [
        link("Edit", `${run.href("steering")}?edit=${id}`),
        id !== SEED && link("Ban", `${run.href("steering")}?ban=${id}`),
      ],
  );
}

function metrics(run, data) {
  const names = Object.keys(data.metrics);
  const value = (name) =>
    data.intervals[name]?.margin
      ? withMargin(data.intervals[name])
      : number(data.metrics[name], 12);
  const grades = Object.entries(data.model_grades).map(
    ([name, grade]) => `${name} ${number(grade)}`,
  );
  const columns = [
    ["Metric", (name) => name],
    [data.repeats > 1 ? `Mean of ${data.repeats} seeds` : "Value", value, "figure"],
    data.held_out && ["Held out", (name) => number(valueOf(data.held_out, name), 9), "figure"],
  ];
  const failure =
    data.held_out &&
    data.held_out.status !== "ok" &&
    note(`Held out, it is ${data.held_out.status}: ${data.held_out.feedback}`);
  return (
    names.length > 0 &&
    card(
      "Metrics",
      table(columns.filter(Boolean), names),
      failure,
      grades.length > 0 && note(`Graded by a model, not measured: ${grades.join(", ")}`),
    )
  );
}

function pairForm(run, before, after) {
  const onsubmit = (event) => {
    event.preventDefault();
    const names = [...new FormData(event.target).values()].map((name) => name.replace(/\W/g, ""));
    location.assign(run.href("diff", ...names));
  };
  const field = (name, { id }) =>
    h("label", name, h("input.narrow", { name, value: id, required: true }));
  const fields = [field("From", before), field("to", after)];
  return h("form.inline", { onsubmit }, fields, h("button", "Compare"));
}

function compared(run, before, after) {
  const values = (name) => [valueOf(before, name), valueOf(after, name)];
  const columns = [
    ["Metric", (name) => name],
    [programLink(run, before.id), (name) => number(values(name)[0]), "figure"],
    [programLink(run, after.id), (name) => number(values(name)[1]), "figure"],
    ["Change", (name) => gain({ sign: signOf(run, name) }, ...values(name)), "figure"],
  ];
  const failures = [before, after]
    .filter((data) => data.status !== "ok")
    .map((data) => note(`#${data.id} is ${data.status}: ${data.feedback}`));
  const names = Object.keys({ ...before.metrics, ...after.metrics });
  return card("Metrics", table(columns, names), failures);
}
