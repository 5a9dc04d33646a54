// The map of the reports and the workbench: land, borders and names, layers on top, and a card for what is picked.
"use strict";

const PICKED_COLOUR = "#3cc5ee";
const MOST_FOUND = 8;

function backdropStyle({ backdrop, colours }) {
  const source = (shapes) => ({ type: "geojson", data: collection(shapes.map((parts) => feature(unpackAt(BACKDROP_PER_DEGREE, parts)))) });
  const border = (id, paint) => ({ id, type: "line", source: id, layout: { "line-join": "round" }, paint: { "line-color": colours.border, ...paint } });
  return {
    version: 8,
    sources: Object.fromEntries(Object.entries(backdrop).map(([name, shapes]) => [name, source(shapes)])),
    layers: [
      { id: "sea", type: "background", paint: { "background-color": colours.sea } },
      { id: "land", type: "fill", source: "land", paint: { "fill-color": colours.land } },
      border("provinces", { "line-width": 0.7, "line-opacity": 0.45, "line-dasharray": [4, 2] }),
      border("borders", { "line-width": 1.2, "line-dasharray": [5, 1.5, 1, 1.5] }),
    ],
  };
}

// The facts that tell where a line is, from a pair of `whereabouts.ends_of`.
const endFacts = ([from, to] = []) => (!from ? [] : from === to ? [["Where", from]] : [["From", from], ["To", to]]);

function cardParts({ title, subtitle = "", facts = [], actions = [], more = [] }) {
  const rows = facts.flatMap(([label, value]) => [element("dt", {}, label), element("dd", {}, value)]);
  const buttons = actions.map(([label, act]) => button(label, act));
  return [
    element("h4", {}, title),
    element("p", { className: "note" }, subtitle),
    element("dl", {}, ...rows),
    ...more,
    ...(buttons.length ? [element("div", { className: "actions" }, ...buttons)] : []),
  ];
}

class Atlas {
  // `setting` is from `shapes.setting`. Without WebGL `map` is null, and cards and the search box still work.
  constructor(container, setting, { views = [], start = setting.home, cooperative = true, search = true, onPick = () => {} } = {}) {
    Object.assign(this, { container, setting, onPick, layers: [], picked: null, picking: true, waiting: [] });
    this.view = element("div", { className: "map-view" });
    this.card = element("div", { className: "card", hidden: true, tabIndex: -1 });
    this.card.setAttribute("role", "status");
    container.classList.add("map");
    container.append(this.view, this.card);
    container.atlas = this;
    this.map = this.openMap(cooperative);
    this.halo = new Layer(this, "picked", {});
    this.addControls([["Overview", setting.home], ...views], search);
    addEventListener("keydown", (event) => event.key === "Escape" && this.picked && this.pick(null));
    if (!this.map) return;
    container.querySelector(".no-map")?.remove();
    this.map.resize();
    this.fit(start, { duration: 0 });
    this.lettering = new Lettering(this.map, setting);
    this.listen();
  }

  openMap(cooperativeGestures) {
    try {
      return new maplibregl.Map({
        container: this.view,
        style: backdropStyle(this.setting),
        attributionControl: false,
        cooperativeGestures,
        dragRotate: false,
        touchPitch: false,
        fadeDuration: 0,
        maxZoom: 17,
        locale: { "Map.Title": "Map. Arrow keys move it, plus and minus zoom, and Enter opens what is in the middle." },
        canvasContextAttributes: { preserveDrawingBuffer: true }, // or it prints blank
      });
    } catch {
      this.view.replaceChildren();
      this.container.classList.add("undrawn");
      return null;
    }
  }

