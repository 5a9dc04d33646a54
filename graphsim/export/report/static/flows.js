// The map of a run: flows at the step of the slider, what is disrupted, and losses by place.
"use strict";

const byId = (id) => document.getElementById(id);
const { edges, places, frames, colours } = data;
const shapes = edges.shape.map(unpack);
const slider = byId("step");
const atlas = new Atlas(byId("map"), data, { views: data.hit ? [["Disruption", data.hit, { maxZoom: 8.5 }]] : [] });
const UNCHANGED = data.changeBreaks.length / 2;
const LEAST_RADIUS = atlas.small ? 1.3 : 2;

const mostTons = largest([largest(edges.tons), ...frames.map((frame) => largest(frame.tons))]) || 1;
const mostLoss = largest(places.loss) || 1;
const widthOf = (tons) => Math.max(0.5, (atlas.small ? 5 : 9) * Math.sqrt(tons / mostTons));
const radiusOf = (loss) => (atlas.small ? 15 : 28) * Math.sqrt(Math.max(0, loss) / mostLoss);

function flowsAt(frame) {
  const flows = { tons: [...edges.tons], usd: [...edges.usd], status: edges.id.map(() => "open") };
  frame.moved.forEach((row, i) => ([flows.tons[row], flows.usd[row]] = [frame.tons[i], frame.usd[i]]));
  for (const status of ["degraded", "closed"]) for (const row of frame[status]) flows.status[row] = status;
  return flows;
}

let frame, flows;

function steadyStyle(row) {
  const byMode = edges.tons[row] || data.openModes.includes(edges.mode[row]);
  const colour = byMode ? (data.modeColours[edges.mode[row]] ?? data.changeColours[UNCHANGED]) : colours.network;
  return { colour, width: widthOf(edges.tons[row]) };
}

function changedStyle(row) {
  const [now, normal, status] = [flows.tons[row], edges.tons[row], flows.status[row]];
  const change = classOf(now === normal ? 0 : now / normal - 1, data.changeBreaks);
  const width = Math.max(1, widthOf(Math.max(now, normal)));
  if (status === "closed") return { colour: colours.ink, width: Math.max(3, width), dashed: true, order: 2 };
  if (status === "degraded") return { colour: data.changeColours[change], width: Math.max(3, width), dashed: true, order: 1 };
  return change !== UNCHANGED && { colour: data.changeColours[change], width };
}

const edgeName = (row) => edges.name[row] || edges.id[row];

function edgeCard(row) {
  const [now, normal, per] = [flows.tons[row], edges.tons[row], `a ${data.stepName}`];
  const share = normal ? Math.round(1000 * (now / normal - 1)) / 10 : null;
  const change = share === null ? (now ? "new traffic" : "none") : `${share > 0 ? "+" : ""}${amount(share)}%`;
  const facts = [
    ...endFacts(edges.ends[row]),
    [`${capitalised(data.stepName)} ${frame.step}`, flows.status[row]],
    [`Tons ${per}`, amount(now)],
    ["Normally", amount(normal)],
    ["Change", change],
  ];
  if (flows.usd[row] !== null) facts.push([`Value ${per}`, amount(flows.usd[row], "USD")]);
  return { title: edgeName(row), subtitle: dotted(edges.mode[row], amount(edges.km[row], "km"), edges.id[row]), facts };
}

function placeCard(row) {
  const facts = places.facts.filter(([, values]) => values[row]).map(([label, values]) => [label, amount(values[row], "USD")]);
  const soFar = [`Loss up to ${data.stepName} ${frame.step}`, amount(frame.lossSoFar[row], data.lossUnit)];
  return { title: places.name[row], subtitle: "over the whole run", facts: [["Loss", amount(places.loss[row], data.lossUnit)], ...facts, soFar] };
}

function roundSizes(most) {
  const size = Number(most.toPrecision(1)) > most ? 10 ** Math.floor(Math.log10(most)) : Number(most.toPrecision(1));
  return [size, size / 10];
}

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
  byId("loss-key").hidden = !places.loss.some(Boolean);
  for (const [kind, label] of Object.entries(MARKS)) {
    if (frames.some((each) => each[kind].length)) byId("marks").append(element("li", {}, markIcon(kind), label));
  }
}

const steady = atlas.layer("steady", { shapes, card: edgeCard, name: (row) => dotted(edgeName(row), edges.name[row] && edges.id[row]) });
const changed = atlas.layer("changed", { shapes, card: edgeCard });
const marks = atlas.layer("marks", { shapes });
const firms = atlas.layer("firms");
const circles = atlas.layer("places", { shapes: places.point.map(point), card: placeCard, name: (row) => places.name[row] });

let unticked = new Set();
const shown = (row) => !unticked.has(edges.mode[row]);

function drawNetwork() {
  unticked = new Set([...document.querySelectorAll("#flows .modes input:not(:checked)")].map((box) => box.value));
  steady.draw((row) => shown(row) && steadyStyle(row));
}

// Every place has a circle, however little it loses, so that it can be opened.
function circleStyle(loss) {
  const radius = radiusOf(loss);
  if (radius < LEAST_RADIUS) return { colour: "#fff", rim: colours.muted, radius: LEAST_RADIUS };
  return { colour: colours.loss, rim: colours.loss, opacity: 0.25, radius, order: -radius };
}

function drawStep() {
  changed.draw((row) => shown(row) && changedStyle(row));
  marks.draw((row) => shown(row) && flows.status[row] !== "open" && { mark: flows.status[row] });
  firms.draw(() => ({ mark: "firms" }), frame.firms.map(point));
  const losses = { all: places.loss, "so-far": frame.lossSoFar }[byId("loss-span").value];
  circles.draw((row) => losses && circleStyle(losses[row]));
  atlas.refresh();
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
  drawStep();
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
document.querySelector("#flows .modes").addEventListener("input", drawNetwork);
document.querySelector("#flows .legend").addEventListener("input", drawStep);
drawNetwork();
showStep();
fillLegend();
