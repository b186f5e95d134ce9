// The lists and fields around the stage.

import { element } from "./draw.js";
import { boxOf, figureOf } from "./figures.js";
import { byId, chosen, margin, open, sentence, showsGaze, state } from "./state.js";
import { pick } from "./tools.js";

/** A dwell that the margin changes by more than this share is marked. */
const SHAKY = 0.25;
const HINTS = {
  select: "Drag an ROI or its handles. Shift adds to the selection, Enter renames, and the wheel zooms.",
  rectangle: "Drag from corner to corner. Shift makes a square.",
  ellipse: "Drag from corner to corner. Shift makes a circle.",
  polygon: "Click each corner, then the first one again. Backspace takes one back, and Esc gives up.",
  grid: "Drag from corner to corner, or click to cover the whole image. Then set its rows and columns.",
  split: "Drag a line through the selected ROI.",
};
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const matches = (name, search) =>
  search.value.toLowerCase().split(/\s+/).every((word) => name.normalize().toLowerCase().includes(word));
const ms = (value) => Math.round(value).toLocaleString("en");

const shown = new WeakMap();
/** Fills an element again only when its data differ, so that focus and clicks are not lost. */
function refill(parent, data, children) {
  const text = JSON.stringify(data);
  if (shown.get(parent) === text) return false;
  shown.set(parent, text);
  parent.replaceChildren(...children());
  return true;
}

function press(button, pressed) {
  if (button.getAttribute("aria-pressed") === String(pressed)) return;
  button.setAttribute("aria-pressed", pressed);
  if (pressed && button.closest(".list")) button.scrollIntoView({ block: "nearest" });
}

export const listedImages = () => state.overview.images.filter(({ name }) => matches(name, byId("search")));

let lastImages = [];
export function showImages() {
  const [{ counts, elsewhere }, list] = [state.view, byId("images")];
  const now = [counts, byId("search").value, state.canvas];
  if (now.every((value, i) => value === lastImages[i])) return;
  lastImages = now;
  refill(list, byId("search").value, () => {
    const buttons = listedImages().map(({ name }) =>
      element("button", { value: name, onclick: () => open(() => name) }, name, element("span", { className: "quiet" })));
    return buttons.length ? buttons : [element("p", { className: "empty" }, "No images match")];
  });
  for (const button of list.querySelectorAll("button")) {
    const count = String(counts[button.value] ?? "");
    if (button.lastChild.textContent !== count) button.lastChild.textContent = count;
    press(button, button.value === state.canvas?.name);
    button.tabIndex = button.value === state.canvas?.name ? 0 : -1;
  }
  byId("elsewhere").textContent = elsewhere ? `The file also has ROIs for ${elsewhere}. They are kept.` : "";
}

function measuresOf(roi) {
  const { measures } = state.view;
  if (!showsGaze() || !state.canvas.viewings) return [];
  if (roi.grid) {
    const [rows, columns] = roi.grid;
    const cell = (i) => measures[`${roi.name}_r${Math.floor(i / columns) + 1}c${(i % columns) + 1}`]?.dwell_ms ?? 0;
    const each = Array.from({ length: rows * columns }, (_, i) => cell(i));
    const range = `${ms(Math.min(...each))} to ${ms(Math.max(...each))} ms a cell`;
    return [`${ms(each.reduce((a, b) => a + b))} ms`, `${rows} × ${columns} cells`, range];
  }
  const own = measures[roi.name];
  if (!own) return ["–", "No viewing has it"];
  const { dwell_ms, smaller_ms, larger_ms, looked, viewings } = own;
  const range = larger_ms === null ? "" : `±${margin()}°: ${ms(smaller_ms)} to ${ms(larger_ms)} ms`;
  const shaky = larger_ms !== null && Math.max(larger_ms - dwell_ms, dwell_ms - smaller_ms) > SHAKY * dwell_ms;
  return [`${ms(dwell_ms)} ms`, `seen in ${looked} of ${viewings}`, range, shaky];
}

function roiCells(roi, [dwell, seen, range, shaky]) {
  const tag = [roi.shared && "all images", roi.further].filter(Boolean).join(" · ");
  const margins = element("span", { className: shaky ? "range shaky" : "range" }, range ?? "");
  return [
    element("i", { className: "swatch", style: { background: roi.colour } }),
    element("span", {}, element("span", { className: "name" }, roi.name), " ", element("small", {}, tag)),
    element("strong", { className: "dwell" }, dwell ?? ""),
    ...(dwell ? [element("small", { className: "detail" }, element("span", {}, seen), margins)] : []),
  ];
}

function showRois() {
  const [{ rois, problems }, list] = [state.view, byId("rois")];
  refill(list, [rois.map(({ id }) => id), problems], () => [
    ...problems.map((text) => element("p", { className: "empty problem" }, sentence(text))),
    ...rois.map(({ id }) => element("button", { onclick: (event) => pick(id, event) })),
    ...(rois.length ? [] : [element("p", { className: "empty" }, "None yet. Choose a shape above the image, and drag.")]),
  ]);
  list.querySelectorAll("button").forEach((button, i) => {
    const [roi, measures] = [rois[i], measuresOf(rois[i])];
    refill(button, [roi.further, measures], () => roiCells(roi, measures));
    button.title = measures[3] ? "This dwell depends much on where the border lies." : "";
    press(button, state.selected.has(roi.id));
  });
  byId("measured").hidden = !showsGaze();
}

