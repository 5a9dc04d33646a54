// Reads a chart's figures out by pointer, finger or arrow keys. It serves any chart on the page, whenever that is added.
"use strict";

function readChart(plot, position) {
  const readings = [...plot.querySelectorAll(".reading")];
  plot.reading = position === null ? null : Math.max(0, Math.min(readings.length - 1, position));
  readings.forEach((reading, i) => reading.classList.toggle("read", i === plot.reading));
  const output = plot.querySelector("output");
  output.textContent = readings[plot.reading]?.dataset.text ?? "";
  output.classList.toggle("left", plot.reading >= readings.length / 2);
}

const plotOf = (event) => event.target.closest?.(".plot[tabindex]");

addEventListener("pointerover", (event) => {
  if (event.target.matches?.(".reading")) readChart(plotOf(event), [...plotOf(event).querySelectorAll(".reading")].indexOf(event.target));
});
addEventListener("pointerout", (event) => {
  if (plotOf(event) && event.pointerType === "mouse" && plotOf(event) !== document.activeElement) readChart(plotOf(event), null);
});
addEventListener("focusin", (event) => plotOf(event) && readChart(plotOf(event), plotOf(event).reading ?? 0));
addEventListener("focusout", (event) => plotOf(event) && readChart(plotOf(event), null));
addEventListener("keydown", (event) => {
  const plot = plotOf(event);
  const now = plot?.reading ?? 0;
  const next = { ArrowLeft: now - 1, ArrowRight: now + 1, Home: 0, End: Infinity, Escape: null }[event.key];
  if (!plot || next === undefined) return;
  event.preventDefault();
  readChart(plot, next);
});
