// Parts of a view that follow the run.

import { fill, h } from "evolve/dom.js";

const FOCUSABLE = "a, button, input, select, [tabindex]";

/** An element that is drawn again when what `read` gives has changed. */
export async function live(read, draw) {
  const region = h("div.live.stack");
  let shown;
  let turns = 0;
  region.refresh = async () => {
    const turn = ++turns;
    const data = await read();
    const text = JSON.stringify(data);
    if (text === shown || turn < turns) return; // a slow answer must not replace a later one
    shown = text;
    replace(region, await draw(data));
  };
  await region.refresh();
  return region;
}

/** Returns false if it had to leave out a part in which the reader has selected text. */
export async function refresh() {
  const selection = getSelection();
  const regions = [...document.querySelectorAll(".live")];
  const free = regions.filter(
    (region) => selection.isCollapsed || !selection.containsNode(region, true),
  );
  for (const region of free) await region.refresh();
  return free.length === regions.length;
}

/** New children, with the keyboard's focus and each inner scroll position where they were. */
export function replace(region, children) {
  const all = (selector) => [...region.querySelectorAll(selector)];
  const focused = all(FOCUSABLE).indexOf(document.activeElement);
  const scrolled = all(".scrolls").map((each) => [each.scrollLeft, each.scrollTop]);
  fill(region, children);
  all(".scrolls").forEach((each, index) => scrolled[index] && each.scrollTo(...scrolled[index]));
  all(FOCUSABLE)[focused]?.focus({ preventScroll: true });
}
