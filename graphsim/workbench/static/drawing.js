// Drawing an area on a map, corner by corner, with a pointer, a finger or the keyboard.
"use strict";

const SAME_CORNER_PIXELS = 10;
const AREA_COLOUR = "#0b5c97";

// A side is straight in degrees, as the model reads it, and so slightly bent on the map.
function outline(corners) {
  const between = (from, to) => Array.from({ length: 12 }, (_, i) => from.map((value, axis) => value + ((to[axis] - value) * i) / 12));
  return [...corners.flatMap((corner, i) => between(corner, corners[(i + 1) % corners.length])), corners[0]];
}

const areaShapes = (corners) => [
  { type: "MultiPolygon", coordinates: [[outline(corners)]] },
  { type: "MultiLineString", coordinates: [outline(corners)] },
];
const AREA_STYLES = [{ colour: AREA_COLOUR, opacity: 0.12 }, { colour: AREA_COLOUR, width: 2 }, { colour: AREA_COLOUR, radius: 5 }];

class Drawing {
  constructor(atlas, finished) {
    Object.assign(this, { atlas, finished, corners: null, layer: atlas.layer("drawing") });
    this.words = element("span");
    this.finishButton = button("Finish", () => this.finish(), { className: "main" });
    this.bar = element("div", { className: "drawing", hidden: true, role: "status" }, this.words, this.finishButton, button("Cancel", () => this.stop()));
    atlas.view.after(this.bar);
    atlas.map?.on("click", ({ point: pixel }) => this.corners && this.add(pixel));
    atlas.map?.on("mousemove", ({ lngLat }) => this.corners?.length && this.show([lngLat.toArray()]));
    addEventListener("keydown", (event) => this.corners && this.press(event));
  }

  start() {
    const { atlas } = this;
    atlas.pick(null);
    atlas.picking = false;
    atlas.map.doubleClickZoom.disable();
    atlas.map.getCanvas().style.cursor = "crosshair";
    this.corners = [];
    this.show();
    atlas.container.scrollIntoView({ block: "nearest" });
    atlas.map.getCanvas().focus({ preventScroll: true });
  }

  press({ key, target }) {
    const { map } = this.atlas;
    if (key === "Escape") this.stop();
    if (target !== map.getCanvas()) return;
    if (key === "Enter") this.add(map.project(map.getCenter()));
    if (key === "Backspace" && this.corners.pop()) this.show();
  }

  // The first corner again closes the area, and so does the last, as in a double click.
  add(pixel) {
    const { map } = this.atlas;
    const again = [this.corners[0], this.corners.at(-1)].some((corner) => corner && map.project(corner).dist(pixel) < SAME_CORNER_PIXELS);
    if (again || this.corners.length === data.limits.corners) return this.finish();
    this.corners.push(map.unproject(pixel).toArray().map((degrees) => Number(degrees.toFixed(5))));
    this.show();
  }

  show(pointer = []) {
    const { corners } = this;
    const shapes = corners.length ? [...areaShapes([...corners, ...pointer]), { type: "MultiPoint", coordinates: corners }] : [];
    this.layer.draw((row) => AREA_STYLES[row], shapes);
    this.words.textContent = corners.length < 3 ? "Click the corners of the area." : "Click the first corner to close it.";
    this.finishButton.disabled = corners.length < 3;
    this.bar.hidden = false;
  }

  finish() {
    const { corners } = this;
    if (corners.length < 3) return;
    this.stop();
    // The map repeats the world to both sides.
    const turns = 360 * Math.round(corners[0][0] / 360);
    this.finished(corners.map(([lon, lat]) => [lon - turns, lat]));
  }

  stop() {
    if (!this.corners) return;
    const { atlas } = this;
    this.corners = null;
    this.bar.hidden = true;
    this.layer.draw(() => null, []);
    atlas.picking = true;
    atlas.map.getCanvas().style.cursor = "";
    setTimeout(() => this.corners || atlas.map.doubleClickZoom.enable(), 500);
  }
}
