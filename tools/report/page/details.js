// The panels below the main table: histograms of sizes, and the lists of the summary.
/* global data, isDiff, node, element, format, percent, showTip, hideTip, sortableTable */
/* exported showDetails */

const BAR_HEIGHT = 128;

/**
 * @param {string} title
 * @param {HTMLElement} content
 */
function addPanel(title, content, wide = false) {
  const heading = element("h2", isDiff ? `${title}, in the newer profile` : title);
  const panel = element(wide ? "section.wide" : "section", heading, content);
  node("#details", HTMLElement).append(panel);
}

/**
 * @param {string} title
 * @param {Bucket[]} buckets the non-empty ones, smallest first
 */
function addHistogram(title, buckets) {
  if (!buckets.length) return;
  const most = Math.max(...buckets.map(({ count }) => count));
  const total = buckets.reduce((sum, { count }) => sum + count, 0);
  const counts = new Map(buckets.map(({ min_bytes, count }) => [min_bytes, count]));
  const sizes = [buckets[0].min_bytes];
  for (let size = sizes[0]; size < buckets[buckets.length - 1].min_bytes;) {
    sizes.push((size = size * 2 || 1));
  }
  const stride = Math.ceil(sizes.length / 12);
  addPanel(title, element("div.histogram", ...sizes.map((size, index) => {
    const count = counts.get(size) || 0;
    const bar = element("i");
    bar.style.height = `${Math.ceil((BAR_HEIGHT * count) / most)}px`;
    const short = format(size, "bytes").replace(/(\.0+)? |i?B/g, "");
    const column = element("div", bar, element("span", index % stride ? "" : short));
    column.onmouseleave = hideTip;
    column.onmousemove = (event) => showTip(event, [
      size > 1 ? `${format(size, "bytes")} to under ${format(size * 2, "bytes")}` : `${size} B`,
      `${format(count, "count")} calls (${percent(count, total)})`,
    ]);
    return column;
  })));
}

/**
 * Leaves out rows and columns of zeros, and a list that has no others.
 * @template {object} T
 * @param {string} title
 * @param {T[]} rows
 * @param {(row: T) => string[]} describe
 * @param {Record<string, string>} titles by key, whose ending gives the unit; sorted by the first
 */
function addList(title, rows, describe, titles) {
  const columns = Object.entries(titles).map(([key, name]) => {
    const unit = key.endsWith("bytes") ? "bytes" : key.endsWith("_ns") ? "time" : "count";
    const value = (/** @type {T} */ row) => Number(Reflect.get(row, key));
    return { title: name, value, text: (/** @type {T} */ row) => format(value(row), unit) };
  }).filter((column) => rows.some(column.value));
  const filled = rows.filter((row) => columns.some((column) => column.value(row)));
  if (!filled.length) return;
  addPanel(title, sortableTable(filled, "name", describe, columns, { column: 0 }),
    columns.length > 2);
}

/**
 * @param {string} title
 * @param {Figures} counts
 */
function addCounts(title, counts) {
  const rows = Object.entries(counts)
    .map(([name, count]) => ({ name: name.replace(/_/g, " "), count }));
  addList(title, rows, ({ name }) => [name], { count: "count" });
}

function showDetails() {
  const { summary } = data;
  const calls = {
    alloc_bytes: "allocated", allocs: "allocs", live_bytes: "live",
    copies: "copies", copy_bytes: "copied",
  };
  addHistogram("Allocations by size", summary.sizes.allocs);
  addHistogram("Copies by size", summary.sizes.copies);
  addList("Categories", summary.categories, ({ name }) => [name], {
    max_bytes: "max", recent_max_bytes: "max since the dump before", avg_bytes: "average",
    live_bytes: "live",
  });
  if (summary.threads.length > 1) {
    addList("Threads", summary.threads,
      ({ name, tid, threads }) => [name, tid ? String(tid) : `${threads} ended threads`],
      { ...calls, alloc_time_ns: "time allocating", copy_time_ns: "time copying" });
  }
  if (summary.processes.length > 1) {
    addList("Processes", summary.processes,
      ({ name, pid, ending, command }) => [name, `${pid}, ${ending}: ${command}`],
      { peak_bytes: "peak heap", rss_peak_bytes: "peak RSS", ...calls });
  }
  addList("Failed allocations", summary.failures,
    ({ name, place, cause }) => [name, `${place} (${cause})`], { count: "count" });
  if (summary.rss) {
    addList(`Resident memory at the dump: ${format(summary.rss.bytes, "bytes")}`,
      summary.rss.parts, ({ title }) => [title], { bytes: "size" });
  }
  addList("mtrack's own memory", summary.own_memory, ({ name }) => [name],
    { max_bytes: "max", live_bytes: "live" });
  addCounts("Outcomes of realloc", summary.reallocs);
  addCounts("Gaps: what could not be attributed", summary.gaps);
}
