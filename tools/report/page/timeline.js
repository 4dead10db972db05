// Memory over time: the heap as a stack of categories, with lines for RSS and mappings.
/* global data, node, element, format, showTip, hideTip, swatch */
/* exported showTimeline */

const NAMED_CATEGORIES = 7; // page.css has a colour for each, and one for the rest
const PLOT = { height: 170, left: 68, right: 8, top: 8, bottom: 20 };

/**
 * @typedef {object} Series
 * @property {string} name
 * @property {string} colour
 * @property {number[]} values one for each point
 * @property {HTMLInputElement} [shown] only lines can be hidden
 */

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 */
function shape(tag, attributes, text = "") {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.textContent = text;
  return made;
}

/**
 * @param {Point[]} points
 * @returns {Series[]}
 */
function categorySeries(points) {
  const levels = points.map((point) => new Map(Object.entries(point.categories)));
  /** @type {Map<string, number>} */
  const highest = new Map();
  for (const level of levels) {
    level.forEach((bytes, name) => highest.set(name, Math.max(bytes, highest.get(name) || 0)));
  }
  const series = [...highest].sort((a, b) => b[1] - a[1]).slice(0, NAMED_CATEGORIES)
    .map(([name], index) => (
      { name, colour: `series${index}`, values: levels.map((level) => level.get(name) || 0) }));
  const rest = points.map((point, at) =>
    Math.max(0, series.reduce((left, one) => left - one.values[at], point.heap_bytes)));
  if (rest.some(Boolean)) {
    series.push({ name: "other heap", colour: `series${NAMED_CATEGORIES}`, values: rest });
  }
  return series;
}

/**
 * @param {Point[]} points
 * @returns {Series[]}
 */
function lineSeries(points) {
  return [
    { name: "RSS", colour: "faint", values: points.map((point) => point.rss_bytes) },
    { name: "mapped", colour: "grew", values: points.map((point) => point.mapped_bytes) },
  ].filter((line) => line.values.some(Boolean)).map((line) => ({
    ...line,
    shown: Object.assign(document.createElement("input"), { type: "checkbox", checked: true }),
  }));
}

/**
 * @param {Series[]} areas
 * @param {Series[]} lines
 */
function drawTimeline(areas, lines) {
  const { points, end_ms } = data.summary.timeline;
  const plot = node("#timeline .plot", HTMLElement);
  const width = plot.clientWidth - PLOT.left - PLOT.right;
  const end = Math.max(end_ms, points[points.length - 1].start_ms + 1);
  const heap = points.map((point) => point.heap_bytes);
  const highest = Math.max(4, ...heap, ...lines.flatMap((line) => line.values));
  const x = (/** @type {number} */ ms) => PLOT.left + (ms / end) * width;
  const y = (/** @type {number} */ bytes) =>
    PLOT.top + (1 - bytes / highest) * (PLOT.height - PLOT.top - PLOT.bottom);
  // However short a point is, it stays a pixel wide: it may hold the peak.
  const edges = [...points.map((point) => x(point.start_ms)), x(end)];
  const steps = (/** @type {number[]} */ values) => `M${edges[0]},${y(values[0])}` +
    values.map((value, at) => `V${y(value)}H${Math.max(edges[at + 1], edges[at] + 1)}`).join("");
  const svg = shape("svg", { height: PLOT.height, role: "img", "aria-label": "Memory over time" });

  const step = 2 ** Math.ceil(Math.log2(highest / 4));
  for (let bytes = 0; bytes <= highest; bytes += step) {
    svg.append(shape("path", { class: "grid", d: `M${x(0)},${y(bytes)}H${x(end)}` }),
      shape("text", { x: PLOT.left - 8, y: y(bytes) + 4, "text-anchor": "end" },
        format(bytes, "bytes")));
  }
  ["start", "middle", "middle", "middle", "end"].forEach((anchor, quarter) => {
    const ms = (end * quarter) / 4;
    svg.append(shape("text", { x: x(ms), y: PLOT.height - 4, "text-anchor": anchor },
      quarter ? format(ms * 1e6, "time") : "0"));
  });

  // Categories peak at different moments of a point, so their stack is scaled to the heap's peak.
  const sumBelow = (/** @type {number} */ count, /** @type {number} */ at) =>
    areas.slice(0, count).reduce((sum, area) => sum + area.values[at], 0);
  for (let count = areas.length; count > 0; count--) {
    const tops = heap.map((bytes, at) =>
      (bytes * sumBelow(count, at)) / (sumBelow(areas.length, at) || 1));
    svg.append(shape("path",
      { d: `${steps(tops)}V${y(0)}H${edges[0]}Z`, fill: `var(--${areas[count - 1].colour})` }));
  }
  for (const { values, colour } of lines) {
    svg.append(shape("path", { class: "trace", d: steps(values), stroke: `var(--${colour})` }));
  }

  svg.onmouseleave = hideTip;
  svg.onmousemove = (event) => {
    const position = event.clientX - svg.getBoundingClientRect().left;
    const at = Math.max(0, edges.slice(0, -1).filter((edge) => edge <= position).length - 1);
    showTip(event, [
      `${format(points[at].start_ms * 1e6, "time")}: heap up to ${format(heap[at], "bytes")}`,
      ...[...areas, ...lines].filter((one) => one.values[at]).map((one) =>
        element("span", swatch(one.colour), `${format(one.values[at], "bytes")} ${one.name}`)),
    ]);
  };
  plot.replaceChildren(svg);
}

function showTimeline() {
  const { timeline, processes } = data.summary;
  if (!timeline.points.length) {
    node("#timeline", HTMLElement).hidden = true;
    return;
  }
  if (processes.length > 1) {
    node("#timeline h2", HTMLElement).append(`, in the largest process (${timeline.pid})`);
  }
  const areas = categorySeries(timeline.points);
  const lines = lineSeries(timeline.points);
  const draw = () => drawTimeline(areas, lines.filter(({ shown }) => shown && shown.checked));
  const legend = node("#timeline .legend", HTMLElement);
  legend.append(...[...areas, ...lines].map(({ shown, colour, name }) =>
    element(shown ? "label" : "span", shown || "", swatch(colour), name)));
  legend.onchange = draw;
  addEventListener("resize", draw);
  draw();
}
