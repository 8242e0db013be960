// Shows the view that the address names, and keeps it up to date.

import { fill } from "evolve/dom.js";
import { header } from "evolve/header.js";
import { refresh, replace } from "evolve/live.js";
import { card, notify, prose } from "evolve/parts.js";
import { route } from "evolve/route.js";
import { isReport, load, takeToken } from "evolve/source.js";
import { diff, program, sample } from "evolve/views/details.js";
import { lessons } from "evolve/views/lessons.js";
import { lineage } from "evolve/views/lineage.js";
import { overview } from "evolve/views/overview.js";
import { population } from "evolve/views/population.js";
import { programs } from "evolve/views/programs.js";
import { runs } from "evolve/views/runs.js";
import { samples } from "evolve/views/samples.js";
import { steering } from "evolve/views/steering.js";

const VIEWS = {
  overview,
  programs,
  program,
  diff,
  lineage,
  population,
  samples,
  sample,
  lessons,
  steering,
};
const SHORTEST_WAIT = 2000;
const WAIT_PER_WORK = 50; // so that watching takes little from a run on the same machine

const main = document.querySelector("main");
let shown = {};

async function show() {
  takeToken();
  const place = route();
  const [before, current] = [shown, (shown = { path: location.hash.split("?")[0] })];
  main.ariaBusy = true;
  const content = await contentOf(place, current).catch((error) =>
    card("Nothing to show", prose(error.message)),
  );
  if (shown !== current) return;
  showHeader();
  if (current.path === before.path) {
    replace(main, content);
  } else {
    fill(main, content);
    scrollTo(0, 0);
    if (before.path !== undefined) main.focus({ preventScroll: true });
  }
  main.ariaBusy = false;
}

async function contentOf({ run, view, names, query }, current) {
  if (!run) {
    const latest = (await load("runs")).at(-1);
    if (!latest) return runs(query);
    history.replaceState(null, "", `#/${(run = latest.id)}`);
  }
  if (run === "runs") return runs(query);
  if (!Object.hasOwn(VIEWS, view)) throw new Error("This address names no view.");
  current.pulse = await load(`${run}/pulse`);
  return VIEWS[view](about(current.pulse), query, ...names);
}

/** What every view knows of its run. */
function about(pulse) {
  const [objective, direction] = pulse.objectives[0];
  return {
    ...pulse,
    objective,
    sign: direction === "max" ? 1 : -1,
    href: (...parts) => `#/${[pulse.id, ...parts].join("/")}`,
    load: (path, search) => load(`${pulse.id}/${path}`, search),
  };
}

function showHeader() {
  document.title = shown.pulse ? `${shown.pulse.task}, run ${shown.pulse.id} · evolve` : "evolve";
  replace(
    document.querySelector("header"),
    header(shown.pulse && about(shown.pulse), route().view),
  );
}

async function update() {
  const current = shown;
  const pulse = current.pulse && (await load(`${current.pulse.id}/pulse`));
  if (pulse && JSON.stringify(pulse) === JSON.stringify(current.pulse)) return;
  if ((await refresh()) && pulse && shown === current) {
    current.pulse = pulse;
    showHeader();
  }
}

async function look() {
  if (!document.hidden) await update().catch((error) => notify(error.message));
}

async function follow() {
  const start = performance.now();
  await look();
  const work = performance.now() - start;
  setTimeout(follow, Math.min(Math.max(SHORTEST_WAIT, WAIT_PER_WORK * work), 30_000));
}

addEventListener("hashchange", show);
await show();
if (!isReport) {
  addEventListener("steered", look);
  document.addEventListener("visibilitychange", look);
  setTimeout(follow, SHORTEST_WAIT);
}
