// The map of a run: flows at the step of the slider, what is disrupted, and losses by place.

const { edges, places, frames, colours } = data;
const shapes = edges.shape.map(unpack);
const slider = byId("step");
const small = byId("map").clientWidth < 600;
const UNCHANGED = data.changeBreaks.length / 2;

const largest = (values) => values.reduce((most, value) => Math.max(most, value), 0);
const mostTons = largest([largest(edges.tons), ...frames.map((frame) => largest(frame.tons))]) || 1;
const mostLoss = largest(places.loss) || 1;
const widthOf = (tons) => Math.max(0.5, (small ? 5 : 9) * Math.sqrt(tons / mostTons));
const radiusOf = (loss) => (small ? 15 : 28) * Math.sqrt(Math.max(0, loss) / mostLoss);
const capitalised = (text) => text[0].toUpperCase() + text.slice(1);

function flowsAt(frame) {
  const flows = { tons: [...edges.tons], usd: [...edges.usd], status: edges.id.map(() => "open") };
  frame.moved.forEach((row, i) => ([flows.tons[row], flows.usd[row]] = [frame.tons[i], frame.usd[i]]));
  for (const status of ["degraded", "closed"]) for (const row of frame[status]) flows.status[row] = status;
  return flows;
}

let frame, flows;

function edgeFeature(row) {
  const [now, normal] = [flows.tons[row], edges.tons[row]];
  const change = classOf(now === normal ? 0 : now / normal - 1, data.changeBreaks);
  const width = widthOf(Math.max(now, normal));
  const changed = change !== UNCHANGED;
  let colour = now || normal ? data.changeColours[change] : colours.network;
  if (!changed && (normal || data.openModes.includes(edges.mode[row]))) colour = data.modeColours[edges.mode[row]] ?? colour;
  return feature(shapes[row], { row, colour, width: changed ? Math.max(width, 1) : width, changed, status: flows.status[row] });
}

function edgeCard(row) {
  const [now, normal, per] = [flows.tons[row], edges.tons[row], `a ${data.stepName}`];
  const share = normal ? Math.round(1000 * (now / normal - 1)) / 10 : null;
  const change = share === null ? (now ? "new traffic" : "none") : `${share > 0 ? "+" : ""}${amount(share)}%`;
  const facts = [
    [`${capitalised(data.stepName)} ${frame.step}`, flows.status[row]],
    [`Tons ${per}`, amount(now)],
    ["Normally", amount(normal)],
    ["Change", change],
  ];
  if (flows.usd[row] !== null) facts.push([`Value ${per}`, amount(flows.usd[row], "USD")]);
  return card(edges.name[row] || edges.id[row], `${edges.mode[row]} · ${amount(edges.km[row], "km")} · ${edges.id[row]}`, facts);
}

function placeCard(row) {
  const facts = places.facts.filter(([, values]) => values[row]).map(([label, values]) => [label, amount(values[row], "USD")]);
  const soFar = [`Loss up to ${data.stepName} ${frame.step}`, amount(frame.lossSoFar[row], data.lossUnit)];
  return card(places.name[row], "over the whole run", [["Loss", amount(places.loss[row], data.lossUnit)], ...facts, soFar]);
}

function icon(kind) {
  const canvas = element("canvas", { width: 40, height: 40 });
  const pen = Object.assign(canvas.getContext("2d"), { fillStyle: colours.ink, strokeStyle: "#fff", lineWidth: 3.5, lineCap: "round" });
  const outline = new Path2D(kind === "firms" ? "M4 35V15l10 6v-6l10 6V4h11v31z" : "M3 20a17 17 0 1 0 34 0a17 17 0 1 0-34 0");
  pen.stroke(outline);
  pen.fill(outline);
  pen.stroke(new Path2D({ closed: "M14 14l12 12m0-12L14 26", degraded: "M20 11v11m0 7v0.1", firms: "" }[kind]));
  return canvas;
}

function roundSizes(most) {
  const size = Number(most.toPrecision(1)) > most ? 10 ** Math.floor(Math.log10(most)) : Number(most.toPrecision(1));
  return [size, size / 10];
}

const MARKS = { firms: "firms hit", degraded: "slowed, dearer or limited", closed: "closed" };

function fillLegend() {
  const carrying = new Set(edges.mode.filter((mode, row) => edges.tons[row] && mode in data.modeColours));
  for (const [mode, colour] of Object.entries(data.modeColours)) {
    if (carrying.has(mode)) byId("mode-colours").append(keyItem("stroke", `height:4px;background:${colour}`, mode));
  }
  byId("mode-key").hidden = [...carrying].every((mode) => mode === "road");
  for (const tons of roundSizes(mostTons)) {
    byId("widths").append(keyItem("stroke", `height:${widthOf(tons)}px;background:${data.changeColours[UNCHANGED]}`, amount(tons)));
  }
  for (const loss of roundSizes(mostLoss / 2)) {
    const size = 2 * radiusOf(loss);
    byId("circles").append(keyItem("circle", `width:${size}px;height:${size}px;color:${colours.loss}`, amount(loss, data.lossUnit)));
  }
  byId("loss-key").hidden = !places.loss.length;
  for (const [kind, label] of Object.entries(MARKS)) {
    if (frames.some((each) => each[kind].length)) byId("marks").append(element("li", {}, icon(kind), label));
  }
}