  listen() {
    const { map } = this;
    map.touchZoomRotate.disableRotation();
    map.keyboard.disableRotation();
    const busy = (state) => () => this.container.setAttribute("aria-busy", state);
    busy("true")();
    for (const event of ["dataloading", "movestart"]) map.on(event, busy("true"));
    map.on("idle", busy("false"));
    // MapLibre misses a change of size before the first frame, as when a legend is filled beside it.
    const fits = () => ["clientWidth", "clientHeight"].every((size) => map.getCanvas()[size] === this.view[size]);
    new ResizeObserver(() => fits() || map.resize()).observe(this.view);
    map.once("style.load", () => {
      for (const kind of Object.keys(MARKS)) {
        map.addImage(kind, markIcon(kind).getContext("2d").getImageData(0, 0, 40, 40), { pixelRatio: this.small ? 2.8 : 2.2 });
      }
      for (const task of this.waiting.splice(0)) task(map);
      this.waiting = null;
    });
    map.on("click", (event) => this.picking && this.pickAt(event.point));
    map.on("mousemove", (event) => this.picking && (map.getCanvas().style.cursor = this.under(event.point) ? "pointer" : ""));
    map.getCanvas().addEventListener("keydown", (event) => {
      if (event.key === "Enter" && this.picking) this.pickAt(map.project(map.getCenter()), { focus: true, reach: 50 });
    });
  }

  addControls(views, search) {
    const bar = element("div", { className: "maplibregl-ctrl views" });
    if (search) bar.append(this.searchBox());
    if (!this.map) return this.view.append(bar);
    bar.append(...views.map(([label, box, options]) => button(label, () => this.fit(box, options))));
    this.map.addControl({ onAdd: () => bar, onRemove: () => bar.remove() }, "top-left");
    this.map.addControl(new maplibregl.NavigationControl({ showCompass: false }), "bottom-right");
  }

  // Finds any row of a layer with names, so that every card can be reached by keyboard.
  searchBox() {
    const input = element("input", { type: "search", placeholder: "Find by name", autocomplete: "off" });
    const list = element("div", { className: "found" });
    const box = element("div", { className: "finder" }, input, list);
    input.setAttribute("aria-label", "Find on the map by name");
    const choose = ({ layer, row }) => {
      input.focus();
      list.replaceChildren();
      this.pick(layer, row, { zoom: true, focus: true });
    };
    let entries;
    input.onfocus = () => (entries = null);
    input.oninput = () => {
      const named = this.layers.filter((layer) => layer.name).reverse();
      entries ??= named.flatMap((layer) => layer.shapes.map((_, row) => ({ layer, row, text: folded(layer.name(row) ?? "") })));
      const sought = folded(input.value);
      const found = input.value.trim() ? matching(entries, input.value, (entry) => entry.text) : [];
      const first = found.sort((a, b) => (b.text === sought) - (a.text === sought)).slice(0, MOST_FOUND);
      list.replaceChildren(...first.map((entry) => button(entry.layer.name(entry.row), () => choose(entry))));
      if (found.length > first.length) list.append(element("p", { className: "note" }, `and ${(found.length - first.length).toLocaleString("en")} more`));
      if (input.value.trim() && !found.length) list.append(element("p", { className: "note" }, "Nothing has that name."));
    };
    box.onkeydown = (event) => {
      const stops = [input, ...list.querySelectorAll("button")];
      const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (move) stops[stops.indexOf(event.target) + move]?.focus();
      else if (event.key === "Enter" && event.target === input) stops[1]?.click();
      else if (event.key === "Escape" && list.firstChild) {
        input.focus();
        list.replaceChildren();
      } else return;
      event.preventDefault();
    };
    this.view.addEventListener("pointerdown", (event) => box.contains(event.target) || list.replaceChildren());
    return box;
  }

  get small() {
    return this.container.clientWidth < 600;
  }

  // Calls `task(map)` once layers can be added, and never without WebGL.
  whenReady(task) {
    if (!this.map) return;
    this.container.setAttribute("aria-busy", "true");
    if (this.waiting) this.waiting.push(task);
    else task(this.map);
  }

  // Later layers lie on top.
  layer(id, options = {}) {
    this.layers.push(new Layer(this, id, options));
    return this.layers.at(-1);
  }

  fit(box, options = {}) {
    const side = Math.min(40, this.view.clientWidth / 24);
    this.map?.fitBounds(box, { padding: { left: side, right: side, top: 52, bottom: 30 }, maxZoom: 13, duration: 700, ...options });
  }

