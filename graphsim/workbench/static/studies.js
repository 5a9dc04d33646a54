// The two views that need no case: a ranking, and who depends on a thing.
"use strict";

const MODE_WORDS = { road: "Roads", rail: "Railways", sea: "Sea lanes", waterway: "Waterways", air: "Air routes", pipeline: "Pipelines", transfer: "Transfers" };
const rankedFamily = () => (state.rank.of === "places" ? "place" : "way");
const rankList = listingIn("rank-list", (position) => mainMap.pick(rankedFamily(), rankList.ranked[position]), { search: true, firstRows: 10 });
const dependsList = listingIn("depends-list", (position) => mainMap.pick("place", dependsList.places[position], false), { firstRows: 15 });

const RANKABLE = [
  ...[...new Set(ways.mode.filter((_, row) => ways.kind[row] === "section"))]
    .sort((a, b) => (b === "road") - (a === "road"))
    .map((mode) => [`sections ${mode}`, MODE_WORDS[mode] ?? capitalised(mode)]),
  ...(HAS_PORTS ? [["ports ", "Ports and border posts"]] : []),
  ...(firms.id.length ? [["places ", firmsAt.some((own) => own.length > 1) ? "Places, by halting their firms" : "Firms"]] : []),
];
const rankedAs = ({ of, mode }) => `${of} ${mode ?? ""}`;

function ringInView() {
  const [[west, south], [east, north]] = mainMap.atlas.map.getBounds().toArray();
  const turns = 360 * Math.round((west + east) / 720);
  // A view as wide as the world leaves nothing out.
  return east - west > 290 ? null : [[west, south], [east, south], [east, north], [west, north]].map(([lon, lat]) => [lon - turns, lat]);
}

function rankForm() {
  const last = state.rank ?? { duration: 1 };
  const what = choice("What to rank", RANKABLE, state.rank && rankedAs(state.rank), () => {});
  const duration = numberField(`${capitalised(stepName)}s of failure`, { min: 1, max: data.limits.steps, value: last.duration });
  const inView = element("input", { type: "checkbox", checked: Boolean(last.ring) });
  byId("rank-form").onsubmit = (event) => {
    event.preventDefault();
    const [, of, mode] = what.value.match(/(\S*) (.*)/s);
    const question = { ask: "rank", of, mode: mode || null, ring: inView.checked ? ringInView() : null, duration: duration.valueAsNumber, assumptions: { ...currentCase().assumptions } };
    if (!askings.get(JSON.stringify(question))?.busy) askings.delete(JSON.stringify(question));
    change(() => (state.rank = question));
  };
  return [
    element("div", { className: "row" }, what, phrase("out for", ...inSteps(duration))),
    element("div", { className: "row" }, element("label", { hidden: !mainMap.atlas.map }, inView, " only what is on the screen"), element("button", { className: "main" }, "Rank them")),
  ];
}

function showRanked(question, { rows, losses, classOf: classAt, classes, cutOff }) {
  const table = TABLES[rankedFamily()];
  const assumed = Object.keys(question.assumptions).length;
  const what = RANKABLE.find(([key]) => key === rankedAs(question))[1];
  byId("rank-words").textContent = dotted(what, `each out for ${counted(question.duration, stepName)}`, question.ring && "part of the map", assumed && `${counted(assumed, "assumption")} changed`);
  rankList.ranked = rows;
  rankList.show({
    columns: [
      { label: "Name", names: true, values: rows.map((row, position) => `${position + 1}. ${table.name[row]}`) },
      { label: "Loss", unit: data.lossUnit, values: losses, format: amount, missing: "failed" },
    ],
    subtitle: (position) => dotted(table === ways && wayWords(rows[position]), table === ways && cutOff[position] && "no way round"),
    colour: (position) => classes[classAt[position]][1],
  });
}

function showRankView(ranking) {
  const answer = ranking?.answer;
  fillOnce(byId("rank-form"), [], rankForm);
  showJob(byId("rank-job"), ranking, "Ranking", () => change(() => (state.rank = null)));
  byId("ranked").hidden = !answer;
  if (answer) fillOnce(byId("ranked"), [answer], () => showRanked(state.rank, answer));
  paintWith(["rank", answer], () => (answer ? mainMap.showRanking(state.rank, answer) : mainMap.showCase(null, null, 0)));
}

function showTiers({ upstream }, { tiers, direct }) {
  const whom = upstream ? "supplier" : "buyer";
  const labels = [`Direct ${whom}s`, `Their ${whom}s`, "And theirs"];
  byId("tier-tiles").replaceChildren(...tiers.map(({ tier, count, amount: trade }) => tile(labels[tier - 1], count.toLocaleString("en"), `${amount(trade, data.lossUnit)} a year`)));
  dependsList.places = direct.places;
  dependsList.show({
    columns: [
      { label: capitalised(whom), names: true, values: direct.names },
      { label: "A year", unit: data.lossUnit, values: direct.amounts, format: amount },
    ],
    subtitle: (row) => dotted(`${percentOf(direct.shares[row])} of its ${upstream ? "sales" : "purchases"}`, direct.sole[row] && (upstream ? "the only source of an input" : "all of one input")),
  });
}

function showDependsView() {
  const subject = state.depends;
  const asking = subject && ask({ ask: "depends", ...subject });
  const answer = asking?.answer;
  const title = () => (subject.upstream ? `What ${nameOf(subject)} depends on` : `Who depends on ${nameOf(subject)}`);
  const nobody = subject?.upstream ? "It buys from nobody elsewhere." : "Nobody, in normal times.";
  byId("depends-title").textContent = subject ? title() : "Who depends on what?";
  byId("depends-words").textContent = !subject ? "Click a road, a port or a place, and ask on its card." : answer?.tiers.length === 0 ? nobody : "This is trade in normal times. Stocks and detours make a loss far smaller.";
  showJob(byId("depends-job"), asking, "Following the supply chains");
  byId("depending").hidden = !answer?.tiers.length;
  if (answer) fillOnce(byId("depending"), [answer], () => showTiers(subject, answer));
  paintWith(["depends", answer], () => (answer ? mainMap.showDependents(subject, answer) : mainMap.showCase(null, null, 0)));
}