function showFields() {
  const [rois, { degree_px, is_screen }] = [chosen(), state.canvas];
  const roi = rois.length === 1 ? rois[0] : null;
  const figure = roi && figureOf(roi);
  const [x0, y0, x1, y1] = figure ? boxOf(figure) : [];
  const [rows, columns] = figure?.grid ?? [];
  const numbers = Object.entries({ left: x0, top: y0, width: x1 - x0, height: y1 - y0, rows, columns });
  const values = numbers.map(([id, value]) => [id, Number.isFinite(value) ? +value.toFixed(1) : ""]);
  for (const [id, value] of [["name", roi?.name ?? ""], ...values]) {
    const field = byId(id);
    if (field !== document.activeElement) field.value = field.dataset.known = value;
    field.disabled = !roi || (id !== "name" && roi.shape === "mask");
  }
  for (const label of document.querySelectorAll("#fields .grid")) label.hidden = !roi?.grid;
  const degrees = roi && degree_px && `${((x1 - x0) / degree_px[0]).toFixed(1)}° × ${((y1 - y0) / degree_px[1]).toFixed(1)}°`;
  const shared = rois.some((own) => own.shared);
  byId("about").textContent = [
    rois.length > 1 ? `${rois.length} ROIs` : rois.length ? degrees : "Select an ROI to change it.",
    shared && "A change holds on all images.",
  ].filter(Boolean).join(" · ");
  byId("detach").hidden = !shared;
  byId("delete").disabled = !rois.length;
  byId("copy").disabled = !rois.length || is_screen;
  byId("split").disabled = !roi;
  byId("merge").disabled = rois.length < 2;
  byId("grow").disabled = byId("shrink").disabled = !rois.length || !margin();
  press(byId("split"), state.tool === "split");
}

export function showFile() {
  const { view, overview, waiting, stopped } = state;
  const bad = stopped || !view.saved;
  const saved = view.revision ? `Saved in ${overview?.file}` : `Changes are saved in ${overview?.file}`;
  Object.assign(byId("saved"), { textContent: bad ? "Not saved" : waiting ? state.doing || "Working…" : saved, title: overview?.path ?? "" });
  byId("saved").dataset.state = bad ? "bad" : waiting ? "busy" : "saved";
  if (stopped && view.saved) byId("saved").textContent = "Stopped";
  const problem = stopped
    ? "The editor has stopped, so nothing more can be changed. Start gazegraph again, and open the address that it prints."
    : view.problem && sentence(view.problem) + (view.saved ? "" : " Your changes are kept, and are saved as soon as that works.");
  byId("unsaved").hidden = !problem;
  byId("unsaved").firstChild.textContent = problem ?? "";
  byId("unsaved").lastChild.hidden = stopped;
  byId("overwritten").hidden = !view.overwritten;
  byId("overwritten").firstChild.textContent = `Another program has changed or removed your ${view.overwritten}.`;
  for (const [id, key] of [["undo", "Z"], ["redo", "Y"]]) {
    Object.assign(byId(id), { disabled: !view[id], title: `${sentence(id)} ${view[id] ?? ""} (Ctrl+${key})` });
  }
}

export function showPanels() {
  const { canvas, overview, offer } = state;
  byId("title").textContent = canvas.name;
  document.title = `${canvas.name} · gazegraph ROI editor`;
  byId("subtitle").textContent = [
    `${canvas.size.map(Math.round).join(" × ")} pixels`,
    !state.picture && (canvas.is_screen ? "no picture of it was recorded" : "the image was not found, or cannot be read"),
    overview.has_gaze && (showsGaze() ? counted(canvas.viewings, canvas.is_screen ? "trial" : "viewing") : "gaze is hidden"),
    canvas.degree_px && !canvas.viewings && "degrees are for the image shown at this size",
  ].filter(Boolean).join(" · ");
  for (const button of byId("tools").children) press(button, button.value === state.tool);
  for (const button of byId("sources").children) {
    press(button, button.value === offer?.source);
    button.disabled = canvas.is_screen || (button.value === "gaze" && !(showsGaze() && canvas.viewings));
  }
  byId("hint").textContent = state.tool !== "select" ? HINTS[state.tool]
    : offer?.figures.length ? "Click a dashed shape to accept it."
    : chosen().length === 1 && chosen()[0].keys.length ? "Go to another time and move the ROI. That sets a keyframe, and it glides between them."
    : chosen().length === 1 && chosen()[0].shape === "polygon" ? "Double-click an edge to add a corner, or a corner to remove it."
    : HINTS.select;
  document.querySelector(".gazed").hidden = !overview.has_gaze;
  byId("heat").disabled = !showsGaze() || canvas.is_clip;
  byId("offer").hidden = !offer;
  byId("accept-everywhere").hidden = canvas.is_clip;
  byId("accept").disabled = !offer?.figures.length;
  showRois();
  showFields();
}
