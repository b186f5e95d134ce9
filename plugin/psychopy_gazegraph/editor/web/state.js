// What the page knows, and its calls to Python, which measures and saves.

import { loadImage, prepare } from "./draw.js";

export const byId = (id) => document.getElementById(id);

export const state = {
  overview: null,
  /** The image's name, with its size and gaze. */
  canvas: null,
  /** The image that was last asked for. Paging goes on from it, even if it cannot be opened. */
  asked: null,
  picture: null,
  /** Python's last answer: the image's ROIs, their measures and the state of the file. */
  view: { rois: [], measures: {}, problems: [], counts: {}, saved: true },
  selected: new Set(),
  tool: "select",
  time: 0,
  /** By id, shapes that are being moved and that Python does not have yet. */
  moving: new Map(),
  /** A shape that is being drawn. */
  sketch: null,
  dragging: false,
  offer: null,
  waiting: 0,
  doing: "",
  stopped: false,
};

export const changed = () => document.dispatchEvent(new Event("changed"));
export const chosen = () => state.view.rois.filter((roi) => state.selected.has(roi.id));
export const showsGaze = () => state.overview.has_gaze && byId("gaze").checked;
export const margin = () => Math.min(Math.abs(byId("margin").valueAsNumber || 0), 10);
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export function select(ids) {
  state.selected = new Set(ids);
  changed();
}

let fading;
export function say(text, { bad = false, stays = false } = {}) {
  const message = Object.assign(byId("message"), { textContent: sentence(text), hidden: !text });
  message.classList.toggle("bad", bad);
  clearTimeout(fading);
  if (!stays) fading = setTimeout(() => (message.hidden = true), 3000 + 60 * text.length);
}

/** Resolves to Python's answer or, having said what went wrong, to null. */
export async function call(name, given = {}) {
  try {
    // Under the page's own policy, Firefox would not say whose request this is.
    const options = { method: "POST", body: JSON.stringify(given), referrerPolicy: "same-origin" };
    const response = await fetch(`calls/${name}`, options);
    state.stopped = response.status === 403;
    const reply = await response.json().catch(() => ({ error: "That failed. The terminal says why." }));
    if (!reply.error) return reply;
    if (!state.stopped) say(reply.error, { bad: true });
  } catch {
    state.stopped = true;
  }
  changed();
  return null;
}

let queue = Promise.resolve();
/** Runs jobs one by one, so that each starts from what the last has made. */
function inTurn(job) {
  state.waiting++;
  changed();
  queue = queue.then(job).catch(reportError).finally(() => {
    state.waiting--;
    changed();
  });
  return queue;
}

function request(image, action, ids, given) {
  const margin_deg = showsGaze() ? margin() : null;
  return { image, action, ids, given, margin_deg, revision: state.view.revision };
}

async function show(view) {
  if (view.image !== state.canvas?.name) {
    const canvas = await call("canvas", { image: view.image });
    if (!canvas) return;
    const index = state.overview.images.findIndex(({ name }) => name === view.image);
    [state.picture] = await Promise.all([loadImage(`pictures/${index}/0`), prepare(canvas.heat)]);
    state.canvas = { ...canvas, ...state.overview.images[index], index };
    Object.assign(state, { asked: view.image, time: 0, offer: null, sketch: null, selected: new Set() });
    state.moving.clear();
  }
  state.view = view;
  if (view.notes.length) say(view.notes.join(" "));
}

/** Asks Python to do something to the selected ROIs. */
export function act(action, given = {}) {
  const [{ selected, canvas }, ids, moving] = [state, chosen().map((roi) => roi.id), new Map(state.moving)];
  if (!canvas) return queue;
  return inTurn(async () => {
    const image = action === "look" ? state.canvas.name : canvas.name;
    if (action !== "look") say("");
    const view = await call("act", request(image, action, ids, given));
    if (view) await show(view);
    if (view?.made.length && state.selected === selected) state.selected = new Set(view.made);
    for (const [id, figure] of moving) if (state.moving.get(id) === figure) state.moving.delete(id);
    if (state.sketch?.sent) state.sketch = null;
  });
}

/** Opens the image that `pick` names, once all earlier changes are made. */
export function open(pick) {
  return inTurn(async () => {
    const image = pick();
    if (image === undefined) return;
    state.asked = image;
    say("");
    const view = await call("act", request(image, "look", [], {}));
    if (view) await show(view);
  });
}

let trying = false;
/** Shows the dwell that a change would give. `given` is asked for the latest one. */
export async function tryOut(given) {
  if (trying || state.waiting || !showsGaze() || !state.canvas.viewings) return;
  if (chosen().some((roi) => roi.keys.some(([, follows]) => follows))) return;
  trying = true;
  for (let sent; state.dragging && sent !== JSON.stringify(given()); ) {
    sent = JSON.stringify(given());
    const asked = request(state.canvas.name, "reshape", chosen().map((roi) => roi.id), given());
    const reply = await call("act", { ...asked, preview: true });
    if (reply && state.dragging) state.view.measures = reply.measures;
    changed();
  }
  trying = false;
}

/** Keeps up with other tabs and other programs. */
export async function watch() {
  const idle = () => !(state.waiting || state.dragging || state.moving.size);
  state.doing = (state.waiting && (await call("doing"))?.doing) || "";
  if (state.waiting) changed();
  const status = idle() && (await call("status"));
  if (status && idle() && Object.keys(status).some((key) => status[key] !== state.view[key])) act("look");
  else if (status) changed();
  setTimeout(watch, 1000);
}
