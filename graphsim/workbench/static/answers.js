// What a case costs, alone or beside another, and its files.
"use strict";

const PANEL_ROWS = 6;
const LEAST_DETOUR = 0.01; // As a share of the largest.
const TILES = ["extra_freight", "value_added_loss", "undelivered_tons", "facility_hours_lost"];
const placeKind = (row) => (places.abroad[row] ? "buyers abroad" : "");
const signed = (value, unit) => `${value > 0 ? "+" : ""}${amount(value, unit)}`;
const percentOf = (share) => (share > 0 && share < 0.001 ? "<0.1%" : `${amount(Number((100 * share).toPrecision(2)))}%`);
const isNotable = (value, unit, total) => value > (unit === total.unit ? 1e-4 * total.value : 0);
const listingIn = (id, onPick, options = {}) => new Listing(byId(id), { search: false, firstRows: PANEL_ROWS, onPick, ...options });
const rowsByFalling = (values) => [...values.keys()].filter((row) => values[row]).sort((a, b) => values[b] - values[a]);

const whoList = listingIn("who-list", (row) => mainMap.pick("place", row, false));
const detourList = listingIn("detour-list", (row) => mainMap.pick("way", row));
const figureList = listingIn("figure-list", null, { firstRows: 20 });
const pairList = listingIn("pair-list", (row) => mainMap.pick("place", row, false));

// A case's loss comes first. Its causes and later steps take a second run, which is asked for once that is drawn.
function outcomeOf(someCase) {
  const loss = askAbout("loss", someCase);
  if (loss?.answer && loss.drawn === undefined) {
    loss.drawn = false;
    mainMap.afterDrawing(() => {
      loss.drawn = true;
      render();
    });
  }
  const why = loss?.drawn ? askAbout("why", someCase) : null;
  const frames = why?.answer?.frames ?? (loss?.answer ? [loss.answer.frame] : []);
  return { loss, why, answer: loss?.answer, frames };
}

const frameAt = ({ answer, frames }, step) => (step === null ? answer?.frame : (frames.findLast((frame) => frame.step <= step) ?? answer?.frame));

function showTimeline(outcomes) {
  const steps = [...new Set(outcomes.flatMap(({ frames }) => frames.map(({ step }) => step)))].sort((a, b) => a - b);
  byId("timeline").hidden = !steps.length || !mainMap.atlas.map;
  if (!steps.length) return;
  const frames = outcomes.map((outcome) => frameAt(outcome, state.step)).filter(Boolean);
  const step = largest(frames.map((frame) => frame.step));
  const words = `${capitalised(stepName)} ${step}`;
  const oninput = ({ target }) => change(() => (state.step = steps[target.value]));
  Object.assign(byId("step"), { max: steps.length - 1, disabled: steps.length < 2, oninput }).value = steps.indexOf(step);
  byId("step").setAttribute("aria-valuetext", words);
  const losses = frames.map((frame) => amount(frame.loss, data.lossUnit)).join(" and ");
  byId("now").replaceChildren(element("b", {}, words), step ? ` loss ${losses}` : " normal times");
}

function whyNoLoss({ closed, degraded, firms: halted }) {
  const struck = [...closed, ...degraded];
  if (!struck.length && !halted.length) return "Nobody goes without, or pays more.";
  return halted.length || struck.some((row) => ways.tons[row]) ? "Stocks and other routes absorb it." : "In normal times no freight passes there.";
}

function headline(answer) {
  const [total] = answer.figures;
  const parts = answer.figures.filter(({ part, value }) => part && value > 0.005 * total.value).sort((a, b) => b.value - a.value);
  const said = parts.slice(0, 3).map(({ label, value }) => element("p", { className: "note" }, element("b", {}, percentOf(value / total.value)), ` ${label.toLowerCase()}`));
  return [
    element("p", { className: "label" }, total.label),
    element("p", { className: "total" }, amount(total.value, total.unit)),
    ...(total.value ? said : [element("p", { className: "note" }, whyNoLoss(answer.frame))]),
    ...answer.warnings.map((words) => element("p", { className: "alert" }, words)),
  ];
}

function suggestions() {
  const top = (values, wanted) => rowsByFalling(values.map((value, row) => (wanted(row) ? value : 0)))[0];
  const offers = [
    ["the busiest road", "way", top(ways.tons, (row) => ways.mode[row] === "road")],
    ["the busiest port or crossing", "way", top(ways.tons, isMarked)],
    ["the largest producer", "place", top(places.sales, (row) => firmsAt[row].length)],
  ];
  return offers.filter(([, , row]) => row !== undefined).map(([words, family, row]) => {
    const label = [element("small", {}, capitalised(words)), nameOf(thingAt(family, row))];
    return element("button", { type: "button", className: "suggestion", onclick: () => mainMap.pick(family, row) }, ...label);
  });
}

function invitation() {
  const how = mainMap.atlas.map ? "Click a road, a port or a place on the map, or draw an area." : "Find it by its name.";
  const words = element("p", { className: "note" }, `${how} Then see who loses, and why. Or start with:`);
  return [element("p", { className: "total" }, "What if it fails?"), words, ...suggestions()];
}

