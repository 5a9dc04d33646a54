// Figures, elements and searching, for the reports and the workbench. Users' text only ever reaches a page as text nodes.
"use strict";

const threeDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const inWords = new Intl.NumberFormat("en", { maximumSignificantDigits: 3, notation: "compact", compactDisplay: "long" });

function amount(value, unit = "") {
  if (value === null || value === undefined) return "–";
  const format = Math.abs(value) < 999500 ? threeDigits : inWords;
  return `${format.format(Math.abs(value) < 1e-9 ? 0 : value).replace("-", "−")} ${unit}`.trim().replace(/ %$/, "%");
}

const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const largest = (values) => values.reduce((most, value) => Math.max(most, value), 0);
const classOf = (value, breaks) => breaks.filter((limit) => value >= limit).length;
const dotted = (...parts) => parts.filter(Boolean).join(" · ");

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const button = (label, onclick, properties = {}) => element("button", { type: "button", onclick, ...properties }, label);

// A line of a legend. Its `shape` is "stroke", "box" or "circle".
function keyItem(shape, style, label) {
  return element("li", {}, element("i", { className: shape, style }), label);
}

// Text without its case, accents and punctuation, so that "St Louis" finds "St. Louis" and "Saint-Louis".
function folded(text) {
  const plain = text.normalize("NFKD").toLowerCase().replace(/[\u0300-\u036f'’]/g, "");
  const words = plain.split(/[^\p{L}\p{M}\p{N}]+/u).filter(Boolean);
  return ` ${words.map((word) => (word === "saint" ? "st" : word)).join(" ")}`;
}

// The items in which a word starts the phrase, or failing that those that hold all its words. `foldedOf` gives `folded` text.
function matching(items, sought, foldedOf) {
  const phrase = folded(sought);
  const exact = items.filter((item) => foldedOf(item).includes(phrase));
  if (exact.length) return exact;
  const words = phrase.split(" ");
  return items.filter((item) => words.every((word) => foldedOf(item).replaceAll(" ", "").includes(word)));
}

// Paper cannot be unfolded.
addEventListener("beforeprint", () => {
  const shut = [...document.querySelectorAll("details:not([open])")];
  for (const part of shut) part.open = true;
  addEventListener("afterprint", () => shut.forEach((part) => (part.open = false)), { once: true });
});
