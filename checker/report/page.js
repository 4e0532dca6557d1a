"use strict";

// stepper makes one trace steppable, and returns the function that takes a key.
function stepper(trace) {
  const all = (selector, within = trace) => [...within.querySelectorAll(selector)];
  const [bands, steps, told, arrows] = [".band", ".step", ".told", ".arrow"].map((selector) => all(selector));
  const fields = new Map(all(".state tr").map((row) => [row.dataset.field, row]));
  const changes = told.map((step) => all(".changes tr", step).map((row) => row.dataset));
  const last = steps.length - 1;
  const loop = steps.findIndex((step) => step.classList.contains("looping"));
  let current = 0;

  function showState() {
    const values = new Map(changes.slice(0, current + 1).flat().map((change) => [change.field, change.to]));
    const changed = new Set(changes[current].map((change) => change.field));
    for (const [name, row] of fields) {
      const value = values.get(name) ?? row.dataset.first;
      row.cells[1].textContent = value;
      row.hidden = value === "";
      row.classList.toggle("changed", changed.has(name));
    }
  }

  // reveal scrolls until the current step is well inside the window.
  function reveal() {
    trace.scrollIntoView({ block: "nearest" });
    const diagram = trace.querySelector(".diagram");
    const view = diagram.getBoundingClientRect();
    const box = steps[current].querySelector("rect").getBoundingClientRect();
    const beyond = (low, high, from, to) => Math.min(0, low - from) + Math.max(0, high - to);
    diagram.scrollBy(beyond(box.left, box.right, view.left + 20, view.right - 20), beyond(box.top, box.bottom, view.top + 90, view.bottom - 90));
  }

  function show(step) {
    current = Math.max(0, Math.min(step, last));
    told.forEach((text, i) => {
      text.hidden = i !== current;
      bands[i].classList.toggle("current", i === current);
      steps[i].classList.toggle("current", i === current);
    });
    for (const arrow of arrows) {
      arrow.classList.toggle("current", [arrow.dataset.sent, arrow.dataset.received].includes(String(current)));
    }
    showState();
  }

  function press(key) {
    const next = current === last && loop >= 0 ? loop : current + 1;
    const target = { ArrowRight: next, ArrowDown: next, ArrowLeft: current - 1, ArrowUp: current - 1, Home: 0, End: last }[key];
    if (target === undefined) return false;
    show(target);
    reveal();
    return true;
  }

  bands.forEach((band, i) => band.addEventListener("click", () => show(i)));
  all("button").forEach((button) => button.addEventListener("click", () => press(button.dataset.key)));
  show(0);
  return press;
}

const steppers = new Map([...document.querySelectorAll(".trace")].map((trace) => [trace, stepper(trace)]));

// Left and right work anywhere, on the first trace that is not above the window. The other keys
// scroll the page, unless a trace has the focus.
addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  let trace = document.activeElement.closest(".trace");
  if (!trace && ["ArrowLeft", "ArrowRight"].includes(event.key)) {
    trace = [...steppers.keys()].find((t) => t.checkVisibility() && t.getBoundingClientRect().bottom > 0);
    trace?.focus({ preventScroll: true });
  }
  if (trace && steppers.get(trace)(event.key)) event.preventDefault();
});

for (const link of document.querySelectorAll(".summary a")) {
  link.addEventListener("click", () => (document.querySelector(link.hash).parentElement.open = true));
}
