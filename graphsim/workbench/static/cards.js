// The card of what was clicked: where it is, how it fares, and what can be done to it.
"use strict";

const firmsAt = places.id.map(() => []);
firms.place.forEach((place, row) => firmsAt[place].push(row));
const lengthInWords = (km) => (km < 1 ? amount(1000 * km, "m") : amount(km, "km"));
const wayWords = (row) => (ways.kind[row] === "port" ? "port or border post" : dotted(ways.mode[row], lengthInWords(ways.km[row])));
const yearly = (label, value) => (value ? [[`${label} a year`, amount(value, data.lossUnit)]] : []);

function strikeAction(map, thing, [strike, lift]) {
  const hit = hitOn(map.case, thing);
  const act = () => {
    map.atlas.pick(null);
    if (hit) removeHit(map.case, hit);
    else addHit(map.case, thing);
    if (map.atlas.small) byId("stage").scrollIntoView();
  };
  return hit || map.case.hits.length < data.limits.hits ? [[hit ? lift : strike, act]] : [];
}

function dependsAction(map, thing, upstream = false) {
  const act = () => {
    map.atlas.pick(null);
    change(() => Object.assign(state, { view: "depends", depends: { ...thing, upstream } }));
  };
  return [upstream ? "What does it depend on?" : "Who depends on it?", act];
}

function wayCard(map, row) {
  const thing = thingAt("way", row);
  const normal = ways.tons[row];
  const facts = [...endFacts(ways.ends[row]), [`Normally, a ${stepName}`, amount(normal, "tons")]];
  if (ways.usd[row]) facts.push(["Worth", amount(ways.usd[row], "USD")]);
  if (map.flows) {
    const { step, tons, status } = map.flows;
    const now = status[row] === "closed" && !tons[row] ? "closed" : `${amount(tons[row], "tons")} (${changeInWords(tons[row], normal)})`;
    facts.push([`In ${stepName} ${step}`, now]);
  }
  const actions = [...strikeAction(map, thing, ["Close it", "Reopen it"]), dependsAction(map, thing)];
  return { title: nameOf(thing), subtitle: wayWords(row), facts: [...facts, ...map.factsOf("way", row)], actions };
}

function placeCard(map, row) {
  const thing = thingAt("place", row);
  const own = firmsAt[row].toSorted((a, b) => firms.sales[b] - firms.sales[a]);
  const options = [["", `One of its ${counted(own.length, "firm")}…`], ...own.map((firm) => [String(firm), firms.name[firm]])];
  const sells = places.sales[row] > 0;
  return {
    title: nameOf(thing),
    subtitle: places.abroad[row] ? "trading partner" : "place",
    facts: [...map.factsOf("place", row), ...yearly("Sells", places.sales[row]), ...yearly("Buys", places.purchases[row])],
    more: own.length > 1 ? [choice("Open one of its firms", options, "", (firm) => firm && map.pick("firm", Number(firm), false))] : [],
    actions: [
      ...(own.length ? strikeAction(map, thing, own.length > 1 ? ["Halt its firms", "Restart its firms"] : ["Halt it", "Restart it"]) : []),
      ...(sells ? [dependsAction(map, thing)] : []),
      dependsAction(map, thing, true),
    ],
  };
}

function firmCard(map, row) {
  const thing = thingAt("firm", row);
  return {
    title: nameOf(thing),
    subtitle: "firm",
    facts: [["Where", places.name[firms.place[row]]], ...yearly("Sells", firms.sales[row])],
    actions: [...strikeAction(map, thing, ["Halt it", "Restart it"]), dependsAction(map, thing), dependsAction(map, thing, true)],
  };
}
