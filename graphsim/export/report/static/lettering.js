// A map's place names and scale bar. MapLibre's own text needs fonts from a server, so these are elements.
// They are placed in percent of the map, and so stay true when a printer scales it.
"use strict";

const PIXELS_PER_NAME = 17000;

class Lettering {
  constructor(map, { labels, countries }) {
    Object.assign(this, { map, labels, countries });
    this.shown = [];
    this.names = element("div", { className: "names" });
    this.names.setAttribute("aria-hidden", "true");
    this.scale = element("div", { className: "scale" });
    this.pen = Object.assign(element("canvas").getContext("2d") ?? {}, { font: `11.5px ${getComputedStyle(map.getContainer()).fontFamily}` });
    map.getContainer().append(this.names, this.scale);
    map.on("move", () => this.place());
    map.on("moveend", () => this.choose());
    this.choose();
  }

  pixel(at) {
    return this.map.project(beside(this.map.getCenter().lng, at));
  }

  // The first names that fit, clear of each other and of the controls.
  choose() {
    const frame = this.map.getContainer().getBoundingClientRect();
    const taken = [...this.map.getContainer().querySelectorAll(".maplibregl-ctrl, .scale")].map((control) => {
      const { left, right, top, bottom } = control.getBoundingClientRect();
      return { left: left - frame.left, right: right - frame.left, top: top - frame.top, bottom: bottom - frame.top };
    });
    this.shown = [];
    const pixelsPerDegree = (512 * 2 ** this.map.getZoom()) / 360;
    const countries = this.countries.filter(([name, , , across]) => across * pixelsPerDegree > 30 + 4 * name.length);
    for (const [name, lon, lat, across] of [...this.labels, ...countries]) {
      const kind = across ? "country" : "place";
      if (kind === "place" && this.shown.length >= (frame.width * frame.height) / PIXELS_PER_NAME + 4) continue;
      const { x, y } = this.pixel([lon, lat]);
      if (x < 0 || x > frame.width || y < 20 || y > frame.height) continue;
      const half = (kind === "place" ? 0.5 : 0.7) * this.pen.measureText(name).width;
      // A name at the edge moves inwards, as long as it stays beside its place.
      const shift = Math.max(half + 2 - x, 0) - Math.max(x + half + 2 - frame.width, 0);
      const boxes = [y - 20, y + 1].map((top) => ({ left: x + shift - half - 5, right: x + shift + half + 5, top, bottom: top + 19 }));
      const clear = (box) => taken.every((other) => box.left > other.right || box.right < other.left || box.top > other.bottom || box.bottom < other.top);
      const side = boxes.findIndex((box) => clear(box) && box.bottom < frame.height);
      if (side < 0) continue;
      taken.push(boxes[side]);
      this.shown.push({ at: [lon, lat], label: element("span", { className: kind + (side ? " below" : ""), style: `--shift:${shift}px` }, name) });
    }
    this.names.replaceChildren(...this.shown.map(({ label }) => label));
    this.place();
  }

  place() {
    const { clientWidth: width, clientHeight: height } = this.map.getContainer();
    if (!width) return;
    for (const { at, label } of this.shown) {
      const { x, y } = this.pixel(at);
      Object.assign(label.style, { left: `${(100 * x) / width}%`, top: `${(100 * y) / height}%` });
    }
    const metresPerPixel = this.map.unproject([width / 2, height / 2]).distanceTo(this.map.unproject([width / 2 + 1, height / 2]));
    const most = metresPerPixel * Math.max(110, width / 7);
    const power = 10 ** Math.floor(Math.log10(most));
    const metres = [5, 2, 1].find((digit) => digit * power <= most) * power;
    this.scale.textContent = metres < 1000 ? amount(metres, "m") : amount(metres / 1000, "km");
    this.scale.style.width = `${(100 * metres) / metresPerPixel / width}%`;
    this.map.getContainer().style.setProperty("--shape", `${width} / ${height}`);
  }
}
