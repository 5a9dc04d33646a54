// The map of a run: flows at the step of the slider, what is disrupted, and losses by place.
"use strict";

const byId = (id) => document.getElementById(id);
const { edges, places, frames } = data;
const shapes = edges.shape.map(unpack);
const slider = byId("step");
const atlas = new Atlas(byId("map"), data, { views: data.hit ? [["Disruption", data.hit, { maxZoom: 8.5 }]] : [] });
const mostTons = largest([largest(edges.tons), ...frames.map((frame) => largest(frame.tons))]);
const style = new FreightStyle(data, atlas.small, mostTons, largest(places.loss));

function flowsAt(frame) {
  const flows = { tons: [...edges.tons], usd: [...edges.usd], status: edges.id.map(() => "open") };
  frame.moved.forEach((row, i) => ([flows.tons[row], flows.usd[row]] = [frame.tons[i], frame.usd[i]]));
  for (const status of ["degraded", "closed"]) for (const row of frame[status]) flows.status[row] = status;
  return flows;
}

let frame, flows;

const edgeName = (row) => edges.name[row] || edges.id[row];

function edgeCard(row) {
  const [now, normal, per] = [flows.tons[row], edges.tons[row], `a ${data.stepName}`];
  const facts = [
    ...endFacts(edges.ends[row]),
    [`${capitalised(data.stepName)} ${frame.step}`, flows.status[row]],
    [`Tons ${per}`, amount(now)],
    ["Normally", amount(normal)],
    ["Change", changeInWords(now, normal)],
  ];
  if (flows.usd[row] !== null) facts.push([`Value ${per}`, amount(flows.usd[row], "USD")]);
  return { title: edgeName(row), subtitle: dotted(edges.mode[row], amount(edges.km[row], "km"), edges.id[row]), facts };
}

function placeCard(row) {
  const facts = places.facts.filter(([, values]) => values[row]).map(([label, values]) => [label, amount(values[row], "USD")]);
  const soFar = [`Loss up to ${data.stepName} ${frame.step}`, amount(frame.lossSoFar[row], data.lossUnit)];
  return { title: places.name[row], subtitle: dotted(places.abroad.includes(row) && "export buyers, where they meet the network", "over the whole run"), facts: [["Loss", amount(places.loss[row], data.lossUnit)], ...facts, soFar] };
}

function fillLegend() {
  const carrying = new Set(edges.mode.filter((mode, row) => edges.tons[row] && mode in data.modeColours));
  byId("mode-colours").append(...style.modeKey(carrying));
  byId("mode-key").hidden = [...carrying].every((mode) => mode === "road");
  byId("widths").append(...style.widthKey());
  byId("circles").append(...style.circleKey(data.lossUnit));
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
  steady.draw((row) => shown(row) && style.steady(edges.tons[row], edges.mode[row]));
}

function drawStep() {
  changed.draw((row) => shown(row) && style.changed(flows.tons[row], edges.tons[row], flows.status[row]));
  marks.draw((row) => shown(row) && flows.status[row] !== "open" && { mark: flows.status[row] });
  firms.draw(() => ({ mark: "firms" }), frame.firms.map(point));
  const losses = { all: places.loss, "so-far": frame.lossSoFar }[byId("loss-span").value];
  circles.draw((row) => losses && style.circle(losses[row]));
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
