// What the maps of all reports share. Users' text only ever reaches the page as textContent.
"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const PER_DEGREE = 1e5;

const threeDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const inWords = new Intl.NumberFormat("en", { maximumSignificantDigits: 3, notation: "compact", compactDisplay: "long" });

function amount(value, unit = "") {
  if (value === null) return "–";
  const format = Math.abs(value) < 999500 ? threeDigits : inWords;
  return `${format.format(Math.abs(value) < 1e-9 ? 0 : value).replace("-", "−")} ${unit}`.trim();
}

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function keyItem(className, style, label) {
  return element("li", {}, element("i", { className, style }), label);
}

const feature = (geometry, properties = {}) => ({ type: "Feature", geometry, properties });
const point = (coordinates) => ({ type: "Point", coordinates });
const collection = (features) => ({ type: "FeatureCollection", features });
const classOf = (value, breaks) => breaks.filter((limit) => value >= limit).length;

function unpack(parts) {
  const lines = parts.map((steps) => {
    const line = [];
    for (let i = 0, x = 0, y = 0; i < steps.length; i += 2) {
      line.push([(x += steps[i]) / PER_DEGREE, (y += steps[i + 1]) / PER_DEGREE]);
    }
    return line;
  });
  if (lines.length && lines.every((line) => line.length === 1)) return { type: "MultiPoint", coordinates: lines.flat() };
  return { type: "MultiLineString", coordinates: lines };
}

const vertices = (shape) => (shape.type === "MultiPoint" ? shape.coordinates : shape.coordinates.flat());

function middle(shape) {
  const line = shape.type === "MultiPoint" ? [shape.coordinates[0]] : shape.coordinates[shape.coordinates.length >> 1];
  const [a, b] = [line[(line.length - 1) >> 1], line[line.length >> 1]];
  return [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2];
}

function chosenModes() {
  return new Set([...byId("modes").querySelectorAll("input:checked")].map((box) => box.value));
}

function card(title, subtitle, facts) {
  const rows = facts.flatMap(([label, value]) => [element("dt", {}, label), element("dd", {}, value)]);
  const heading = [element("h4", {}, title), element("p", { className: "note" }, subtitle)];
  return element("div", { className: "card" }, ...heading, element("dl", {}, ...rows));
}

function fit(map, box, options = {}) {
  const padding = Math.min(40, map.getContainer().clientWidth / 24);
  map.fitBounds(box, { padding, maxZoom: 13, duration: 700, ...options });
}

function addViews(map, views) {
  const buttons = views.map(([label, box, options]) =>
    element("button", { type: "button", onclick: () => fit(map, box, options) }, label),
  );
  const group = element("div", { className: "maplibregl-ctrl views" }, ...buttons);
  map.addControl({ onAdd: () => group, onRemove: () => group.remove() }, "top-left");
}

// MapLibre's own text needs fonts from a server, so names are elements, of which those that fit are shown.
function addLabels(map) {
  const markers = data.labels.map(([name, lon, lat]) =>
    new maplibregl.Marker({ element: element("span", { className: "place" }, name), anchor: "bottom", offset: [0, -3] })
      .setLngLat([lon, lat]),
  );
  const arrange = () => {
    const { clientWidth: width, clientHeight: height } = map.getContainer();
    const taken = [];
    for (const marker of markers) {
      const { lng, lat } = marker.getLngLat();
      const { x, y } = map.project([lng + 360 * Math.round((map.getCenter().lng - lng) / 360), lat]);
      const half = 3.3 * marker.getElement().textContent.length;
      const inside = x > half && x < width - half && y > 18 && y < height;
      const free = taken.every((other) => Math.abs(other.x - x) > other.half + half + 14 || Math.abs(other.y - y) > 30);
      if (inside && free && taken.length < (width * height) / 22000) {
        taken.push({ x, y, half });
        marker.addTo(map).getElement().removeAttribute("aria-label");
      } else marker.remove();
    }
  };
  map.on("moveend", arrange);
  arrange();
}

// Calls `ready(map)` once layers can be added. Without WebGL the notice stays, and the rest of the page works.
function openMap(views, ready) {
  if (!data.home) return;
  const { land, sea } = data.colours;
  // The coast is only good to some kilometres, so it fades before a street could be seen to run through the sea.
  const water = ["interpolate", ["linear"], ["zoom"], 9, sea, 11, land];
  const style = {
    version: 8,
    sources: { land: { type: "geojson", data: JSON.parse(byId("land").textContent) } },
    layers: [
      { id: "sea", type: "background", paint: { "background-color": water } },
      { id: "land", type: "fill", source: "land", paint: { "fill-color": land } },
    ],
  };
  let map;
  try {
    map = new maplibregl.Map({
      container: "map",
      style,
      attributionControl: false,
      cooperativeGestures: true,
      dragRotate: false,
      touchPitch: false,
      fadeDuration: 0,
      canvasContextAttributes: { preserveDrawingBuffer: true }, // or it prints blank
    });
  } catch {
    return;
  }
  byId("no-map").remove();
  byId("map").map = map;
  map.touchZoomRotate.disableRotation();
  map.addControl(new maplibregl.NavigationControl({ showCompass: false }));
  map.addControl(new maplibregl.ScaleControl());
  fit(map, data.home, { duration: 0 });
  addViews(map, [["Overview", data.home], ...views]);
  map.on("dataloading", () => byId("map").setAttribute("aria-busy", "true"));
  map.on("movestart", () => byId("map").setAttribute("aria-busy", "true"));
  map.on("idle", () => byId("map").setAttribute("aria-busy", "false"));
  map.on("load", () => {
    ready(map);
    addLabels(map);
  });
}

function addSources(map, ...names) {
  for (const name of names) map.addSource(name, { type: "geojson", data: collection([]), tolerance: 0.1 });
}

// The closest hit wins, so the search widens from the pointer. Of equally close ones, the earlier layer does.
function onPick(map, layers, picked) {
  const under = ({ x, y }) => {
    for (const reach of [1, 4, 9]) {
      const found = map.queryRenderedFeatures([[x - reach, y - reach], [x + reach, y + reach]], { layers });
      if (found.length) return found.sort((a, b) => layers.indexOf(a.layer.id) - layers.indexOf(b.layer.id))[0];
    }
  };
  map.on("click", (event) => picked(under(event.point), event.lngLat));
  map.on("mousemove", (event) => (map.getCanvas().style.cursor = under(event.point) ? "pointer" : ""));
}

const newPopup = () => new maplibregl.Popup({ closeOnClick: false, focusAfterOpen: false, maxWidth: "290px" });
