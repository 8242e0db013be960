// The bar at the top: which run this is, its views, and the theme.

import { h } from "evolve/dom.js";
import { stateBadge } from "evolve/parts.js";

const TABS = {
  overview: "Overview",
  programs: "Programs",
  lineage: "Lineage",
  population: "Population",
  samples: "Samples",
  lessons: "Lessons",
  steering: "Steering",
};
const TAB_OF = { program: "programs", diff: "programs", sample: "samples" };
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const root = document.documentElement;

export function header(run, view) {
  const tab = ([name, label]) =>
    h(
      "a",
      { href: run.href(name), "aria-current": (TAB_OF[view] ?? view) === name && "page" },
      label,
    );
  return [
    h("a.brand", { href: "#/runs", title: "All runs" }, "evolve"),
    run && h("h1", run.task, h("span.muted", `run ${run.id}`), stateBadge(run.state)),
    h("nav", { "aria-label": "Views" }, run && Object.entries(TABS).map(tab)),
    h("a.quiet", { href: "#/runs" }, "All runs"),
    h("button.theme", {
      onclick: switchTheme,
      "aria-label": "Switch between light and dark",
      title: "Light or dark",
    }),
  ];
}

function switchTheme() {
  const isDark = (root.style.colorScheme || (prefersDark.matches ? "dark" : "light")) === "dark";
  localStorage.setItem("theme", (root.style.colorScheme = isDark ? "light" : "dark"));
  recolour();
}

const recolour = () => document.querySelectorAll(".plot").forEach((each) => each.plot?.redraw());

root.style.colorScheme = localStorage.getItem("theme") ?? "";
prefersDark.addEventListener("change", recolour);
