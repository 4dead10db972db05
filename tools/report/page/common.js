// The data, and the helpers that every part of the page uses. The scripts share one scope.
/* exported data, isDiff, node, printable, element, format, formatChange, percent, figure,
   showTip, hideTip, swatch, makeTabs, shareBar, firstMetric */
"use strict";

/** @type {PageData} */
const data = JSON.parse(node("#data", HTMLElement).textContent || "");
const isDiff = data.samples.length > 1;

// Tabs and columns start with these.
const LEADING = ["at_peak_bytes", "live_bytes", "allocs", "alloc_bytes", "copy_bytes", "copies"];
for (const key of LEADING.reverse()) {
  data.metrics.sort((a, b) => Number(b.key === key) - Number(a.key === key));
}

/**
 * @template T
 * @param {string} selector
 * @param {new () => T} type
 * @returns {T}
 */
function node(selector, type) {
  const found = document.querySelector(selector);
  if (!(found instanceof type)) throw new Error(`no ${selector} on the page`);
  return found;
}

/**
 * Spells out control characters, and those that would reorder the text around them.
 * @param {string} text
 */
function printable(text) {
  return text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, (character) => {
    const code = character.charCodeAt(0).toString(16);
    return code.length > 2 ? `\\u${code}` : `\\x${code.padStart(2, "0")}`;
  });
}

/**
 * The only way in which names reach the document: as text nodes, never as markup.
 * @param {string} tagAndClasses such as "td.name"
 * @param {(Node | string)[]} children
 */
function element(tagAndClasses, ...children) {
  const [tag, ...classes] = tagAndClasses.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  made.append(...children.map((child) => (typeof child === "string" ? printable(child) : child)));
  return made;
}

/**
 * @param {number} value
 * @param {Unit} unit
 */
function format(value, unit) {
  if (unit === "count") return value.toLocaleString("en-US");
  const step = unit === "bytes" ? 1024 : 1000;
  const names = unit === "bytes" ? ["B", "KiB", "MiB", "GiB", "TiB"] : ["ns", "µs", "ms", "s"];
  let power = 0;
  for (; value >= step && power < names.length - 1; power++) value /= step;
  const decimals = power === 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return `${value.toFixed(decimals)} ${names[power]}`;
}

/**
 * @param {number} change
 * @param {Unit} unit
 */
function formatChange(change, unit) {
  return (change > 0 ? "+" : change < 0 ? "−" : "") + format(Math.abs(change), unit);
}

/**
 * @param {number} part
 * @param {number} whole
 */
function percent(part, whole) {
  return `${(whole ? (100 * part) / whole : 0).toFixed(1)}%`;
}

/**
 * A row's figure, or in a diff its change.
 * @param {Row} row
 * @param {number} metric an index of data.metrics
 */
function figure(row, metric) {
  const { slot } = data.metrics[metric];
  return row[5][slot] - (row[6] ? row[6][slot] : 0);
}

/** The index of the metric to start with: --sort, or else the most telling one with any figure. */
function firstMetric() {
  const usual = isDiff ? ["live_bytes", "at_peak_bytes"] : ["at_peak_bytes"];
  for (const key of [data.metric, ...usual, "alloc_bytes", "copy_bytes"]) {
    const index = data.metrics.findIndex((metric) => metric.key === key);
    if (index >= 0 && data.tables.site.some((row) => figure(row, index))) return index;
  }
  return 0;
}

/**
 * Shades the left part of an element.
 * @param {HTMLElement} target
 * @param {number} part
 * @param {number} whole
 */
function shareBar(target, part, whole) {
  target.style.setProperty("--part", percent(Math.abs(part), whole));
  return target;
}

/** @param {string} colour a custom property of page.css, without the dashes */
function swatch(colour) {
  const made = element("i.swatch");
  made.style.background = `var(--${colour})`;
  return made;
}

/**
 * @param {MouseEvent} event
 * @param {(Node | string)[]} lines
 */
function showTip(event, lines) {
  const tip = node("#tip", HTMLElement);
  tip.replaceChildren(...lines.map((line) => element("div", line)));
  tip.hidden = false;
  tip.style.left = "0";
  tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 24)}px`;
  tip.style.top = `${Math.min(event.clientY + 18, innerHeight - tip.offsetHeight - 8)}px`;
}

function hideTip() {
  node("#tip", HTMLElement).hidden = true;
}

/**
 * Fills `selector` with buttons of which one is pressed, and presses the first choice.
 * @param {string} selector
 * @param {string[]} titles
 * @param {number} first
 * @param {(index: number) => void} choose
 */
function makeTabs(selector, titles, first, choose) {
  const buttons = titles.map((title) => element("button", title));
  buttons.forEach((button, index) => {
    button.onclick = () => {
      for (const other of buttons) other.setAttribute("aria-pressed", String(other === button));
      choose(index);
    };
  });
  node(selector, HTMLElement).append(...buttons);
  buttons[first].click();
}
