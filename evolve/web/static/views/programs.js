// Search and filter the programs.

import { h } from "evolve/dom.js";
import { number, words } from "evolve/format.js";
import { live } from "evolve/live.js";
import {
  card,
  empty,
  luckMark,
  notify,
  pager,
  programLink,
  statusBadge,
  table,
} from "evolve/parts.js";
import { route, withQuery } from "evolve/route.js";

const STATUSES = ["ok", "invalid", "timeout", "crashed", "gated", "pending", "banned"];
const MOST_METRICS = 4;
const TYPING_PAUSE = 200;

export async function programs(run, query) {
  const results = await live(
    () => run.load("programs", route().query),
    (found) => list(run, found),
  );
  const form = filters(run, query, await run.load("operators"));
  let timer;
  form.oninput = () => {
    const search = { ...Object.fromEntries(new FormData(form)), page: "" };
    history.replaceState(null, "", withQuery(search));
    clearTimeout(timer);
    timer = setTimeout(
      () => results.refresh().catch((error) => notify(error.message)),
      TYPING_PAUSE,
    );
  };
  return card("Programs", form, results);
}

function filters(run, query, operators) {
  const named = (names) => names.map((name) => [name, words(name)]);
  const islands = Array.from({ length: run.islands }, (_, island) => [island, `Island ${island}`]);
  const placeholder = "Search code and feedback, or enter #id";
  return h(
    "form.filters",
    { role: "search", onsubmit: (event) => open(run, event) },
    h("input", {
      type: "search",
      name: "text",
      value: query.text,
      placeholder,
      "aria-label": "Search",
    }),
    select("outcome", query, "Any status", named(STATUSES)),
    select("operator", query, "Any operator", named(operators)),
    select("island", query, "Any island", islands),
    select("order", query, "Best first", [["newest", "Newest first"]]),
  );
}

function open(run, event) {
  event.preventDefault();
  const id = event.target.elements.text.value.match(/^\s*#(\d+)\s*$/)?.[1];
  if (id) location.assign(run.href("program", id));
}

function select(name, query, any, options) {
  const option = ([value, label]) =>
    h("option", { value, selected: String(value) === query[name] }, label);
  return h("select", { name, "aria-label": name }, [["", any], ...options].map(option));
}

function list(run, found) {
  if (!found.rows.length) return empty("No program fits.");
  const names = new Set([run.objective, ...found.rows.flatMap((row) => Object.keys(row.metrics))]);
  const metric = (name) => [
    name,
    (row) => Object.hasOwn(row.metrics, name) && number(row.metrics[name]),
    "figure",
  ];
  const columns = [
    ["Program", (row) => programLink(run, row.id)],
    ["Status", statusBadge],
    ...[...names].slice(0, MOST_METRICS).map(metric),
    run.repeats > 1 && ["Seeds", (row) => `${row.repeats} of ${run.repeats}`, "figure"],
    ["Operator", (row) => row.operator],
    ["Parents", (row) => row.parents.map((id) => [programLink(run, id), " "])],
    ["Island", (row) => row.island, "figure"],
    ["Feedback", (row) => [luckMark(row), row.feedback], "rest"],
  ];
  return [table(columns.filter(Boolean), found.rows), pager(found, "program")];
}