function addLayers(map) {
  addSources(map, "edges", "places", "marks");
  const lines = (id, filter, paint, layout = { "line-cap": "round", "line-join": "round" }) =>
    map.addLayer({ id, type: "line", source: "edges", filter, paint, layout });
  const paint = { "line-color": ["get", "colour"], "line-width": ["get", "width"] };
  const hit = (status) => ["==", ["get", "status"], status];
  lines("steady", ["!", ["get", "changed"]], paint);
  const circles = { "circle-color": colours.loss, "circle-opacity": 0.2, "circle-radius": ["get", "radius"] };
  const rims = { "circle-stroke-color": colours.loss, "circle-stroke-width": 1, "circle-stroke-opacity": 0.75 };
  map.addLayer({ id: "places", type: "circle", source: "places", paint: { ...circles, ...rims } });
  lines("changed", ["get", "changed"], paint);
  lines("closed", hit("closed"), { "line-color": colours.ink, "line-width": ["max", 3, ["get", "width"]] });
  lines("dashes", hit("closed"), { "line-color": "#fff", "line-width": 1.2, "line-dasharray": [3, 3] }, {});
  lines("degraded", hit("degraded"), { "line-color": colours.ink, "line-width": 1.5, "line-dasharray": [1, 2] }, {});
  for (const kind of Object.keys(MARKS)) {
    map.addImage(kind, icon(kind).getContext("2d").getImageData(0, 0, 40, 40), { pixelRatio: small ? 2.8 : 2.2 });
    const apart = kind === "firms" ? { "icon-offset": [-8, 12], "icon-ignore-placement": true, "icon-allow-overlap": true } : {};
    const layout = { "icon-image": kind, "icon-padding": 14, ...apart };
    map.addLayer({ id: `${kind}-marks`, type: "symbol", source: "marks", filter: ["==", ["get", "kind"], kind], layout });
  }
}

function draw(map) {
  const modes = chosenModes();
  const shown = (row) => modes.has(edges.mode[row]);
  map.getSource("edges").setData(collection([...edges.id.keys()].filter(shown).map(edgeFeature)));
  const losses = { all: places.loss, "so-far": frame.lossSoFar, none: [] }[byId("loss-span").value];
  const circles = losses.map((loss, row) => feature(point(places.point[row]), { row, radius: radiusOf(loss) }));
  map.getSource("places").setData(collection(circles.filter((circle) => circle.properties.radius > 0.7)));
  const marks = ["closed", "degraded"].flatMap((kind) =>
    frame[kind].filter(shown).map((row) => feature(point(middle(shapes[row])), { kind })),
  );
  map.getSource("marks").setData(collection([...marks, ...frame.firms.map((at) => feature(point(at), { kind: "firms" }))]));
}

function showStep() {
  frame = frames[slider.value];
  flows = flowsAt(frame);
  const name = `${capitalised(data.stepName)} ${frame.step}`;
  const state = frame.step ? `loss ${amount(frame.loss, data.lossUnit)}` : "normal times";
  byId("now").replaceChildren(element("b", {}, name), " ", element("span", {}, state));
  slider.setAttribute("aria-valuetext", name);
  for (const cursor of document.querySelectorAll(".cursor")) {
    const { low, high } = cursor.dataset;
    Object.assign(cursor, { hidden: false, style: `left:${(100 * (frame.step - low)) / (high - low)}%` });
  }
}

let player = null;

function play(on) {
  clearInterval(player);
  byId("play").textContent = on ? "Pause" : "Play";
  const advance = () => {
    slider.value = (Number(slider.value) + 1) % frames.length;
    slider.dispatchEvent(new Event("input"));
    if (slider.value === slider.max) play(false);
  };
  player = on ? setInterval(advance, 900) : null;
  if (on) advance();
}

slider.value = data.first;
slider.addEventListener("input", showStep);
slider.addEventListener("pointerdown", () => play(false));
byId("play").addEventListener("click", () => play(!player));
showStep();
fillLegend();

openMap(data.hit ? [["Disruption", data.hit, { maxZoom: 8.5 }]] : [], (map) => {
  const popup = newPopup();
  let describe = null;
  const refresh = () => {
    draw(map);
    if (popup.isOpen()) popup.setDOMContent(describe());
  };
  addLayers(map);
  refresh();
  for (const id of ["step", "modes", "loss-span"]) byId(id).addEventListener("input", refresh);
  onPick(map, ["closed", "changed", "places", "steady"], (found, at) => {
    if (!found) return popup.remove();
    describe = () => (found.source === "places" ? placeCard : edgeCard)(found.properties.row);
    popup.setLngLat(at).setDOMContent(describe()).addTo(map);
  });
});
