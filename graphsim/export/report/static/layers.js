// Things of one kind on a map: lines, points, areas or marks, which can be drawn anew at any time.
"use strict";

const MARKS = { firms: "firms hit", degraded: "slowed, dearer or limited", closed: "closed" };

function markIcon(kind) {
  const canvas = element("canvas", { width: 40, height: 40 });
  const pen = canvas.getContext("2d");
  if (!pen) return canvas;
  Object.assign(pen, { fillStyle: "#1c2530", strokeStyle: "#fff", lineWidth: 3.5, lineCap: "round" });
  const outline = new Path2D(kind === "firms" ? "M4 35V15l10 6v-6l10 6V4h11v31z" : "M3 20a17 17 0 1 0 34 0a17 17 0 1 0-34 0");
  pen.stroke(outline);
  pen.fill(outline);
  pen.stroke(new Path2D({ closed: "M14 14l12 12m0-12L14 26", degraded: "M20 11v11m0 7v0.1", firms: "" }[kind]));
  return canvas;
}

// MapLibre's layers for each form that a shape can take.
function formLayers() {
  const colour = ["get", "colour"];
  const opacity = (usual) => ["coalesce", ["get", "opacity"], usual];
  const line = { "line-color": colour, "line-width": ["get", "width"], "line-opacity": opacity(1) };
  const circle = { "circle-color": colour, "circle-radius": ["get", "radius"], "circle-opacity": opacity(1) };
  const rim = { "circle-stroke-color": ["coalesce", ["get", "rim"], "#fff"], "circle-stroke-width": 0.9 };
  const isFirm = ["==", ["get", "mark"], "firms"];
  const mark = { "icon-image": ["get", "mark"], "icon-padding": 10, "icon-offset": ["case", isFirm, ["literal", [-16, 18]], ["literal", [0, 0]]] };
  return {
    areas: { type: "fill", paint: { "fill-color": colour, "fill-opacity": opacity(0.35) }, layout: { "fill-sort-key": ["get", "order"] } },
    lines: { type: "line", paint: line, layout: { "line-cap": "round", "line-join": "round", "line-sort-key": ["get", "order"] } },
    dashes: { type: "line", paint: { "line-color": "#fff", "line-width": 1.2, "line-dasharray": [3, 3] }, filter: ["has", "dashed"] },
    points: { type: "circle", paint: { ...circle, ...rim }, layout: { "circle-sort-key": ["get", "order"] } },
    marks: { type: "symbol", layout: mark },
  };
}

const FORMS = { MultiPolygon: "areas", MultiLineString: "lines", MultiPoint: "points" };

// Sending a layer anew makes the whole map draw again, several times.
const sameFeatures = (old, now) =>
  old.length === now.length &&
  old.every(({ geometry, properties }, i) => geometry === now[i].geometry && JSON.stringify(properties) === JSON.stringify(now[i].properties));

class Layer {
  // `card(row)` gives the contents of a row's card, and `name(row)` what the map's search box finds it by.
  constructor(atlas, id, { shapes = [], card = null, name = null, pickable = Boolean(card) }) {
    Object.assign(this, { atlas, id, shapes, card, name, pickable, features: [] });
    atlas.whenReady((map) => {
      map.addSource(id, { type: "geojson", data: collection([]), tolerance: 0.2 });
      for (const [form, layer] of Object.entries(formLayers())) {
        map.addLayer({ id: `${id}-${form}`, source: id, filter: ["==", ["get", "form"], form], ...layer });
      }
    });
  }

  // `styleOf(row)` gives { colour, width, radius, opacity, rim, dashed, order } or { mark }, or nothing to leave a row out.
  draw(styleOf, shapes = this.shapes) {
    this.shapes = shapes;
    const before = this.features;
    this.features = [];
    shapes.forEach((shape, row) => {
      const style = shape?.coordinates.length && styleOf(row);
      if (!style) return;
      const { width = 1, radius = 1.5 + 1.3 * width, order = 0, dashed, mark } = style;
      const properties = { ...style, row, width, radius, order, form: mark ? "marks" : FORMS[shape.type] };
      if (!dashed || properties.form !== "lines") delete properties.dashed;
      this.features.push(feature(mark ? point(middle(shape)) : shape, properties));
    });
    if (sameFeatures(before, this.features)) return this;
    this.atlas.whenReady((map) => map.getSource(this.id).setData(collection(this.features)));
    return this;
  }

  // Each point that is drawn, with its distance from a pixel.
  pointsNear(pixel) {
    const { map } = this.atlas;
    const lon = map.unproject(pixel).lng;
    return this.features
      .filter(({ properties }) => properties.form === "points")
      .flatMap(({ geometry, properties: { row, radius } }) =>
        geometry.coordinates.map((at) => ({ layer: this, row, radius, away: map.project(beside(lon, at)).dist(pixel) })),
      );
  }
}
