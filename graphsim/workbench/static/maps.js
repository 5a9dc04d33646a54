// A map of the model, painted with a case, a ranking or a thing's dependents. Each painting returns its key.
"use strict";

const PORT_COLOUR = "#0b5c97";
const DEPENDS_COLOUR = "#00806b";
const spotShape = (at) => (at ? point(at) : unpack([]));
const SHAPES = { way: ways.shape.map(unpack), place: places.point.map(spotShape), firm: firms.point.map(spotShape) };
const MOST_TONS = largest(ways.tons.filter((_, row) => ways.kind[row] === "section"));
const HAS_PORTS = ways.kind.includes("port");
const apartFromPlace = (row) => String(firms.point[row]) !== String(places.point[firms.place[row]]);
// Where no ports are listed, the transfers stand for them.
const isMarked = (row) => ways.kind[row] === "port" || (!HAS_PORTS && ways.mode[row] === "transfer");

const keyPart = (title, items) => (items.length ? [element("div", {}, element("h4", {}, title), element("ul", { className: "key" }, ...items))] : []);
const dotKey = (colour, rim, label) => keyItem("circle", `width:9px;height:9px;background:${colour};color:${rim}`, label);

// The amount of a full-size circle. Trading partners lie out of sight, and must not make every town a speck.
const fullCircle = (amounts) => largest(amounts.map((value, row) => (places.point[row] ? value / (places.abroad[row] ? 4 : 1) : 0)));

function flowsIn(frame) {
  const flows = { ...frame, tons: [...ways.tons], status: [] };
  frame.moved.forEach((row, i) => (flows.tons[row] = frame.tons[i]));
  for (const status of ["degraded", "closed"]) for (const row of frame[status]) flows.status[row] = status;
  return flows;
}

class ModelMap {
  constructor(container, caseOf) {
    Object.assign(this, { caseOf, flows: null, factsOf: () => [] });
    // On a phone one finger moves the map, and the panel beneath it scrolls the page.
    const atlas = (this.atlas = new Atlas(container, data, { cooperative: false, onPick: () => container.id === "map" && this.rememberPick() }));
    const layer = (id, family, card, name = null, shapes = SHAPES[family]) =>
      Object.assign(atlas.layer(id, { shapes, name, card: (row) => card(this, row) }), { family });
    const wayName = (kind) => (row) => (isMarked(row) === (kind === "port") ? ways.name[row] : null);
    this.layers = {
      firm: layer("firms", "firm", firmCard, (row) => (firms.name[row] === places.name[firms.place[row]] ? null : firms.name[row])),
      way: layer("ways", "way", wayCard, wayName("section")),
      changed: layer("changed", "way", wayCard),
      place: layer("places", "place", placeCard, (row) => places.name[row]),
      port: layer("ports", "way", wayCard, wayName("port"), SHAPES.way.map((shape, row) => (isMarked(row) ? point(middle(shape)) : null))),
    };
    this.areas = atlas.layer("areas");
    this.marks = atlas.layer("marks", { shapes: SHAPES.way });
    this.firmMarks = atlas.layer("firm-marks", { shapes: SHAPES.firm });
    this.caption = container.appendChild(element("p", { className: "caption" }));
    this.layers.firm.draw((row) => apartFromPlace(row) && { colour: data.colours.muted, radius: 2.5 });
  }

  get case() {
    return this.caseOf();
  }

  pick(family, row, zoom = true) {
    this.atlas.pick(this.layers[family === "way" && isMarked(row) ? "port" : family], row, { zoom, focus: true });
  }

  afterDrawing(task) {
    if (!this.atlas.map) return setTimeout(task);
    this.atlas.map.once("idle", task).triggerRepaint();
  }

  rememberPick() {
    const { layer, row } = this.atlas.picked ?? {};
    store("picked", layer ? thingAt(layer.family, row) : null);
  }

  style(mostLoss = 1) {
    return new FreightStyle(data, this.atlas.small, MOST_TONS, mostLoss);
  }

  // The network is large, so it is drawn anew only when it must be.
  drawNetwork(faint) {
    const style = this.style();
    const plain = (row) => (faint ? { colour: data.colours.network, width: 0.7 } : style.steady(ways.tons[row], ways.mode[row]));
    fillOnce(this.layers.way, [faint, style.small], () => void this.layers.way.draw((row) => ways.kind[row] === "section" && plain(row)));
  }

  paint({ faint = false, flows = null, line = () => null, port = () => null, circle = () => null, factsOf = () => [] }) {
    const radius = this.atlas.small ? 2.2 : 3;
    const marked = new Set();
    const onceASpot = (row) => !marked.has(String(firms.point[row])) && marked.add(String(firms.point[row]));
    const halted = new Set(flows?.firms);
    Object.assign(this, { flows, factsOf });
    this.drawNetwork(faint);
    // What has not changed steps back.
    const opacity = flows?.moved.length ? 0.4 : 1;
    if (opacity !== this.opacity) {
      this.opacity = opacity;
      this.atlas.whenReady((map) => {
        map.setPaintProperty("ways-lines", "line-opacity-transition", { duration: 0 });
        map.setPaintProperty("ways-lines", "line-opacity", opacity);
      });
    }
    this.layers.changed.draw((row) => ways.kind[row] === "section" && line(row));
    this.layers.port.draw((row) => port(row) || { colour: flows || faint ? data.colours.muted : PORT_COLOUR, radius: radius + 1 });
    this.layers.place.draw((row) => circle(row) || { colour: "#fff", rim: data.colours.muted, radius });
    this.marks.draw((row) => flows?.status[row] && { mark: flows.status[row] });
    this.firmMarks.draw((row) => halted.has(row) && onceASpot(row) && { mark: "firms" });
    this.atlas.refresh();
  }

