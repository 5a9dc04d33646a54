// All that the user has made. It is written to the browser's storage at every change, so a reload loses nothing.
"use strict";

const byId = (id) => document.getElementById(id);
const { ways, places, firms, stepName } = data;
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

const rowsById = (ids, keyOf) => new Map(ids.map((id, row) => [keyOf(id, row), row]));
const ROWS = {
  way: rowsById(ways.id, (id, row) => `${ways.kind[row]}:${id}`),
  place: rowsById(places.id, (id) => `place:${id}`),
  firm: rowsById(firms.id, (id) => `firm:${id}`),
};
const familyOf = (kind) => (kind === "section" || kind === "port" ? "way" : kind);
const TABLES = { way: ways, place: places, firm: firms };
const rowOf = ({ kind, id }) => ROWS[familyOf(kind)].get(`${kind}:${id}`);
const thingAt = (family, row) => ({ kind: family === "way" ? ways.kind[row] : family, id: TABLES[family].id[row] });

function nameOf({ kind, id }) {
  if (kind === "area") return id;
  if (kind === "given") return data.given[id]?.name ?? id;
  return TABLES[familyOf(kind)].name[rowOf({ kind, id })] || id;
}

function freshState() {
  const hits = data.given.map(({ timing }, number) => ({ kind: "given", id: String(number), ...timing }));
  return { cases: [{ name: "Case 1", hits, assumptions: {} }], current: 0, other: null, view: "case", step: null, rank: null, depends: null };
}

function stored(key) {
  try {
    return JSON.parse(localStorage.getItem(`${data.storageKey}-${key}`));
  } catch {
    return null;
  }
}

function store(key, value) {
  try {
    localStorage.setItem(`${data.storageKey}-${key}`, JSON.stringify(value));
  } catch {
    Object.assign(byId("trouble"), { hidden: false, textContent: "This browser stores nothing for the page, so a reload would lose your cases. Save them first." });
  }
}

let state = stored("cases") ?? freshState();
let undoing = null;
const currentCase = () => state.cases[state.current];
const otherCase = () => state.cases[state.other];

// Every change goes through here. One with `undo`, the words on its button, can be taken back until the next edit.
function change(edit, undo = null) {
  const before = structuredClone(state);
  edit(state);
  if (undo) undoing = { words: undo, before };
  else if (JSON.stringify(before.cases) !== JSON.stringify(state.cases)) undoing = null;
  store("cases", state);
  render();
}

// Another tab may show the same model. Each keeps its view, and they share their cases.
addEventListener("storage", ({ key }) => {
  if (key !== `${data.storageKey}-cases`) return;
  state.cases = (stored("cases") ?? state).cases;
  state.current = Math.min(state.current, state.cases.length - 1);
  if (!otherCase() || state.other === state.current) state.other = null;
  undoing = null;
  render();
});

function unusedName(stem, taken) {
  let number = 1;
  while (taken.includes(`${stem} ${number}`)) number += 1;
  return `${stem} ${number}`;
}

function addCase({ hits, assumptions }) {
  change(() => {
    const name = unusedName("Case", state.cases.map((each) => each.name));
    state.cases.push({ name, ...structuredClone({ hits, assumptions }) });
    Object.assign(state, { other: state.current, current: state.cases.length - 1, view: "case" });
  });
}

const hitOn = (someCase, { kind, id }) => someCase.hits.find((hit) => hit.kind === kind && hit.id === id);

// It lasts as long as the last one, or as the failures of the ranking from which it was picked.
function addHit(someCase, hit) {
  const duration = (state.view === "rank" && state.rank?.duration) || someCase.hits.at(-1)?.duration || 1;
  change(() => {
    someCase.hits.push({ ...hit, effect: "closed", start: 1, duration, recovery: 0 });
    Object.assign(state, { step: null, view: state.view === "compare" ? "compare" : "case" });
  });
}

function removeHit(someCase, hit) {
  change(() => someCase.hits.splice(someCase.hits.indexOf(hit), 1), "Undo the removal");
}
