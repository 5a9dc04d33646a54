// A table that can be sorted and searched, tied to a map: picking a row or a shape picks the other.
"use strict";

function openExplorer(root, setting, { elements, rows, columns, classes, network, overlays, subject, openModes }) {
  root.classList.add("live");
  const shapes = elements.shape.map(unpack);
  const failed = new Set(rows.failed);
  const viewChoice = root.querySelector(".view");
  const of = (name) => (row) => elements[name][rows.element[row]];
  const [nameOf, endsOf, idOf, modeOf] = ["name", "ends", "id", "mode"].map(of);
  const subtitle = (row) => dotted(!nameOf(row).includes(of("kind")(row) + " in ") && of("kind")(row), of("km")(row) && amount(of("km")(row), "km"), idOf(row) !== nameOf(row) && idOf(row));

  const figures = columns.map((column) => ({ ...column, missingOf: (row) => (failed.has(row) ? "failed" : null) }));
  const names = { label: "Name", names: true, values: rows.element.map((_, row) => nameOf(row)) };
  const listed = figures.filter((column) => column.listed);
  const namesAt = Number(figures[0]?.label === "Rank");

  function card(row) {
    const withUnit = (column) =>
      column.unit && column.values[row] !== null ? amount(column.values[row] * column.size, column.plainUnit) : cellText(column, row);
    const facts = figures.filter((column) => column.values[row] !== "").map((column) => [column.label, withUnit(column)]);
    const view = viewChoice.length > 1 ? [[viewChoice.dataset.name, viewChoice.value]] : [];
    return { title: nameOf(row), subtitle: subtitle(row), facts: [...endFacts(endsOf(row)), ...view, ...facts] };
  }

  function announce(row) {
    const detail = row === null ? null : { row, id: idOf(row), name: nameOf(row), view: rows.view[row] };
    root.dispatchEvent(new CustomEvent("picked", { bubbles: true, detail }));
  }

  // A selection of the network is shown first, if it lies within a much smaller area than the whole.
  const area = (box) => (box[2] - box[0]) * (box[3] - box[1]);
  const closeUp = subject && setting.home && area(subject) < area(setting.home) / 3;
  const onPick = (picked) => {
    listing.mark(picked?.row ?? null);
    announce(picked?.row ?? null);
  };
  const framing = closeUp ? { views: [["Close up", subject]], start: subject } : {};
  const atlas = root.querySelector(".map") && new Atlas(root.querySelector(".map"), setting, { ...framing, search: false, onPick });
  const overlayLayer = atlas?.layer("overlays", { shapes: overlays.map(({ shape }) => unpack(shape)) });
  atlas?.layer("network", { shapes: network.map(unpack) }).draw(() => ({ colour: setting.colours.network, width: 0.7 }));
  const layer = atlas?.layer("rows", { shapes: rows.element.map((each) => shapes[each]), card });
  const listing = new Listing(root.querySelector(".listing-area"), {
    hint: `Click ${atlas ? "a row to find it on the map, or " : ""}a heading to sort.`,
    onPick: (row) => (atlas ? atlas.pick(layer, row, { zoom: true }) : announce(row)),
  });
  const colour = (row) => classes[rows.class[row]][1];
  listing.show({ columns: [...listed.slice(0, namesAt), names, ...listed.slice(namesAt)], rows: [], subtitle, colour, keywords: (row) => endsOf(row).join(" ") });

  function showView() {
    const view = viewChoice.selectedIndex;
    const unticked = new Set([...root.querySelectorAll(".modes input:not(:checked)")].map((box) => box.value));
    const shown = (row) => rows.view[row] === view && !unticked.has(modeOf(row));
    const parts = (root.dataset.key ? root : document).querySelectorAll("[data-view]");
    for (const part of parts) if ((part.closest(".explorer") ?? root) === root) part.hidden = Number(part.dataset.view) !== view;
    root.querySelectorAll(".plain .scroll").forEach((table, number) => (table.hidden = number === view));
    listing.showRows([...rows.view.keys()].filter(shown));
    overlayLayer?.draw((row) => (overlays[row].view ?? view) === view && { ...overlays[row].style, order: row });
    const width = (row) => classes[rows.class[row]][2] * (openModes.includes(modeOf(row)) ? 0.6 : 1);
    layer?.draw((row) => shown(row) && { colour: colour(row), width: width(row), order: rows.class[row] });
    listing.mark(null);
    atlas?.pick(null);
  }

  root.querySelector(".legend").addEventListener("input", showView);
  viewChoice.addEventListener("input", showView);
  showView();
}

for (const root of document.querySelectorAll(".explorer")) openExplorer(root, data, root.dataset.key ? data[root.dataset.key] : data);
