// Starts the page, and ties its buttons and keys to what they do.

import { element } from "./draw.js";
import { boxOf, fitted, shifted } from "./figures.js";
import { accept, acceptEverywhere, dismiss, offer } from "./offers.js";
import { counted, listedImages, matches, showFile, showImages, showPanels } from "./panels.js";
import { fit, paint, zoom } from "./stage.js";
import { act, byId, call, changed, chosen, margin, open, say, select, state, watch } from "./state.js";
import { hasTime, setEdge, setKeyframe, showTime, step, togglePlay } from "./timeline.js";
import { alter, cancel, commit, dropCorner, finish, rename, useTool } from "./tools.js";

const KEYS = [
  ["V, R, E, P, G", "Select, rectangle, ellipse, polygon, grid"],
  ["Enter", "Rename. With a shape chosen, put one in the middle"],
  ["Arrows", "Move by a pixel, or with Shift by ten"],
  ["Alt + arrows", "Resize"],
  ["N, Shift + N", "Select the next or the last ROI"],
  ["Ctrl + A, Esc", "Select all, or none"],
  ["Delete", "Delete"],
  ["Ctrl + Z, Ctrl + Y", "Undo, redo"],
  ["Ctrl + D, C", "Duplicate, copy to other images"],
  ["M, S", "Merge, split"],
  ["Page Down, Page Up", "The next or the last image"],
  ["+, −, 0", "Zoom in, out, or to the whole image"],
  ["Right mouse button", "Drag the view"],
  ["B, H", "Hide the gaze, show the heat map"],
  ["Space, comma, full stop", "Play, a frame back, a frame on"],
  ["K, F", "Set a keyframe, follow from here"],
  ["[, ]", "The ROI starts or ends here"],
  ["On a Mac", "Use Command for Ctrl"],
];
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const place = new URLSearchParams(location.hash.slice(1));

let due = false;
function render() {
  due = false;
  showFile();
  if (!state.overview) return;
  showImages();
  if (state.canvas) {
    showPanels();
    showTime();
    paint();
    const kept = { image: state.canvas.name, margin: margin(), ...(byId("gaze").checked ? {} : { blind: 1 }) };
    const hash = `#${new URLSearchParams(kept)}`;
    if (hash !== location.hash) history.replaceState(null, "", hash);
  }
  document.body.setAttribute("aria-busy", state.waiting > 0);
}
document.addEventListener("changed", () => {
  document.body.setAttribute("aria-busy", true);
  if (!due) requestAnimationFrame(render);
  due = true;
});

function turnPage(by) {
  open(() => {
    const names = listedImages().map(({ name }) => name);
    return names[names.indexOf(state.asked) + by];
  });
}

function selectNext(by) {
  const ids = state.view.rois.map(({ id }) => id);
  const at = ids.indexOf(chosen()[0]?.id);
  if (ids.length) select([ids.at(at < 0 ? Math.min(by, 0) : (at + by) % ids.length)]);
}

function nudge([dx, dy], { shiftKey, altKey }) {
  const by = shiftKey ? 10 : 1;
  alter((figure) => {
    const [x0, y0, x1, y1] = boxOf(figure);
    if (!altKey) return shifted(figure, dx * by, dy * by);
    return fitted(figure, [x0, y0, Math.max(x1 + dx * by, x0 + 2), Math.max(y1 + dy * by, y0 + 2)]);
  });
}

function typed({ target }) {
  if (target.value === target.dataset.known) return;
  target.dataset.known = target.value;
  if (target.id === "name") return act("rename", { name: target.value });
  const value = target.valueAsNumber;
  if (!Number.isFinite(value) || !target.checkValidity()) return say(target.validationMessage || "Type a number.", { bad: true });
  alter((figure) => {
    const [x0, y0, x1, y1] = boxOf(figure);
    const [rows, columns] = figure.grid ?? [];
    const own = { left: x0, top: y0, width: x1 - x0, height: y1 - y0, rows, columns, [target.id]: value };
    const box = [own.left, own.top, own.left + own.width, own.top + own.height];
    return { ...fitted(figure, box), grid: figure.grid && [own.rows, own.columns] };
  });
  commit();
}

function askCopy() {
  const others = state.overview.images.filter((image) => !image.is_screen && image.name !== state.canvas.name);
  const boxes = others.map(({ name }) => element("label", {}, element("input", { type: "checkbox", value: name }), name));
  const what = chosen().length > 1 ? counted(chosen().length, "ROI") : `"${chosen()[0].name}"`;
  byId("copy-title").textContent = `Copy ${what} to`;
  byId("targets").replaceChildren(...boxes);
  byId("copy-search").value = "";
  byId("copying").showModal();
}

byId("copy-search").oninput = ({ target }) => {
  for (const label of byId("targets").children) label.hidden = !matches(label.firstChild.value, target);
};
byId("copying").onsubmit = ({ submitter: { value } }) => {
  const ticked = [...byId("targets").querySelectorAll(":checked")].map((box) => box.value);
  if (value === "shared") act("copy", { images: [""] });
  else if (value && ticked.length) act("copy", { images: ticked, scale: byId("copy-scale").checked });
  else if (value) say("No image was ticked, so nothing was copied.", { bad: true });
};

