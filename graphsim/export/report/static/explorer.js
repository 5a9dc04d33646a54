// A table that can be sorted and searched, tied to a map: picking a row or a shape picks the other.

const { elements, rows, columns, classes, colours } = data;
const shapes = elements.shape.map(unpack);
const failed = new Set(rows.failed);
const PAGE = 15;
const state = { sortBy: null, ascending: true, limit: PAGE, picked: null, onPick: () => {} };
const wholeOrShort = new Intl.NumberFormat("en", { maximumFractionDigits: 0, maximumSignificantDigits: 3, roundingPriority: "morePrecision" });

const nameColumn = { label: "Name", unit: null, missing: "", values: rows.element.map((each) => elements.name[each]) };
const shownColumns = columns[0]?.label === "Rank" ? [columns[0], nameColumn, ...columns.slice(1)] : [nameColumn, ...columns];
const subtitle = (each) => [elements.kind[each], elements.id[each] !== elements.name[each] && elements.id[each]].filter(Boolean).join(" · ");

function cellText(column, row) {
  const value = column.values[row];
  if (value === null || value === "") return failed.has(row) ? "failed" : column.missing;
  if (column.unit === null) return value;
  return value > 0 && value < 0.001 ? "<0.001" : wholeOrShort.format(value).replace("-", "−");
}

function rowsOnMap() {
  const [view, modes] = [byId("view").selectedIndex, chosenModes().add("")];
  return [...rows.view.keys()].filter((row) => rows.view[row] === view && modes.has(elements.mode[rows.element[row]]));
}

function rowsInTable() {
  const sought = byId("search").value.trim().toLowerCase();
  const matches = (each) => `${elements.name[each]} ${subtitle(each)}`.toLowerCase().includes(sought);
  const found = rowsOnMap().filter((row) => !sought || matches(rows.element[row]));
  if (!state.sortBy) return found;
  const { values, unit } = state.sortBy;
  const compare = unit === null ? new Intl.Collator(undefined, { numeric: true }).compare : (a, b) => a - b;
  const order = (a, b) => (a === null || b === null ? (a === null) - (b === null) : compare(a, b) * (state.ascending ? 1 : -1));
  return found.sort((a, b) => order(values[a], values[b]));
}

function tableRow(row) {
  const each = rows.element[row];
  const cells = shownColumns.map((column) => {
    if (column !== nameColumn) return element("td", { className: column.unit === null ? "" : "number" }, cellText(column, row));
    const name = element("button", { type: "button" }, elements.name[each]);
    const cell = element("td", { className: "name" }, name, element("small", {}, subtitle(each)));
    cell.style.setProperty("--class", classes[rows.class[row]][1]);
    return cell;
  });
  const line = element("tr", { className: row === state.picked ? "picked" : "", onclick: () => pick(row) }, ...cells);
  line.dataset.row = row;
  return line;
}

function fillTable() {
  const found = rowsInTable();
  const page = found.slice(0, state.limit);
  // What was picked on the map leads the table when its own place is further down.
  const pinned = state.picked !== null && !page.includes(state.picked) ? [state.picked] : [];
  byId("rows").replaceChildren(...[...pinned, ...page].map(tableRow));
  byId("count").textContent = `${page.length.toLocaleString("en")} of ${found.length.toLocaleString("en")}`;
  byId("more").hidden = page.length === found.length;
}

function pick(row, at) {
  state.picked = row;
  const listed = byId("rows").querySelector(`[data-row="${row}"]`);
  if (!listed) fillTable();
  for (const line of byId("rows").children) line.classList.toggle("picked", line.dataset.row === String(row));
  state.onPick(row, at);
}

function heading(column) {
  const cell = element("th", { scope: "col", className: column.unit === null ? "" : "number" });
  const sort = () => {
    state.ascending = state.sortBy === column ? !state.ascending : column.unit === null || column.ascending;
    state.sortBy = column;
    for (const other of cell.parentNode.children) other.removeAttribute("aria-sort");
    cell.setAttribute("aria-sort", state.ascending ? "ascending" : "descending");
    fillTable();
  };
  cell.append(element("button", { type: "button", onclick: sort }, element("span", {}, column.label), element("small", {}, column.unit || "\u00a0")));
  return cell;
}

