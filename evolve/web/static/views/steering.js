// Steer a run, and see how it was steered.

import { h } from "evolve/dom.js";
import { moment, number } from "evolve/format.js";
import { live } from "evolve/live.js";
import { card, empty, isAlive, note, notify, programLink, prose, table } from "evolve/parts.js";
import { isReport, send } from "evolve/source.js";

const BUDGETS = ["samples", "minutes", "tokens", "dollars", "target"];

export async function steering(run, query) {
  const record = await live(
    () => run.load("steering"),
    ({ commands }) => log(commands),
  );
  if (isReport) return record;
  const { hint, budget } = await run.load("steering");
  const parent = await run.load(`blocks/${query.edit ?? "best"}`);
  const state = await live(
    async () => (await run.load("pulse")).state,
    (state) => pause(run, state),
  );
  const [left, right] = [
    [hintForm(run, hint), addForm(run, parent)],
    [state, isAlive(run) && budgetForm(run, budget), banForm(run, query.ban)],
  ];
  return [h("div.columns", h("div.stack", left), h("div.stack", right)), record];
}

function form(run, kind, details, ...children) {
  const onsubmit = async (event) => {
    event.preventDefault();
    const command = send(
      `${run.id}/steer/${kind}`,
      details(Object.fromEntries(new FormData(event.target))),
    );
    notify(
      await command.then(
        ({ answer }) => answer ?? "Recorded. The run will carry it out when it goes on.",
        (error) => error.message,
      ),
    );
    dispatchEvent(new Event("steered"));
  };
  return h("form.fields", { onsubmit }, children);
}

function pause(run, state) {
  if (!isAlive({ state }))
    return card("Not running", prose(`What you give here waits for \`evolve resume ${run.id}\`.`));
  const [kind, label, text] =
    state === "paused"
      ? ["unpause", "Go on", "Nothing is spent, and the clock stands still."]
      : ["pause", "Pause", "A pause lets the work in hand finish, and starts no more."];
  return card(
    state === "paused" ? "Paused" : "Running",
    form(run, kind, () => ({}), note(text), h("button", label)),
  );
}

function hintForm(run, hint) {
  const field = h(
    "textarea",
    {
      name: "text",
      rows: 3,
      "aria-label": "Hint",
      placeholder: "An idea to try, or a mistake to avoid",
    },
    hint,
  );
  return card(
    "Give the model a hint",
    form(
      run,
      "hint",
      (values) => values,
      note("It stands in every prompt until you replace it. An empty one withdraws it."),
      field,
      h("button", "Give the hint"),
    ),
  );
}

function addForm(run, { id, blocks }) {
  const rows = (text) => Math.min(24, text.split("\n").length + 3);
  const field = ([path, text], index) =>
    h(
      "label",
      path,
      h(
        "textarea.source",
        { name: index, rows: rows(text), spellcheck: "false", wrap: "off" },
        text,
      ),
    );
  const details = (texts) => ({ blocks: Object.values(texts), parent: id });
  const advice = note(
    "Edit what evolves in ",
    programLink(run, id),
    ". The result is judged like any other child.",
  );
  return card(
    "Add a program of your own",
    form(run, "add_blocks", details, advice, blocks.map(field), h("button", "Add the program")),
  );
}

function budgetForm(run, budget) {
  const field = (name) =>
    h(
      "label",
      name,
      h("input", { name, type: "number", step: "any", value: budget[name], placeholder: "none" }),
    );
  const changed = (values) =>
    Object.entries(values).filter(([name, value]) => value && Number(value) !== budget[name]);
  const details = (values) => Object.fromEntries(changed(values));
  return card(
    "Change the budget",
    form(
      run,
      "budget",
      details,
      note("These are totals. The run ends at the first."),
      h("div.grid", BUDGETS.map(field)),
      h("button", "Set the budget"),
    ),
  );
}

function banForm(run, id) {
  const field = h(
    "label",
    "Program",
    h("input.narrow", { name: "name", value: id, required: true, placeholder: "id" }),
  );
  return card(
    "Ban a program",
    form(
      run,
      "ban",
      (values) => values,
      note("It leaves the population for good, with all its descendants."),
      h("div.inline", field, h("button.danger", "Ban")),
    ),
  );
}

function log(commands) {
  const columns = [
    ["When", (command) => moment(command.given)],
    ["At sample", (command) => number(command.samples), "figure"],
    ["Command", (command) => command.kind],
    ["Result", (command) => command.answer ?? h("span.muted", "waits for the run"), "wraps"],
  ];
  return card(
    "How this run was steered",
    commands.length ? table(columns, commands.toReversed()) : empty("It has not been steered."),
  );
}
