// Small parts of the panel.
"use strict";

const TYPING_PAUSE = 300;

// Fills a node only when what it shows has changed, so that focus, folds and scrolling stay as they are.
function fillOnce(node, shown, fill) {
  if (node.shown?.length === shown.length && node.shown.every((part, i) => part === shown[i])) return;
  node.shown = shown;
  const children = fill();
  if (children) node.replaceChildren(...children);
}

function labelled(control, label) {
  control.setAttribute("aria-label", label);
  return control;
}

function choice(label, options, value, chosen) {
  const items = options.map(([key, words]) => element("option", { value: key, selected: key === value }, words));
  const select = element("select", { onchange: () => chosen(select.value) }, ...items);
  return labelled(select, label);
}

// `changed` gets each valid number, or null if the field is empty and need not be filled.
function numberField(label, properties, changed = () => {}) {
  const input = element("input", { type: "number", required: true, ...properties });
  const send = () => {
    clearTimeout(input.timer);
    if (input.checkValidity()) changed(input.value === "" ? null : input.valueAsNumber);
  };
  input.oninput = () => {
    clearTimeout(input.timer);
    input.timer = setTimeout(send, TYPING_PAUSE);
  };
  input.onchange = () => (input.reportValidity(), send());
  return labelled(input, label);
}

const phrase = (...parts) => element("span", { className: "phrase" }, ...parts);

// A field for a number of steps, with their name after it.
function inSteps(field) {
  const unit = element("span");
  const agree = () => (unit.textContent = `${stepName}${field.valueAsNumber === 1 ? "" : "s"}`);
  field.addEventListener("input", agree);
  agree();
  return [field, unit];
}

function tile(label, text, note = "") {
  const [number, ...unit] = text.split(" ");
  const figure = element("dd", {}, element("b", {}, number), ` ${unit.join(" ")}`, element("small", {}, note));
  return element("div", { className: "tile" }, element("dt", {}, label), figure);
}

// How a job is getting on, with a button that cancels it or starts it again. A quick one shows nothing.
function showJob(node, asking, doing, cancelled = () => {}) {
  const phase = !asking || ["sent", "done"].includes(asking.state) ? "quiet" : asking.busy ? "busy" : asking.state;
  const cancel = () => {
    asking.cancel();
    cancelled();
    render();
  };
  const again = () => {
    askings.delete(asking.key);
    render();
  };
  fillOnce(node, [asking, phase], () => {
    node.className = phase === "quiet" ? "" : `job ${phase}`;
    if (phase === "quiet") return [];
    if (phase === "busy") return [element("span"), labelled(element("progress"), doing), button("Cancel", cancel)];
    return [element("span", { role: "alert" }, asking.error ?? "Cancelled."), button("Try again", again)];
  });
  if (phase !== "busy") return;
  const [words, bar] = node.children;
  const { done, total } = asking;
  const reached = total ? `${done.toLocaleString("en")} of ${total.toLocaleString("en")}` : done ? `${stepName} ${done}` : "";
  words.textContent = asking.state === "waiting" ? "Waiting for its turn" : dotted(doing, reached);
  if (total) Object.assign(bar, { max: total, value: done });
}
