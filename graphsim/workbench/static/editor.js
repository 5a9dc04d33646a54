// The controls of a case: which one is open, what goes wrong in it, and what it assumes.
"use strict";

const STRIKES = [["all", "Everything in it"], ["network", "Its transport"], ["firms", "Its firms"]];
const onFirms = (hit) => hit.kind === "place" || hit.kind === "firm" || (hit.kind === "area" && hit.strikes !== "network");

function effectsOf(hit) {
  if (!onFirms(hit)) return [["closed", "closed"], ["capacity", "capacity cut to"], ["speed", "slowed to"], ["cost", "dearer by"]];
  return [["closed", hit.strikes === "all" ? "stopped" : "halted"], ["capacity", hit.strikes === "all" ? "cut to" : "output cut to"]];
}

const hitName = (hit) => (hit.kind === "place" && firmsAt[rowOf(hit)]?.length > 1 ? `Firms in ${nameOf(hit)}` : nameOf(hit));

function effectControls(hit) {
  const percent = element("span", { className: "phrase" });
  const effect = element("span");
  const showPercent = () => {
    const range = { min: 0, max: hit.effect === "cost" ? 100000 : 100, step: "any", value: hit.percent };
    percent.hidden = hit.effect === "closed";
    percent.replaceChildren(numberField("Percent", range, (value) => change(() => (hit.percent = value))), "%");
  };
  const setEffect = (value) => {
    Object.assign(hit, { effect: value, percent: 50 });
    showPercent();
  };
  const showEffect = () => effect.replaceChildren(choice("How badly", effectsOf(hit), hit.effect, (value) => change(() => setEffect(value))));
  const setStrikes = (value) => {
    hit.strikes = value;
    if (!effectsOf(hit).some(([key]) => key === hit.effect)) setEffect("closed");
    showEffect();
  };
  showEffect();
  showPercent();
  const strikes = hit.kind === "area" && firms.id.length ? [choice("What fails", STRIKES, hit.strikes, (value) => change(() => setStrikes(value)))] : [];
  return [...strikes, effect, percent];
}

function timingControls(hit) {
  const field = (key, label, min) => numberField(label, { min, max: data.limits.steps, value: hit[key] }, (value) => change(() => (hit[key] = value)));
  const later = element("span", { className: "later", hidden: hit.start === 1 && !hit.recovery });
  later.append(phrase(`from ${stepName}`, field("start", `First ${stepName}`, 1)), phrase("then recovers over", ...inSteps(field("recovery", `${capitalised(stepName)}s of recovery`, 0))));
  const reveal = () => {
    more.hidden = true;
    later.hidden = false;
    later.querySelector("input").focus();
  };
  const more = labelled(button("more…", reveal, { className: "link", hidden: !later.hidden }), "Set its start and recovery");
  return [phrase("for", ...inSteps(field("duration", `${capitalised(stepName)}s`, 1))), more, later];
}

function hitItem(someCase, hit) {
  const locate = () => (hit.ring ? mainMap.atlas.zoomTo(areaShapes(hit.ring)[1]) : rowOf(hit) !== undefined && mainMap.pick(familyOf(hit.kind), rowOf(hit)));
  const given = hit.kind === "given" && data.given[hit.id];
  const title = given ? element("b", {}, hitName(hit)) : button(hitName(hit), locate, { className: "name", title: "Show it on the map" });
  const remove = () => {
    removeHit(someCase, hit);
    byId("undo").focus();
  };
  const controls = [...(given ? [element("span", {}, given.words)] : effectControls(hit)), ...(hit.duration ? timingControls(hit) : [])];
  return element("li", {}, title, labelled(button("×", remove, { className: "remove" }), `Remove ${hitName(hit)}`), element("div", { className: "row" }, ...controls));
}

function assumptionFields(someCase) {
  return data.assumptions.map(({ key, label, unit, low, high, value }) => {
    const set = (number) => change(() => (number === null || number === value ? delete someCase.assumptions[key] : (someCase.assumptions[key] = number)));
    const properties = { min: low, max: high, step: "any", required: false, value: someCase.assumptions[key] ?? "", placeholder: value ?? (unit === "days" ? "varied" : "none") };
    return element("label", {}, label, phrase(numberField(label, properties, set), element("small", {}, unit)));
  });
}

const caseOptions = () => state.cases.map(({ name }, number) => [String(number), name]);

function openCase(number) {
  change(() => {
    if (number !== state.current) Object.assign(state, { other: state.current, current: number });
  });
}

function caseControls() {
  const rename = () => {
    const finish = () => {
      input.onblur = null;
      byId("cases").shown = null;
      change(() => (currentCase().name = input.value.trim() || currentCase().name));
    };
    const input = element("input", { type: "text", value: currentCase().name, maxLength: 60, onblur: finish });
    input.onkeydown = (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault();
      finish();
    };
    byId("cases").replaceChildren(labelled(input, "Name of the case"));
    input.select();
    input.focus();
  };
  const remove = () => {
    state.cases.splice(state.current, 1);
    Object.assign(state, { current: Math.max(0, state.current - 1), other: null });
  };
  return [
    choice("Open case", caseOptions(), String(state.current), (number) => openCase(Number(number))),
    button("Rename", rename, { className: "link" }),
    button("Copy", () => addCase(currentCase()), { className: "link" }),
    button("New", () => addCase({ hits: [], assumptions: {} }), { className: "link" }),
    button("Delete", () => change(remove, "Undo the deletion"), { className: "link", hidden: state.cases.length < 2 }),
  ];
}

function showEditor() {
  const someCase = currentCase();
  const focused = byId("cases").contains(document.activeElement);
  fillOnce(byId("cases"), [state.current, JSON.stringify(caseOptions())], caseControls);
  if (focused && document.activeElement === document.body) byId("cases").firstChild.focus();
  fillOnce(byId("hits"), [someCase, ...someCase.hits], () => someCase.hits.map((hit) => hitItem(someCase, hit)));
  fillOnce(byId("assumption-fields"), [someCase], () => assumptionFields(someCase));
  const changed = Object.keys(someCase.assumptions).length;
  byId("changed-count").textContent = changed ? `${changed} changed` : "";
  Object.assign(byId("undo"), { hidden: !undoing, textContent: undoing?.words });
  byId("save").hidden = !someCase.hits.length;
}