function rowCard(row) {
  const withUnit = (column) => `${cellText(column, row)} ${column.unit && column.values[row] !== null ? column.unit : ""}`;
  const each = rows.element[row];
  return card(elements.name[each], subtitle(each), columns.map((column) => [column.label, withUnit(column)]));
}

function addLayers(map) {
  addSources(map, "network", "rows", "picked");
  const layout = { "line-cap": "round", "line-join": "round" };
  const isLine = ["in", ["geometry-type"], ["literal", ["LineString", "MultiLineString"]]];
  const both = (source, colour, width, order) => {
    const line = { "line-color": colour, "line-width": width };
    const circle = { "circle-color": colour, "circle-radius": ["+", 1.5, ["*", 1.3, width]], "circle-stroke-color": "#fff", "circle-stroke-width": 0.6 };
    map.addLayer({ id: `${source}-lines`, type: "line", source, filter: isLine, paint: line, layout: { ...layout, "line-sort-key": order } });
    map.addLayer({ id: `${source}-points`, type: "circle", source, filter: ["!", isLine], paint: circle, layout: { "circle-sort-key": order } });
  };
  map.addLayer({ id: "network", type: "line", source: "network", layout, paint: { "line-color": colours.network, "line-width": 0.7 } });
  both("picked", "#3cc5ee", ["+", 7, ["get", "width"]], 0);
  both("rows", ["get", "colour"], ["get", "width"], ["get", "order"]);
}

function rowFeature(row) {
  const [, colour, width] = classes[rows.class[row]];
  const faint = data.openModes.includes(elements.mode[rows.element[row]]) ? 0.6 : 1;
  return feature(shapes[rows.element[row]], { row, colour, width: width * faint, order: rows.class[row] });
}

function boxOf(shape) {
  const points = vertices(shape);
  const near = ([lon, lat]) => [lon + 360 * Math.round((points[0][0] - lon) / 360), lat];
  return points.reduce((box, each) => box.extend(near(each)), new maplibregl.LngLatBounds());
}

byId("headings").append(...shownColumns.map(heading));
byId("more").addEventListener("click", () => ((state.limit *= 4), fillTable()));
for (const id of ["view", "modes", "search"]) {
  byId(id).addEventListener("input", () => {
    state.limit = PAGE;
    pick(null);
  });
}
fillTable();

// A selection of the network is shown first, if it lies within a much smaller area than the whole.
const area = (box) => (box[2] - box[0]) * (box[3] - box[1]);
const closeUp = data.subject && data.home && area(data.subject) < area(data.home) / 3;

openMap(closeUp ? [["Close up", data.subject]] : [], (map) => {
  const popup = newPopup();
  const draw = () => map.getSource("rows").setData(collection(rowsOnMap().map(rowFeature)));
  addLayers(map);
  map.getSource("network").setData(collection(data.network.map((parts) => feature(unpack(parts)))));
  draw();
  if (closeUp) fit(map, data.subject, { duration: 0 });
  for (const id of ["view", "modes"]) byId(id).addEventListener("input", draw);
  state.onPick = (row, at) => {
    const shape = row === null ? null : shapes[rows.element[row]];
    const drawn = shape?.coordinates.length > 0;
    map.getSource("picked").setData(collection(drawn ? [rowFeature(row)] : []));
    if (!drawn) return popup.remove();
    popup.setLngLat(at ?? middle(shape)).setDOMContent(rowCard(row)).addTo(map);
    if (at) return;
    const overview = map.cameraForBounds(closeUp ? data.subject : data.home).zoom;
    fit(map, boxOf(shape), { maxZoom: overview + (closeUp ? 1.5 : 3), offset: [0, 50], padding: 70 });
    byId("map").scrollIntoView({ behavior: "smooth", block: "nearest" });
  };
  onPick(map, ["rows-points", "rows-lines"], (found, at) => pick(found ? found.properties.row : null, at));
});
