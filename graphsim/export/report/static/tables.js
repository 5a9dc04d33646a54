// Tables: one that can be sorted and searched, and what any table needs when it is wider than the screen.
"use strict";

const FIRST_ROWS = 15;
const PRINTED_ROWS = 50;
const wholeOrShort = new Intl.NumberFormat("en", { maximumFractionDigits: 0, maximumSignificantDigits: 3, roundingPriority: "morePrecision" });

// Row names stay, a column of figures is shown whole or not at all, and buttons tell of the columns out of sight.
function fitColumns(scroller) {
  const table = scroller.querySelector("table");
  const headings = [...(table.rows[0]?.cells ?? [])];
  const names = headings.find((cell) => getComputedStyle(cell).position === "sticky");
  const frame = scroller.getBoundingClientRect();
  const hidden = { left: [], right: [] };
  headings.forEach((heading, column) => {
    const { left, right } = heading.getBoundingClientRect();
    const start = names && column > names.cellIndex ? names.getBoundingClientRect().right : frame.left;
    const side = heading === names ? null : left < start - 6 ? "left" : right > frame.right + 6 ? "right" : null;
    if (side) hidden[side].push(side === "left" ? left - start : left - (names ? frame.left + names.offsetWidth : frame.left));
    const cut = Boolean(side) && heading.classList.contains("number");
    for (const row of table.rows) row.cells[column]?.classList.toggle("cut", cut);
  });
  scroller.style.scrollPaddingLeft = `${names?.offsetWidth ?? 0}px`;
  if (!scroller.further) {
    const turn = (side, at) => button("", () => scroller.scrollBy({ left: scroller.outOfSight[side].at(at) }), { className: side, tabIndex: -1 });
    scroller.further = element("div", { className: "further" }, turn("left", -1), turn("right", 0));
    scroller.before(scroller.further);
  }
  const [back, on] = scroller.further.children;
  const columns = (side) => `${hidden[side].length} more column${hidden[side].length > 1 ? "s" : ""}`;
  Object.assign(back, { textContent: `← ${columns("left")}`, hidden: !hidden.left.length });
  Object.assign(on, { textContent: `${columns("right")} →`, hidden: !hidden.right.length });
  scroller.outOfSight = hidden;
  scroller.further.hidden = back.hidden && on.hidden;
  if (scroller.further.hidden) scroller.removeAttribute("tabindex");
  else scroller.tabIndex = 0;
}

// Call it on whatever is added to the page with a `.scroll` table in it.
function watchTables(root) {
  for (const scroller of root.querySelectorAll(".scroll")) {
    if (scroller.onscroll) continue;
    scroller.onscroll = () => fitColumns(scroller);
    new ResizeObserver(() => requestAnimationFrame(scroller.onscroll)).observe(scroller);
    fitColumns(scroller);
  }
}

function cellText(column, row) {
  const value = column.values[row];
  if (value === null || value === "") return column.missingOf?.(row) ?? column.missing ?? "–";
  if (typeof value === "string") return value;
  if (column.format) return column.format(value);
  // Counts and ranks, which have no unit, keep every digit.
  return value > 0 && value < 0.001 ? "<0.001" : (column.unit ? threeDigits : wholeOrShort).format(value).replace("-", "−");
}

const isText = (column) => column.unit === null || column.unit === undefined;

class Listing {
  constructor(container, { search = true, hint = "", onPick = null, firstRows = FIRST_ROWS } = {}) {
    Object.assign(this, { onPick, firstRows, picked: null, sortBy: null, ascending: true, limit: firstRows, columns: [], rows: [] });
    this.search = element("input", { type: "search", placeholder: "Search by name or id", autocomplete: "off", oninput: () => this.showRows(this.rows) });
    this.search.setAttribute("aria-label", this.search.placeholder);
    this.headings = element("tr");
    this.body = element("tbody");
    this.count = element("p", { className: "note count" });
    this.count.setAttribute("role", "status");
    this.more = button("Show more", () => this.showMore(), { className: "more" });
    this.scroller = element("div", { className: "scroll" }, element("table", { className: "listed" }, element("thead", {}, this.headings), this.body));
    const tools = element("div", { className: "tools search", hidden: !search }, this.search, element("p", { className: "note" }, hint));
    container.replaceChildren(tools, this.scroller, element("div", { className: "tools" }, this.more, this.count));
    watchTables(container);
    addEventListener("beforeprint", () => this.fill(Math.max(this.limit, PRINTED_ROWS)));
    addEventListener("afterprint", () => this.fill());
  }