const clicks = {
  undo: () => act("undo"),
  redo: () => act("redo"),
  help: () => byId("keys").showModal(),
  "zoom-in": () => zoom(1.4),
  "zoom-out": () => zoom(1 / 1.4),
  fit,
  restore: () => act("restore"),
  "let-go": () => act("let_go"),
  copy: askCopy,
  "copy-all": () => byId("targets").querySelectorAll("label:not([hidden]) input").forEach((box) => (box.checked = true)),
  detach: () => act("detach"),
  merge: () => act("merge"),
  split: () => useTool("split"),
  delete: () => act("delete"),
  grow: () => act("grow", { margin_deg: margin() }),
  shrink: () => act("grow", { margin_deg: -margin() }),
  accept: () => accept(state.offer.figures),
  "accept-everywhere": acceptEverywhere,
  dismiss,
  play: togglePlay,
  "set-key": () => setKeyframe(false),
  follow: () => setKeyframe(true),
  "remove-key": () => act("remove_keyframe", { time_s: state.time }),
  start_s: () => setEdge("start_s"),
  end_s: () => setEdge("end_s"),
};
for (const [id, click] of Object.entries(clicks)) byId(id).onclick = click;
for (const button of byId("tools").children) button.onclick = () => useTool(button.value);
for (const button of byId("sources").children) button.onclick = () => offer(button.value);
byId("fields").onchange = typed;
byId("search").oninput = byId("heat").onchange = changed;
byId("margin").oninput = () => act("look");
byId("gaze").onchange = () => {
  if (state.offer?.source === "gaze") dismiss();
  act("look");
};
// After a click with the mouse, Space and Enter are the editor's again.
document.addEventListener("click", ({ detail, target }) => {
  if (detail && target.matches("button, [type=checkbox], [type=range]") && !document.querySelector("dialog[open]")) {
    byId("stage").focus({ preventScroll: true });
  }
});

const press = (id) => () => {
  render();
  if (!byId(id).closest("[hidden]")) byId(id).click();
};
const remove = () => (state.sketch?.open ? dropCorner() : chosen().length && act("delete"));
const withControl = {
  z: ({ shiftKey }) => (state.sketch?.open ? dropCorner() : act(shiftKey ? "redo" : "undo")),
  y: () => act("redo"),
  a: () => select(state.view.rois.map(({ id }) => id)),
  d: () => act("duplicate"),
  s: () => act("look"),
};
const plain = {
  ...Object.fromEntries(["rectangle", "ellipse", "polygon", "grid"].map((tool) => [tool[0], () => useTool(tool)])),
  ...Object.fromEntries(
    Object.entries({
      c: "copy", m: "merge", s: "split", b: "gaze", h: "heat", k: "set-key", f: "follow", " ": "play", "?": "help",
      "[": "start_s", "]": "end_s", "+": "zoom-in", "=": "zoom-in", "-": "zoom-out", 0: "fit",
    }).map(([key, id]) => [key, press(id)]),
  ),
  v: () => useTool("select"),
  n: ({ shiftKey }) => selectNext(shiftKey ? -1 : 1),
  ",": () => hasTime() && step(-1),
  ".": () => hasTime() && step(1),
  enter: () => (state.tool === "select" ? rename() : finish()),
  f2: rename,
  escape: () => cancel() || (state.offer ? dismiss() : select([])),
  delete: remove,
  backspace: remove,
  pagedown: () => turnPage(1),
  pageup: () => turnPage(-1),
};

function inField({ key, target }) {
  if (key === "Escape" && target.closest("#fields")) target.value = target.dataset.known;
  if (key === "Enter" && target.closest("#fields")) typed({ target });
  if (key === "Enter" && target.id === "search") open(() => listedImages()[0]?.name);
  if (key === "Enter" || key === "Escape") byId("stage").focus();
  changed();
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (document.querySelector("dialog[open]") || event.isComposing) return;
  if (target.matches("input:not([type=checkbox], [type=range])")) return inField(event);
  if (!state.canvas || (state.dragging && key !== "Escape")) return;
  if (target.matches("button, a, [type=checkbox]") && (key === " " || key === "Enter")) return;
  // Some keyboards give [ and ] with AltGr, which Windows reports as Ctrl and Alt.
  const control = (event.ctrlKey && !event.altKey) || event.metaKey;
  let command = (control ? withControl : plain)[key.toLowerCase()];
  if (ARROWS[key] && !control) {
    const [dx, dy] = ARROWS[key];
    const moves = chosen().length && target.id !== "scrub";
    command = () => (moves ? nudge([dx, dy], event) : dx && hasTime() ? step(dx) : turnPage(dx + dy));
  }
  if (!command) return;
  event.preventDefault();
  command(event);
});
document.addEventListener("keyup", ({ key }) => ARROWS[key] && !state.dragging && commit());
addEventListener("blur", () => state.dragging || state.waiting || commit());
addEventListener("beforeunload", (event) => (state.waiting > 1 || state.sketch?.open) && event.preventDefault());

byId("keys").querySelector("dl").append(...KEYS.flatMap(([keys, does]) => [element("dt", {}, keys), element("dd", {}, does)]));
byId("gaze").checked = !place.has("blind");
byId("margin").value = place.get("margin") ?? 0.5;
byId("back").hidden = !location.pathname.endsWith("/edit/");
state.overview = await call("overview");
if (state.overview) {
  const names = state.overview.images.map(({ name }) => name);
  const asked = (place.get("image") ?? "").split(" + ");
  open(() => [place.get("image"), ...asked].find((name) => names.includes(name)) ?? names[0]);
  watch();
}
