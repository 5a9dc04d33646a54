// Puts the page together. `render` brings all of it up to date with the state and the answers so far.
"use strict";

const comparing = () => state.view === "compare" && Boolean(otherCase());
// The earlier case stands on the left.
const pairOfCases = () => [state.current, state.other].sort((a, b) => a - b);
const mainMap = new ModelMap(byId("map"), () => (comparing() ? state.cases[pairOfCases()[0]] : currentCase()));
const drawing = new Drawing(mainMap.atlas, (ring) => {
  const id = unusedName("Area", currentCase().hits.map((hit) => hit.id));
  addHit(currentCase(), { kind: "area", id, ring, strikes: firms.id.length ? "all" : "network" });
});

function secondMap() {
  if (!secondMap.made) {
    secondMap.made = new ModelMap(byId("other-map"), () => state.cases[pairOfCases()[1]]);
    if (mainMap.atlas.map && secondMap.made.atlas.map) tie(mainMap.atlas.map, secondMap.made.atlas.map);
  }
  return secondMap.made;
}

// `paint` draws on the map and returns the key. It is called only if one of the things that are `shown` has changed.
function paintWith(shown, paint) {
  fillOnce(byId("legend"), [...shown, mainMap.atlas.small], paint);
  byId("legend").hidden = !mainMap.atlas.map;
}

// The map keeps what it showed in sight when a second one takes half of its room, or gives it back.
function arrangeMaps() {
  const { map } = mainMap.atlas;
  if (byId("other-map").hidden !== comparing()) return;
  const width = byId("map").clientWidth;
  byId("other-map").hidden = !comparing();
  secondMap().atlas.pick(null);
  mainMap.caption.replaceChildren();
  secondMap().atlas.map?.resize();
  map?.resize().setZoom(map.getZoom() + Math.log2(byId("map").clientWidth / width));
}

function render() {
  if (!otherCase() && state.cases.length > 1) state.other = state.current ? 0 : 1;
  for (const tab of byId("views").children) tab.setAttribute("aria-current", tab.value === state.view);
  for (const part of document.querySelectorAll("[data-for]")) part.hidden = part.dataset.for !== state.view;
  arrangeMaps();
  // A ranking goes on while the user does something else.
  const ranking = state.rank && ask(state.rank);
  if (state.view !== "case") drawing.stop();
  ({ case: showCaseView, compare: showCompareView, rank: () => showRankView(ranking), depends: showDependsView })[state.view]();
  const ofCases = state.view === "case" || state.view === "compare";
  for (const map of comparing() ? [mainMap, secondMap()] : [mainMap]) map.showAreas(ofCases ? map.case.hits : []);
  if (!ofCases) showTimeline([]);
  showSaving();
  dropUnwanted();
}

for (const tab of byId("views").children) tab.onclick = () => change(() => (state.view = tab.value));
byId("draw").hidden = !mainMap.atlas.map;
byId("draw").onclick = () => drawing.start();
byId("undo").onclick = () => change(() => Object.assign(state, undoing.before));
byId("save").onclick = () => (byId("saving").showModal(), render());
byId("close-saving").onclick = () => byId("saving").close();
byId("saving").onclose = render;
addEventListener("resize", render);

const [camera, picked] = [stored("camera"), stored("picked")];
render();
if (camera) mainMap.atlas.map?.jumpTo(camera);
mainMap.atlas.map?.on("moveend", ({ target }) => store("camera", { center: target.getCenter(), zoom: target.getZoom() }));
if (picked && rowOf(picked) !== undefined) mainMap.pick(familyOf(picked.kind), rowOf(picked), false);
