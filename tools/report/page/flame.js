// The flame graph: drawing, zooming and searching.
/* global data, isDiff, node, printable, element, format, formatChange, percent, showTip, hideTip,
   swatch, makeTabs, firstMetric, weighTree, rootBox, matchedWeight */
/* exported showFlame */

const ROW_HEIGHT = 19;
const NARROWEST = 1; // pixels; narrower boxes are drawn as one block
const MOST_ROWS = 400; // browsers limit a canvas's height; zooming in shows what lies deeper
const MOST_CALLERS = 8; // rows kept above the box that is zoomed to
const ORIGINS = ["program", "library", "plumbing"]; // enum mt_flame_origin

/** @typedef {{ box: Box, x: number, width: number, crowd?: boolean }} Placed */

/**
 * Places `focus` across the width, its nearest callers above it and what it calls below.
 * @param {Box} focus
 * @param {number} width
 */
function placeBoxes(focus, width) {
  /** @type {Placed[][]} */
  const rows = [[{ box: focus, x: 0, width }]];
  for (let box = focus.parent; box && rows.length <= MOST_CALLERS; box = box.parent) {
    rows.unshift([{ box, x: 0, width }]);
  }
  const scale = width / focus.weight;
  while (rows.length < MOST_ROWS) {
    /** @type {Placed[]} */
    const row = [];
    for (const { box, x: start, crowd } of rows[rows.length - 1]) {
      let x = start, narrow = 0;
      for (const child of crowd ? [] : box.children()) {
        const size = child.weight * scale;
        if (size < NARROWEST) {
          narrow += size;
        } else {
          row.push({ box: child, x, width: size });
          x += size;
        }
      }
      if (narrow >= NARROWEST) row.push({ box, x, width: narrow, crowd: true });
    }
    if (!row.length) break;
    rows.push(row);
  }
  return rows;
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Placed[][]} rows
 * @param {boolean[]} matches by label
 */
function paintBoxes(canvas, rows, matches) {
  const style = getComputedStyle(canvas);
  const colours = new Map([...ORIGINS, "match", "more", "less", "text", "line"]
    .map((name) => [name, style.getPropertyValue(`--${name}`)]));
  const context = canvas.getContext("2d");
  if (!context) return;
  canvas.style.height = `${rows.length * ROW_HEIGHT}px`;
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = `11px ${style.getPropertyValue("--mono")}`;
  const letter = context.measureText("m").width;
  const use = (/** @type {string} */ name) => (context.fillStyle = colours.get(name) || "");

  rows.forEach((row, depth) => {
    for (const { box, x, width, crowd } of row) {
      const [name, , origin] = data.labels[box.label];
      const change = box.now - box.base;
      const own = !isDiff ? ORIGINS[origin] : change > 0 ? "more" : change ? "less" : "plumbing";
      use(crowd ? "line" : matches[box.label] ? "match" : own);
      context.globalAlpha = 1 - ((box.label * 0.618) % 1) * 0.4; // tells neighbours apart
      context.fillRect(x, depth * ROW_HEIGHT, width > 3 ? width - 1 : width, ROW_HEIGHT - 1);
      context.globalAlpha = 1;

      const room = Math.floor((width - 8) / letter);
      if (room < 3) continue;
      const text = crowd ? "(too narrow to draw)" : printable(name.slice(0, room + 1));
      use("text");
      context.fillText(text.length > room ? `${text.slice(0, room - 1)}…` : text,
        x + 4, depth * ROW_HEIGHT + 13, width - 8);
    }
  });
}

/**
 * @param {Box} box
 * @param {Box} root
 * @param {Unit} unit
 */
function describeBox(box, root, unit) {
  return isDiff
    ? `${formatChange(box.now - box.base, unit)} ` +
      `(${format(box.base, unit)} → ${format(box.now, unit)})`
    : `${format(box.now, unit)} (${percent(box.now, root.now)})`;
}

function showFlame() {
  const canvas = node("#flame canvas", HTMLCanvasElement);
  const search = node("#flame [type=search]", HTMLInputElement);
  const inverted = node("#flame [type=checkbox]", HTMLInputElement);
  const reset = node("#flame .reset", HTMLButtonElement);
  const first = firstMetric();
  let metric = data.metrics[first];
  /** @type {Weights} */ let weights;
  /** @type {Box} */ let root;
  /** @type {Box} */ let focus;
  /** @type {Placed[][]} */ let rows = [];

  function draw() {
    const query = search.value.trim().toLowerCase();
    const matches = query
      ? data.labels.map(([name], label) => label > 0 && name.toLowerCase().includes(query)) : [];
    let status = `${data.labels[focus.label][0]}: ${describeBox(focus, root, metric.unit)}`;
    if (!root.weight) {
      status = "No stack changed.";
    } else if (query) {
      const weight = matchedWeight(weights, matches);
      status = `matched: ${format(weight, metric.unit)} (${percent(weight, root.weight)})`;
    }
    node("#flame output", HTMLElement).replaceChildren(element("div.name", status));
    reset.disabled = focus === root;
    rows = root.weight ? placeBoxes(focus, canvas.clientWidth) : [];
    paintBoxes(canvas, rows, matches);
  }

  /** @param {Box} box */
  function zoom(box) {
    focus = box;
    hideTip();
    draw();
    node("#flame .scroll", HTMLElement).scrollTop = 0;
  }

  function rebuild() {
    root = rootBox(weights, inverted.checked);
    zoom(root);
  }

  /** @param {MouseEvent} event */
  function boxUnder({ offsetX, offsetY }) {
    const row = rows[Math.floor(offsetY / ROW_HEIGHT)] || [];
    const placed = row.find(({ x, width }) => offsetX >= x && offsetX < x + width);
    return placed && !placed.crowd ? placed.box : null;
  }

  canvas.onclick = (event) => {
    const box = boxUnder(event);
    if (box) zoom(box);
  };
  canvas.onmousemove = (event) => {
    const box = boxUnder(event);
    if (!box) return hideTip();
    const [name, place] = data.labels[box.label];
    showTip(event, [name, element("span.faint", place),
      `${metric.title}: ${describeBox(box, root, metric.unit)}`]);
  };
  canvas.onmouseleave = hideTip;
  search.oninput = draw;
  inverted.onchange = rebuild;
  reset.onclick = () => zoom(root);
  addEventListener("keydown", (event) => event.key === "Escape" && zoom(root));
  addEventListener("resize", draw);
  matchMedia("(prefers-color-scheme: dark)").onchange = draw;

  const legend = isDiff ? { more: "grew", less: "shrank" }
    : { program: "program", library: "libraries", plumbing: "runtime and wrappers" };
  node("#flame .legend", HTMLElement).append(
    ...Object.entries(legend).map(([colour, name]) => element("span", swatch(colour), name)));
  makeTabs("#flame .tabs", data.metrics.map(({ title }) => title), first, (index) => {
    metric = data.metrics[index];
    weights = weighTree(metric.key);
    rebuild();
  });
}