function showWho(answer) {
  const total = answer.figures[0];
  const rows = rowsByFalling(answer.places);
  const columns = [
    { label: "Place", names: true, values: places.name },
    { label: "Loss", unit: total.unit, values: answer.places, format: amount },
    { label: "Share", unit: "", values: answer.places.map((loss) => loss / total.value), format: percentOf },
  ];
  byId("who").hidden = !rows.length;
  whoList.show({ columns, rows, subtitle: placeKind });
}

function showDetours(frame) {
  const { tons } = flowsIn(frame);
  // A sea lane is no place that a planner could look after, and its port is listed.
  const extra = tons.map((now, row) => (data.openModes.includes(ways.mode[row]) ? 0 : Math.max(0, now - ways.tons[row])));
  const least = LEAST_DETOUR * largest(extra);
  const rows = rowsByFalling(extra).filter((row) => extra[row] >= least);
  const [heading, note] = byId("detours").children;
  byId("detours").hidden = !rows.length && !frame.onMinorRoads;
  byId("detour-list").hidden = !rows.length;
  heading.textContent = `Detours in ${stepName} ${frame.step}`;
  note.textContent = frame.onMinorRoads ? `${amount(frame.onMinorRoads, "tons")} get past on minor roads, which the map does not show.` : "";
  const columns = [{ label: "Way", names: true, values: ways.name }, { label: "Extra", unit: "tons", values: extra, format: amount }];
  detourList.show({ columns, rows, subtitle: (row) => dotted(wayWords(row), changeInWords(tons[row], ways.tons[row])) });
}

function showAnswer(answer) {
  const [total, ...others] = answer.figures;
  const notable = others.filter(({ key, value, unit }) => TILES.includes(key) && isNotable(value, unit, total) && amount(value) !== amount(total.value));
  byId("tiles").replaceChildren(...notable.map(({ label, value, unit }) => tile(label, amount(value, unit))));
  byId("course").innerHTML = total.value ? answer.html : ""; // The server has escaped it.
  showWho(answer);
}

function showCaseView() {
  const someCase = currentCase();
  const outcome = outcomeOf(someCase);
  const { loss, why, answer } = outcome;
  const frame = frameAt(outcome, state.step);
  showEditor();
  showJob(byId("loss-job"), loss, "Simulating");
  showJob(byId("why-job"), why, "Tracing the causes");
  // While a changed case is worked out, its last answer stays in sight, dimmed.
  for (const id of ["headline", "answer"]) byId(id).setAttribute("aria-busy", Boolean(loss?.busy));
  if (loss?.busy && byId("headline").shown?.[0] && byId("headline").shown[1] === someCase) return;
  const without = () => (loss ? [element("p", { className: "label" }, "Loss"), element("p", { className: "total" }, loss.busy ? "…" : "–")] : invitation());
  fillOnce(byId("headline"), [answer, someCase, loss?.busy], () => (answer ? headline(answer) : without()));
  byId("answer").hidden = !answer;
  showTimeline([outcome]);
  paintWith(["case", answer, frame?.step, someCase, ...someCase.hits], () => mainMap.showCase(answer, frame, fullCircle(answer?.places ?? [])));
  if (!answer) return;
  fillOnce(byId("answer"), [answer], () => showAnswer(answer));
  fillOnce(byId("detours"), [answer, frame.step], () => showDetours(frame));
  byId("why").hidden = !answer.figures[0].value;
  fillOnce(byId("why-text"), [why?.answer], () => void (byId("why-text").innerHTML = why?.answer?.html ?? ""));
}

function caseInWords(someCase, answer) {
  const struck = answer?.struck.map(([name, what]) => [element("b", {}, name), name ? `: ${what}` : what]) ?? [];
  const assumed = data.assumptions.filter(({ key }) => key in someCase.assumptions).map(({ key, label, unit }) => [`${label}: ${amount(someCase.assumptions[key], unit)}`]);
  const lines = [...(someCase.hits.length ? struck.slice(0, 8) : [["Nothing goes wrong."]]), ...(struck.length > 8 ? [[`and ${struck.length - 8} more`]] : []), ...assumed];
  return element("ul", {}, ...lines.map((parts) => element("li", {}, ...parts)));
}

function verdict(pair, totals) {
  const [less, more] = totals[0] <= totals[1] ? [0, 1] : [1, 0];
  const gap = totals[more] - totals[less];
  if (gap <= 1e-6 * totals[more]) return [element("p", { className: "label" }, "Both lose the same"), element("p", { className: "total" }, amount(totals[0], data.lossUnit))];
  return [
    element("p", { className: "label" }, `${pair[less].name} loses less, by`),
    element("p", { className: "total" }, amount(gap, data.lossUnit)),
    element("p", { className: "note" }, `${percentOf(gap / totals[more])} less than ${pair[more].name}`),
  ];
}

