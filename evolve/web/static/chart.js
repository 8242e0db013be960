// Charts, on uPlot. A series is {label, colour, kind, points}, and a point {x, y, href, title}.

import { fill, h } from "evolve/dom.js";
import { number } from "evolve/format.js";

const REACH = 24; // pixels within which the pointer picks a point
const LOOKS = {
  dots: { size: 5 },
  marks: { size: 10 },
  steps: { width: 2.25, size: 6, paths: uPlot.paths.stepped({ align: 1 }) },
  level: { width: 1.25, dash: [6, 5], paths: uPlot.paths.linear() },
};

/** An axis is {label, format, range, ticks, isLog}. */
export function chart(series, xAxis, yAxis, height = 300) {
  const shown = series.filter((each) => each.points.length);
  const area = h("div.plot", {
    role: "img",
    "aria-label": `${yAxis.label} against ${xAxis.label}`,
    "--height": `${height}px`,
  });
  whileShown(area, height, (width) => {
    const plot = new uPlot(
      { width, height, ...options(shown, xAxis, yAxis) },
      columns(shown),
      area,
    );
    const points = shown.flatMap((each) => each.points).filter((point) => point.title);
    pickPoints(plot, points);
    return plot;
  });
  const entry = (each) =>
    h(`span.${each.kind}`, { "--colour": `var(--${each.colour})` }, each.label);
  return [area, h("div.legend", shown.toReversed().map(entry))];
}

/** Makes the plot once its area has a width, and ends it when the area leaves the page. */
function whileShown(area, height, make) {
  const observer = new ResizeObserver(([{ contentRect }]) => {
    if (area.isConnected) {
      area.plot?.setSize({ width: contentRect.width, height });
      area.plot ??= make(contentRect.width);
    } else if (area.plot) {
      observer.disconnect();
      area.plot.destroy();
    }
  });
  observer.observe(area);
}

function options(series, xAxis, yAxis) {
  return {
    legend: { show: false },
    cursor: { show: false },
    padding: [10, 18, 0, 0],
    scales: { x: { time: false, ...scale(xAxis) }, y: scale(yAxis) },
    axes: [
      { ...axis(xAxis), space: 80, size: 30 },
      { ...axis(yAxis), space: 44, size: widestTick },
    ],
    series: [{}, ...series.map(look)],
  };
}

const scale = ({ range, isLog }) => ({
  distr: isLog ? 3 : 1,
  range: range ?? ((_, low, high) => padded(low, high)),
});

export function padded(low, high, share = 0.06) {
  const room = share * (high - low) || Math.abs(high) / 10 || 1;
  return [low - room, high + room];
}

function axis({ label, ticks, isLog, format = (value) => number(value, 9) }) {
  const { fontFamily } = getComputedStyle(document.body);
  return {
    label,
    labelSize: 22,
    labelFont: `12px ${fontFamily}`,
    font: `12px ${fontFamily}`,
    stroke: colour("muted"),
    grid: {
      stroke: colour("grid"),
      width: 1,
      filter: (_, splits) => splits.map((at) => (isLog && !isPowerOfTen(at) ? null : at)),
    },
    ticks: { show: false },
    values: (_, splits) => splits.map((value) => (value === null ? "" : format(value))),
    ...(ticks && { incrs: ticks }),
  };
}

const isPowerOfTen = (value) => value.toExponential(3).startsWith("1.000");
const widestTick = (_, labels) =>
  14 + 7.2 * Math.max(2, ...(labels ?? []).map((label) => label.length));

function look({ kind, colour: name }) {
  const { size, paths = () => null, ...line } = LOOKS[kind];
  const paint = colour(name);
  return {
    ...line,
    paths,
    stroke: paint,
    spanGaps: true,
    points: { show: Boolean(size), size, width: 0, fill: paint },
  };
}

/** A canvas cannot read the theme's variables, so an element resolves them at each drawing. */
const colour = (name) => (plot) => {
  plot.root.style.color = `var(--${name})`;
  return getComputedStyle(plot.root).color;
};

/** uPlot wants one sorted column of x, and for each series a column with gaps. */
function columns(series) {
  const rows = series
    .flatMap(({ points }, index) => points.map(({ x, y }) => ({ x, y, index })))
    .sort((a, b) => a.x - b.x);
  return [
    rows.map((row) => row.x),
    ...series.map((_, index) => rows.map((row) => (row.index === index ? row.y : null))),
  ];
}

function pickPoints(plot, points) {
  const tip = plot.over.appendChild(h("div.tip", { hidden: true }));
  const nearest = ({ offsetX, offsetY }) => {
    let found = { distance: REACH };
    for (const point of points) {
      const [left, top] = [plot.valToPos(point.x, "x"), plot.valToPos(point.y, "y")];
      const distance = Math.hypot(left - offsetX, top - offsetY);
      if (distance <= found.distance) found = { ...point, left, top, distance };
    }
    return found;
  };
  plot.over.onmousemove = (event) => {
    const { title, href, left, top } = nearest(event);
    tip.hidden = !title;
    plot.over.style.cursor = href ? "pointer" : "";
    Object.assign(fill(tip, h("span", title)).style, { left: `${left}px`, top: `${top}px` });
  };
  plot.over.onmouseleave = () => (tip.hidden = true);
  plot.over.onclick = (event) => nearest(event).href && location.assign(nearest(event).href);
}
