// Sortable tables. Only the rows on show are in the document.
/* global data, isDiff, node, element, format, formatChange, figure, shareBar, makeTabs,
   firstMetric */
/* exported showSites, sortableTable */

const FIRST_ROWS = 15;
const MORE_ROWS = 200;

/**
 * @template T
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: T) => number} value
 * @property {(row: T) => string} text
 * @property {boolean} [signed] a change, which is ranked by its size
 */

/**
 * A column of names, then columns of figures.
 * @template T
 * @param {T[]} rows
 * @param {string} title of the names
 * @param {(row: T) => string[]} describe a name and a remark
 * @param {Column<T>[]} columns
 * @param {{ column: number, ascending?: boolean }} order kept up to date; -1 is the names
 * @param {(row: T) => void} [choose] called for a click on a row
 */
function sortableTable(rows, title, describe, columns, order, choose) {
  const holder = element("div.rows");
  let limit = FIRST_ROWS;

  /**
   * @param {string} text
   * @param {number} index
   */
  function heading(text, index) {
    const cell = element(index < 0 ? "th.text" : "th", element("button", text));
    if (index === order.column) {
      cell.setAttribute("aria-sort", order.ascending ? "ascending" : "descending");
    }
    cell.onclick = () => {
      order.ascending = index === order.column ? !order.ascending : index < 0;
      order.column = index;
      render();
      holder.querySelectorAll("button")[index + 1].focus();
    };
    return cell;
  }

  /**
   * @param {T} row
   * @param {number} whole the sum of the sorted column
   */
  function line(row, whole) {
    const [name, remark = ""] = describe(row);
    const first = element("td.name", name, element("span.faint", ` ${remark}`));
    first.title = first.textContent || "";
    const made = element("tr", first, ...columns.map((column, index) => {
      const value = column.value(row);
      const cell = element(value ? "td" : "td.faint", column.text(row));
      if (value) cell.title = format(value, "count");
      if (value && column.signed) cell.className = value > 0 ? "grew" : "shrank";
      if (index === order.column) shareBar(cell, value, whole).classList.add("sorted");
      return cell;
    }));
    if (choose) made.onclick = () => choose(row);
    return made;
  }

  function render() {
    const column = columns[order.column];
    const size = (/** @type {T} */ row) => (column ? Math.abs(column.value(row)) : 0);
    const sign = order.ascending ? 1 : -1;
    const whole = rows.reduce((sum, row) => sum + size(row), 0);
    const shown = rows.map((row) => ({ row, key: column ? size(row) : describe(row)[0] }))
      .sort((a, b) => (a.key < b.key ? -sign : a.key > b.key ? sign : 0)).slice(0, limit);
    const more = element("button", `Show more (${format(rows.length, "count")} rows in all)`);
    more.hidden = rows.length <= limit;
    more.onclick = () => {
      limit += MORE_ROWS;
      render();
    };
    holder.replaceChildren(element("table",
      element("thead", element("tr", heading(title, -1),
        ...columns.map((one, index) => heading(one.title, index)))),
      element("tbody", ...shown.map(({ row }) => line(row, whole)))), more);
  }

  render();
  return holder;
}

/** @returns {Column<Row>[]} */
function siteColumns() {
  /** @type {Column<Row>[]} */
  const columns = data.metrics.map(({ title, unit }, metric) => ({
    title,
    value: (row) => figure(row, metric),
    text: (row) => (isDiff ? formatChange : format)(figure(row, metric), unit),
    signed: isDiff,
  }));
  if (!isDiff) {
    columns.splice(1, 0, {
      title: "own max",
      value: (row) => row[3],
      text: (row) => (row[3] ? (row[4] ? "≥ " : "") + format(row[3], "bytes") : "–"),
    });
  }
  return columns;
}

function showSites() {
  const groups = Object.keys(data.tables);
  const filter = node("#sites input", HTMLInputElement);
  const columns = siteColumns();
  const first = data.metrics[firstMetric()];
  const order = { column: columns.findIndex(({ title }) => title === first.title) };
  const describe = (/** @type {Row} */ [name, place, via]) =>
    [name, via ? `${place} via ${via}` : place];
  let group = data.group;

  /** @param {Row} row */
  function findInFlame([name]) {
    const search = node("#flame [type=search]", HTMLInputElement);
    search.value = name;
    search.dispatchEvent(new Event("input"));
    node("#flame", HTMLElement).scrollIntoView({ block: "nearest" });
  }

  function render() {
    const query = filter.value.trim().toLowerCase();
    const rows = data.tables[group].filter((row) =>
      data.metrics.some((_, metric) => figure(row, metric)) &&
      (!query || describe(row).join(" ").toLowerCase().includes(query)));
    const named = group === "site" || group === "function";
    node("#sites", HTMLElement).classList.toggle("linked", named);
    node("#sites .rows", HTMLElement).replaceWith(
      sortableTable(rows, group, describe, columns, order, named ? findInFlame : undefined));
  }

  filter.oninput = render;
  makeTabs("#sites .tabs", groups, groups.indexOf(group), (index) => {
    group = groups[index];
    render();
  });
}
