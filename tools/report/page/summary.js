// The top of the page: the run, the four main answers, and what needs attention.
/* global data, isDiff, node, printable, element, format, formatChange, figure, shareBar */
/* exported showSummary */

const SITES_IN_A_CARD = 3;

function showHeader() {
  const { processes, sampling } = data.summary;
  const first = processes[0];
  const chips = [
    processes.length > 1 ? `${format(processes.length, "count")} processes` : first.ending,
    sampling.estimated ? `estimates, sampled every ${format(sampling.sample_bytes, "bytes")}`
      : "exact",
  ];
  if (processes.length === 1) chips.splice(1, 0, format(first.elapsed_ms * 1e6, "time"));
  if (isDiff) chips.unshift("change from the base");
  const command = node("#command", HTMLElement);
  command.textContent = command.title = printable(first.command || first.name);
  document.title = `${printable(first.name)} – mtrack`;
  node("#chips", HTMLElement).append(...chips.map((chip) => element("span", chip)));
}

/**
 * The sites with the most of one figure.
 * @param {string} key
 */
function leaders(key) {
  const metric = data.metrics.findIndex((candidate) => candidate.key === key);
  if (metric < 0) return [];
  const weigh = (/** @type {Row} */ row) => Math.abs(figure(row, metric));
  const rows = data.tables.site.filter(weigh).sort((a, b) => weigh(b) - weigh(a));
  const whole = rows.reduce((sum, row) => sum + weigh(row), 0);
  return rows.slice(0, SITES_IN_A_CARD).map((row) => {
    const amount = (isDiff ? formatChange : format)(figure(row, metric), data.metrics[metric].unit);
    const name = element("span.name", row[0], element("span.faint", ` ${row[1]}`));
    name.title = name.textContent || "";
    return shareBar(element("div.share", name, element("span", amount)), weigh(row), whole);
  });
}

/**
 * @param {string} title
 * @param {string} total a key of the totals
 * @param {string} key the same figure's key in a site
 * @param {Unit} unit
 * @param {string} aside
 */
function card(title, total, key, unit, aside) {
  const { totals, base, sampling } = data.summary;
  const now = totals[total];
  const error = sampling.estimated && sampling.standard_error[total];
  let headline = element("strong", (sampling.estimated ? "≈" : "") + format(now, unit));
  if (base) {
    const change = now - base.totals[total];
    headline = element("strong", formatChange(change, unit));
    if (change) headline.className = change > 0 ? "grew" : "shrank";
    aside = `${format(base.totals[total], unit)} → ${format(now, unit)}`;
  }
  return element("div.card", element("h2", title), headline,
    error ? `± ${format(error, unit)}` : "", element("p.faint", aside), ...leaders(key));
}

function showCards() {
  const { totals, processes } = data.summary;
  const rss = processes.reduce((most, process) => Math.max(most, process.rss_peak_bytes), 0);
  const ended = processes.every((process) => ["exit", "exec", "death"].includes(process.trigger));
  const bytes = (/** @type {string} */ key) => format(totals[key], "bytes");
  const mapped = totals.mapped_bytes ? `, and ${bytes("mapped_bytes")} mapped` : "";
  node("#cards", HTMLElement).append(
    card(processes.length > 1 ? "Largest peak heap" : "Peak heap", "peak_bytes", "at_peak_bytes",
      "bytes", rss ? `peak RSS ${format(rss, "bytes")}` : "RSS unknown"),
    card(ended ? "Live at the end" : "Live at the dump", "live_bytes", "live_bytes", "bytes",
      `in ${format(totals.live_blocks, "count")} blocks${mapped}`),
    card("Allocations", "allocs", "allocs", "count", `of ${bytes("alloc_bytes")} in all`),
    card("Copied", "copy_bytes", "copy_bytes", "bytes",
      `and ${bytes("realloc_moved_bytes")} moved by realloc`),
  );
}

function showFindings() {
  const { findings, limits, rss } = data.summary;
  const place = node("#findings", HTMLElement);
  for (const limit of limits) {
    const verdict = `Limit ${limit.limit} is ${limit.broken ? "broken" : "kept"}: `;
    place.append(element(`div.finding.${limit.broken ? "broken" : "kept"}`, element("b", verdict),
      `${format(limit.value, "count")}, with ${format(limit.allowed, "count")} allowed.`));
  }
  for (const finding of findings) {
    place.append(element("div.finding", element("b", finding.name),
      element("span.faint", ` ${finding.place} `), finding.evidence));
  }
  if (rss && rss.advice) place.append(element("div.finding", rss.advice));
}

function showSummary() {
  showHeader();
  showCards();
  showFindings();
  for (const notice of data.summary.notices) {
    node("#notices", HTMLElement).append(element("li", notice));
  }
}