function showDifferences(pair, answers) {
  const { figures } = answers.find(Boolean);
  const columnsOf = (names, values, unit) => [
    names,
    ...pair.map(({ name }, side) => ({ label: name, unit, values: values[side], format: amount })),
  ];
  const values = answers.map((answer) => figures.map(({ key }) => answer?.figures.find((one) => one.key === key)?.value ?? 0));
  const labels = { label: "Figure", names: true, values: figures.map(({ label }) => label) };
  const gap = (sides, unit) => (row) => sides[0][row] === sides[1][row] ? "the same" : signed(sides[1][row] - sides[0][row], unit(row));
  const shown = [...figures.keys()].filter((row) => !row || values.some((side) => isNotable(side[row], figures[row].unit, { ...figures[0], value: side[0] })));
  figureList.show({ columns: columnsOf(labels, values, ""), rows: shown, subtitle: gap(values, (row) => figures[row].unit) });
  const losses = answers.map((answer) => answer?.places ?? places.id.map(() => 0));
  const rows = rowsByFalling(losses[0].map((loss, row) => Math.max(loss, losses[1][row])));
  pairList.show({ columns: columnsOf({ label: "Place", names: true, values: places.name }, losses, data.lossUnit), rows, subtitle: gap(losses, () => data.lossUnit) });
}

function showOnlyCase() {
  byId("compared").hidden = true;
  byId("pair").replaceChildren();
  byId("pair").shown = null;
  fillOnce(byId("verdict"), [], () => [
    element("p", { className: "total" }, "It takes two cases"),
    element("p", { className: "note" }, "Copy this one, change what goes wrong or what it assumes, and come back."),
    element("p", {}, button("Copy the case", () => addCase(currentCase()), { className: "main" })),
  ]);
  showTimeline([]);
  paintWith(["alone"], () => mainMap.showCase(null, null, 0));
}

function showCompareView() {
  if (!otherCase()) return showOnlyCase();
  const sides = pairOfCases();
  const pair = sides.map((number) => state.cases[number]);
  const outcomes = pair.map(outcomeOf);
  const answers = outcomes.map(({ answer }) => answer);
  const chooser = (side) => {
    const choose = (number) => change(() => Object.assign(state, { current: Number(number), other: sides[1 - side] }));
    const options = caseOptions().filter(([number]) => Number(number) !== sides[1 - side]);
    return element("div", {}, choice(side ? "Second case" : "First case", options, String(sides[side]), choose), caseInWords(pair[side], answers[side]));
  };
  fillOnce(byId("pair"), [...answers, JSON.stringify(state.cases), ...sides], () => [chooser(0), chooser(1)]);
  fillOnce(byId("compare-jobs"), [], () => [element("div"), element("div")]);
  outcomes.forEach(({ loss }, side) => showJob(byId("compare-jobs").children[side], loss, pair[side].name));
  const ready = outcomes.every(({ loss }) => !loss || loss.answer) && answers.some(Boolean);
  byId("compared").hidden = !ready;
  fillOnce(byId("verdict"), [...answers, ...pair.map(({ name }) => name), ready], () => {
    if (!ready) return [];
    showDifferences(pair, answers);
    const warnings = answers.flatMap((answer, side) => answer?.warnings.map((words) => element("p", { className: "alert" }, `${pair[side].name}: ${words}`)) ?? []);
    return [...verdict(pair, answers.map((answer) => answer?.figures[0].value ?? 0)), ...warnings];
  });
  showTimeline(outcomes);
  const frames = outcomes.map((outcome) => frameAt(outcome, state.step));
  const mostLoss = largest(answers.map((answer) => fullCircle(answer?.places ?? [])));
  paintWith(["compare", ...answers, ...frames.map((frame) => frame?.step), ...pair], () => {
    const keys = [mainMap, secondMap()].map((map, side) => {
      map.caption.replaceChildren(element("b", {}, pair[side].name), answers[side] ? ` ${amount(answers[side].figures[0].value, data.lossUnit)}` : "");
      return map.showCase(answers[side], frames[side], mostLoss, frames);
    });
    return keys[answers[0] ? 0 : 1];
  });
}

function showSaving() {
  const saving = byId("saving").open ? askAbout("save", currentCase()) : null;
  byId("saving-title").textContent = `Save ${currentCase().name}`;
  showJob(byId("save-job"), saving, "Writing the files");
  fillOnce(byId("saved"), [saving?.answer], () => {
    if (!saving?.answer) return [];
    const { command, needsInputs } = saving.answer;
    const href = (name) => addressOf(`/jobs/${saving.id}/${name}`);
    const link = (name, words) => element("li", {}, element("a", { href: href(name), download: name }, name), ` ${words}`);
    return [
      element("p", { className: "row" },
        element("a", { href: href("case.zip"), download: `${currentCase().name}.zip`, className: "button main" }, "Download everything"),
        element("a", { href: href("report.html"), target: "_blank", className: "button" }, "Open the report")),
      element("ul", {},
        link("scenario.yaml", needsInputs ? "needs the folder inputs, which is in the zip" : "the case itself"),
        link("report.html", "to send to others"),
        link("flows.geojson", "freight on every line"),
        link("losses.geojson", "the loss of every place")),
      element("p", { className: "note" }, "This gives the same figures on the command line:"),
      element("pre", {}, command),
    ];
  });
}