  showAreas(hits) {
    const rings = hits.map((hit) => hit.ring).filter(Boolean);
    fillOnce(this.areas, rings, () => void this.areas.draw((row) => AREA_STYLES[row % 2], rings.flatMap(areaShapes)));
  }

  // Circles by size, and nothing for what would be smaller than a place's usual dot.
  circles(amounts, most, colour) {
    const style = this.style(most);
    return (row) => style.radius(amounts[row] ?? 0) > 3 && style.circle(amounts[row], colour);
  }

  showCase(answer, frame, mostLoss, keyed = [frame]) {
    const style = this.style(mostLoss);
    const flows = frame && flowsIn(frame);
    const line = (row) => flows && style.changed(flows.tons[row], ways.tons[row], flows.status[row]);
    this.paint({
      flows,
      line,
      port: (row) => line(row) && { colour: line(row).colour, radius: 6 },
      circle: this.circles(answer?.places ?? [], mostLoss),
      factsOf: (family, row) => (answer && family === "place" ? [[answer.figures[0].label, amount(answer.places[row], data.lossUnit)]] : []),
    });
    const widths = keyPart(`Tons a ${stepName}`, style.widthKey());
    if (!answer) {
      const dots = [dotKey("#fff", data.colours.muted, "place")];
      if (ways.id.some((_, row) => isMarked(row))) dots.push(dotKey(PORT_COLOUR, PORT_COLOUR, HAS_PORTS ? "port or border post" : "transfer"));
      if (firms.id.some((_, row) => apartFromPlace(row))) dots.push(dotKey(data.colours.muted, data.colours.muted, "firm"));
      return [...keyPart("Normal freight", [...style.modeKey(new Set(ways.mode)), ...dots]), ...widths];
    }
    const changes = data.changeLabels.map((label, i) => keyItem("stroke", `background:${data.changeColours[i]}`, label));
    const marks = Object.entries(MARKS).filter(([kind]) => keyed.some((each) => each?.[kind].length)).map(([kind, label]) => element("li", {}, markIcon(kind), label));
    return [
      ...keyPart("Freight", [...changes.toSpliced(style.unchanged, 1).reverse(), ...marks]),
      ...widths,
      ...keyPart("Loss", mostLoss ? style.circleKey(data.lossUnit) : []),
    ];
  }

  showRanking(question, { rows, losses, classOf: classAt, classes }) {
    const family = question.of === "places" ? "place" : "way";
    const positions = new Map(rows.map((row, position) => [row, position]));
    const classed = (row) => {
      const order = classAt[positions.get(row)];
      return order > 0 && { colour: classes[order][1], width: classes[order][2], radius: 2.5 + 1.5 * classes[order][2], order };
    };
    const factsOf = (asked, row) => {
      if (asked !== family || !positions.has(row)) return [];
      const position = positions.get(row);
      return [["Rank", `${position + 1} of ${rows.length}`], [`Loss if out for ${counted(question.duration, stepName)}`, amount(losses[position], data.lossUnit)]];
    };
    this.paint({ faint: true, factsOf, ...(family === "place" ? { circle: classed } : { line: classed, port: classed }) });
    const used = [...new Set(classAt)].sort((a, b) => b - a).map((order) => classes[order]);
    const item = ([label, colour, width]) => (question.of === "sections" ? keyItem("stroke", `background:${colour};height:${Math.max(1.5, width)}px`, label) : dotKey(colour, colour, label));
    return keyPart("Loss if it fails", used.map(item));
  }

  showDependents(subject, answer) {
    const spread = (rows, values) => Object.fromEntries(rows.map((row, i) => [row, values[i]]));
    const [amounts, tons] = [spread(answer.places.rows, answer.places.amounts), spread(answer.ways.rows, answer.ways.tons)];
    const most = fullCircle(places.id.map((_, row) => amounts[row] ?? 0));
    const carried = new FreightStyle(data, this.atlas.small, largest(answer.ways.tons), most);
    const own = (family, row) => familyOf(subject.kind) === family && rowOf(subject) === row && { colour: data.colours.ink, width: 5, radius: 7, order: 1 };
    const circle = this.circles(amounts, most, DEPENDS_COLOUR);
    const label = subject.upstream ? "Supplies it, a year" : "Buys by way of it, a year";
    this.paint({
      faint: true,
      line: (row) => own("way", row) || (tons[row] && { colour: DEPENDS_COLOUR, width: carried.width(tons[row]) }),
      port: (row) => own("way", row),
      circle: (row) => circle(row) || own("place", row),
      factsOf: (family, row) => {
        if (family === "place") return [[label, amount(amounts[row] ?? 0, data.lossUnit)]];
        return tons[row] ? [["Carries for it, a year", amount(tons[row], "tons")]] : [];
      },
    });
    const roads = answer.ways.rows.length ? [keyItem("stroke", `background:${DEPENDS_COLOUR}`, "the ways that its supplies take")] : [];
    return keyPart(label, [...(most ? carried.circleKey(data.lossUnit, DEPENDS_COLOUR) : []), ...roads]);
  }
}

// Two maps that move as one.
function tie(first, second) {
  const follow = (leader, follower) => {
    if (tie.moving) return;
    tie.moving = true;
    follower.jumpTo({ center: leader.getCenter(), zoom: leader.getZoom() });
    tie.moving = false;
  };
  first.on("move", () => follow(first, second));
  second.on("move", () => follow(second, first));
  follow(first, second);
}
