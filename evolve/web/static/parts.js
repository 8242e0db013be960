// The small pieces that views are made of.

import { fill, h } from "evolve/dom.js";
import { count, number, signed, words } from "evolve/format.js";
import { route, withQuery } from "evolve/route.js";
import { PAGE } from "evolve/source.js";

export const SEED = 1;
const ALIVE = ["running", "paused"];
let noticeTimer;

/** A title may be a list: the title, and what stands at its right. */
export function card(title, ...children) {
  const [name, ...asides] = [title].flat();
  return h("section.card", h("div.head", h("h2", name), asides), children);
}

/** Words in backticks are set as code. */
export const prose = (text) =>
  h(
    "p",
    text.split("`").map((part, index) => (index % 2 ? h("code", part) : part)),
  );
export const empty = (text) => h("div.empty", prose(text));
export const note = (...children) => h("p.note", children);
export const programLink = (run, id) => h("a.id", { href: run.href("program", id) }, `#${id}`);
export const outcomeBadge = (outcome) =>
  h("span.badge", { "data-outcome": outcome }, words(outcome));
export const statusBadge = (program) => outcomeBadge(program.banned ? "banned" : program.status);
export const isAlive = (run) => ALIVE.includes(run.state);

export function stateBadge(state) {
  const [kind] = state.split(":");
  const hasEnded = ![...ALIVE, "failed", "killed", "interrupted"].includes(kind);
  return h("span.badge", { "data-state": kind, title: state }, hasEnded ? "ended" : kind);
}

/** The change from one score to another, coloured by whether it is for the better. */
export function gain(run, before, after) {
  if (before == null || after == null) return "";
  const change = after - before;
  return h(
    `span.${["worse", "muted", "better"][Math.sign(change * run.sign) + 1]}`,
    change ? signed(change) : "same",
  );
}

/** A column is [heading, cell of a row, class]. */
export function table(columns, rows) {
  const cells = (tag, content) =>
    h(
      "tr",
      columns.map((column) => h(`${tag}.${column[2] ?? ""}`, content(column))),
    );
  const body = rows.map((row, index) => cells("td", ([, cell]) => cell(row, index)));
  return h(
    "div.scrolls",
    h(
      "table",
      h(
        "thead",
        cells("th", ([heading]) => heading),
      ),
      h("tbody", body),
    ),
  );
}

/** Links that set one value of the address's query. */
export function choice(key, labels, chosen) {
  const link = ([value, label]) =>
    h(
      "a",
      { href: withQuery({ [key]: value }), "aria-current": value === chosen && "true" },
      label,
    );
  return h("div.choice", Object.entries(labels).map(link));
}

export function pager({ count: total, missing }, noun) {
  const [page, last] = [Number(route().query.page ?? 1), Math.ceil(total / PAGE)];
  return h(
    "div.pager",
    h(
      "span.muted",
      count(total, noun),
      missing > 0 && `; this report leaves out ${number(missing)} of the run's`,
    ),
    page > 1 && h("a", { href: withQuery({ page: page - 1 }) }, "Previous"),
    last > 1 && h("span.muted", `page ${page} of ${number(last)}`),
    page < last && h("a", { href: withQuery({ page: page + 1 }) }, "Next"),
  );
}

/** As an image, an SVG runs no script and loads nothing. */
export function picture({ svg, error }, caption) {
  if (error) return note(`The picture of ${caption} failed: ${error}`);
  const onerror = (event) => event.target.replaceWith(note("The task's picture is not valid SVG."));
  const source = `data:image/svg+xml,${encodeURIComponent(svg.toWellFormed())}`;
  return h(
    "figure",
    h("img", { src: source, alt: `The solution of ${caption}`, onerror }),
    h("figcaption", caption),
  );
}

export function notify(text) {
  const notice = fill(document.getElementById("notice"), prose(text));
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => fill(notice), 8000);
}

// Says why a program ranks below others with worse scores.
export function luckMark({ handicap }) {
  const title = "It did not beat the leader on fresh seeds, and ranks by that.";
  return handicap > 0 && h("span.muted", { title }, "unconfirmed ");
}