  // A column is { label, values, unit, missing, ascending, format }, with no unit for text. The one with `names: true`
  // heads its rows. `subtitle(row)` stands under a name, `colour(row)` beside it, and `keywords(row)` is searched too.
  show({ columns, rows = [...columns[0].values.keys()], subtitle = () => "", colour = () => null, keywords = () => "" }) {
    this.names = columns.find((column) => column.names) ?? columns[0];
    Object.assign(this, { columns, subtitle, colour, keywords, sortBy: null, picked: null, searched: [] });
    this.headings.replaceChildren(...columns.map((column) => this.heading(column)));
    this.showRows(rows);
  }

  showRows(rows) {
    this.rows = rows;
    this.limit = this.firstRows;
    this.fill();
  }

  showMore() {
    const first = this.limit;
    this.limit *= 4;
    this.fill();
    this.body.rows[first]?.querySelector("button")?.focus();
  }

  // Marks a row, or none. One that is further down follows the rows that are shown.
  mark(row) {
    this.picked = row;
    if (this.body.querySelector(".beyond") || (row !== null && !this.body.querySelector(`[data-row="${row}"]`))) return this.fill();
    for (const line of this.body.rows) line.classList.toggle("picked", line.dataset.row === String(row));
  }

  found() {
    const text = (row) => (this.searched[row] ??= folded(`${this.names.values[row]} ${this.subtitle(row)} ${this.keywords(row)}`));
    const found = this.search.value.trim() ? matching(this.rows, this.search.value, text) : [...this.rows];
    if (!this.sortBy) return found;
    const { values } = this.sortBy;
    const compare = isText(this.sortBy) ? new Intl.Collator(undefined, { numeric: true }).compare : (a, b) => a - b;
    const order = (a, b) => (a === null || b === null ? (a === null) - (b === null) : compare(a, b) * (this.ascending ? 1 : -1));
    return found.sort((a, b) => order(values[a], values[b]));
  }

  fill(limit = this.limit) {
    const found = this.found();
    const page = found.slice(0, limit);
    const focused = this.body.contains(document.activeElement) && document.activeElement.closest("tr").dataset.row;
    this.body.replaceChildren(...page.map((row) => this.line(row)));
    if (found.indexOf(this.picked) >= limit) this.body.appendChild(this.line(this.picked)).classList.add("beyond");
    if (focused) this.body.querySelector(`[data-row="${focused}"] button`)?.focus();
    const sought = this.search.value.trim();
    this.count.textContent = sought && !found.length ? `Nothing matches “${sought}”.` : `${page.length.toLocaleString("en")} of ${found.length.toLocaleString("en")}`;
    this.more.hidden = page.length === found.length;
    fitColumns(this.scroller);
  }

  line(row) {
    const cells = this.columns.map((column) => {
      if (column !== this.names) return element("td", { className: isText(column) ? "" : "number" }, cellText(column, row));
      const name = this.onPick ? button(column.values[row], null) : element("b", {}, column.values[row]);
      const cell = element("th", { className: "name", scope: "row" }, name, element("small", {}, this.subtitle(row)));
      cell.style.setProperty("--class", this.colour(row) ?? "transparent");
      return cell;
    });
    const line = element("tr", { className: row === this.picked ? "picked" : "" }, ...cells);
    line.dataset.row = row;
    if (this.onPick) {
      line.onclick = () => {
        line.querySelector("button").focus({ preventScroll: true });
        this.mark(row);
        this.onPick(row);
      };
    }
    return line;
  }

  heading(column) {
    const cell = element("th", { scope: "col", className: column === this.names ? "name" : isText(column) ? "" : "number" });
    const sort = () => {
      this.ascending = this.sortBy === column ? !this.ascending : isText(column) || Boolean(column.ascending);
      this.sortBy = column;
      for (const other of this.headings.children) other.removeAttribute("aria-sort");
      cell.setAttribute("aria-sort", this.ascending ? "ascending" : "descending");
      this.fill();
    };
    cell.appendChild(button(element("span", {}, column.label), sort)).append(element("small", {}, column.unit || "\u00a0"));
    return cell;
  }
}

addEventListener("DOMContentLoaded", () => watchTables(document));