  // Puts a shape in the middle, so that it stays in view on zooming, and leaves room for its surroundings and its card.
  zoomTo(shape) {
    if (!this.map) return;
    const center = middle(shape);
    const [west, south, east, north] = boxOf(shape);
    const [lon, lat] = beside(west, center);
    const [across, up] = [Math.max(lon - west, east - lon), Math.max(lat - south, north - lat)];
    const box = [lon - across, Math.max(-85, lat - up), lon + across, Math.min(85, lat + up)];
    const [side, top] = [this.view.clientWidth * (this.small ? 0.2 : 0.35), this.view.clientHeight * 0.25];
    const maxZoom = across || up ? 15 : Math.max(this.map.getZoom(), this.map.cameraForBounds(this.setting.home).zoom + 2);
    const { zoom } = this.map.cameraForBounds(box, { padding: { left: side, right: side, top, bottom: top }, maxZoom });
    this.map.easeTo({ center, zoom, duration: 700 });
  }

  // The middle of a circle wins, then a line under the pointer, then the rest of a circle, what is near, and an area.
  under(pixel, reach = 12) {
    if (this.waiting) return null;
    const layers = this.layers.filter((layer) => layer.pickable);
    const points = layers.flatMap((layer) => layer.pointsNear(pixel)).sort((a, b) => a.away - b.away || b.radius - a.radius);
    const drawn = (form, margin) => {
      const box = [[pixel.x - margin, pixel.y - margin], [pixel.x + margin, pixel.y + margin]];
      const [top] = this.map.queryRenderedFeatures(box, { layers: layers.map(({ id }) => `${id}-${form}`) });
      return top && { layer: layers.find(({ id }) => id === top.source), row: top.properties.row };
    };
    return (
      points.find(({ away, radius }) => away <= Math.min(radius + 2, 12)) ??
      drawn("lines", 1) ??
      drawn("lines", 4) ??
      points.find(({ away, radius }) => away <= Math.max(radius, reach)) ??
      drawn("lines", reach) ??
      drawn("areas", 0)
    );
  }

  pickAt(pixel, { reach, focus } = {}) {
    const found = this.under(pixel, reach);
    this.card.classList.toggle("right", pixel.x < 330);
    this.pick(found?.layer ?? null, found?.row, { focus, at: this.map.unproject(pixel).toArray() });
  }

  // Opens a row's card, or with a null layer closes it.
  pick(layer, row, { zoom = false, focus = false, at = null } = {}) {
    const hadFocus = this.card.contains(document.activeElement);
    if (!hadFocus) this.opener = document.activeElement;
    this.picked = layer && { layer, row, at };
    this.refresh();
    const shape = layer?.shapes[row];
    if (zoom && shape?.coordinates.length) this.zoomTo(shape);
    if (!at) this.card.classList.remove("right");
    if (!this.card.hidden) {
      if (zoom) this.view.scrollIntoView({ block: "nearest" });
      this.card.scrollIntoView({ block: "nearest" });
      // Whatever scrolled the page, the focus must not be left out of sight.
      if (focus || zoom) this.card.focus({ preventScroll: true });
    } else if (hadFocus) this.opener?.focus();
    this.onPick(this.picked);
  }

  // Brings the card and the halo up to date with the figures behind them.
  refresh() {
    const { layer, row } = this.picked ?? {};
    const { width = 2, radius = 3 } = layer?.features.find(({ properties }) => properties.row === row)?.properties ?? {};
    this.halo.draw(() => ({ colour: PICKED_COLOUR, width: width + 8, radius: radius + 5, opacity: 0.6 }), layer ? [layer.shapes[row]] : []);
    const contents = layer?.card?.(row);
    const hadFocus = this.card.contains(document.activeElement);
    this.card.hidden = !contents;
    if (!contents) return;
    const close = button("×", () => this.pick(null), { className: "close" });
    close.setAttribute("aria-label", "Close");
    this.card.replaceChildren(close, ...cardParts(contents));
    if (hadFocus) this.card.focus({ preventScroll: true });
  }
}
