// What the mouse does on the stage.

import { boxed, boxOf, distance, figureOf, fitted, handlesOf, nearestEdge, shifted, spliced, under } from "./figures.js";
import { accept } from "./offers.js";
import { inImage, middle, pan, pixel, zoom } from "./stage.js";
import { act, byId, changed, chosen, say, select, state, tryOut } from "./state.js";
import { pause, stamp } from "./timeline.js";

const stage = byId("stage");
const REACH = 7;
const whole = (point) => point.map(Math.round);
/** What a press has begun: its `move` and its `end`. */
let gesture = null;

export function useTool(tool) {
  Object.assign(state, { tool, sketch: null });
  stage.style.cursor = tool === "select" ? "" : "crosshair";
  changed();
}

/** Drops what is half drawn or half moved, and says whether there was any. */
export function cancel() {
  const had = Boolean(gesture || state.tool !== "select");
  if (gesture) state.moving.clear();
  [gesture, state.dragging] = [null, false];
  useTool("select");
  if (had) act("look");
  return had;
}

const moves = () => ({ figures: chosen().map(figureOf), time_s: state.time });

/** Shows the selected ROIs changed by a function of their shapes. `commit` makes it so. */
export function alter(change) {
  if (chosen().some((roi) => roi.shape === "mask")) return say("A mask cannot be moved. Change its image file.");
  for (const roi of chosen()) state.moving.set(roi.id, change(figureOf(roi), roi));
  changed();
}

export function commit() {
  if (chosen().some((roi) => state.moving.has(roi.id))) act("reshape", moves());
}

export function rename() {
  byId("name").focus();
  byId("name").select();
}

function add(figure) {
  useTool("select");
  state.sketch = { ...figure, sent: true };
  act("add", { figures: [{ ...figure, time_s: stamp() }] });
}

const shapeOf = (from, to) =>
  state.tool === "grid" ? { ...boxed("rectangle", from, to), grid: [3, 3] } : boxed(state.tool, from, to);

/** Ends a polygon or, for drawing with the keyboard alone, puts a shape in the middle. */
export function finish() {
  const [[x, y], reach] = [whole(middle()), Math.round(60 * pixel())];
  if (state.sketch?.corners?.length >= 3) add({ shape: "polygon", points: state.sketch.corners });
  else if (state.tool === "polygon") say("A polygon needs three corners or more.");
  else if (state.tool !== "split") add(shapeOf([x - reach, y - reach], [x + reach, y + reach]));
}

function sketchPolygon(corners, cursor) {
  const points = cursor ? [...corners, cursor] : corners;
  state.sketch = corners.length ? { shape: "polygon", open: true, corners, points } : null;
  changed();
}

export const dropCorner = () => sketchPolygon(state.sketch.corners.slice(0, -1));

function addCorner(point) {
  const corners = state.sketch?.corners ?? [];
  const near = (corner) => distance(corner, point) < REACH * pixel();
  if (corners.length >= 3 && (near(corners[0]) || near(corners.at(-1)))) finish();
  else if (!corners.some(near)) sketchPolygon([...corners, whole(point)]);
}

function drawing(start) {
  return {
    move([x, y], { shiftKey }) {
      const [dx, dy] = [x - start[0], y - start[1]];
      const side = Math.max(Math.abs(dx), Math.abs(dy));
      const end = shiftKey ? [start[0] + Math.sign(dx) * side, start[1] + Math.sign(dy) * side] : [x, y];
      state.sketch = shapeOf(whole(start), whole(end));
    },
    end() {
      if (state.dragging) add(state.sketch);
      else if (state.tool === "grid") add(shapeOf([0, 0], state.canvas.size));
    },
  };
}

function splitting(start) {
  const from = whole(start);
  return {
    move(point) {
      const to = whole(point);
      // A line that is nearly level or upright is meant to be so.
      for (const axis of [0, 1]) if (Math.abs(to[axis] - from[axis]) < 0.05 * distance(from, to)) to[axis] = from[axis];
      state.sketch = { shape: "line", points: [from, to] };
    },
    end() {
      if (!state.dragging) return;
      const [, end] = state.sketch.points;
      useTool("select");
      act("split", { start: from, end });
    },
  };
}

/** `change` takes a shape as it first was, and how far the pointer has gone. */
function reshaping(start, change, click = () => {}) {
  const first = new Map(chosen().map((roi) => [roi.id, figureOf(roi)]));
  return {
    move([x, y]) {
      alter((_, roi) => change(first.get(roi.id), ...whole([x - start[0], y - start[1]])));
      tryOut(moves);
    },
    end: () => (state.dragging ? commit() : click()),
  };
}

function pulled({ corner, sides }) {
  return (figure, ...shift) => {
    if (!sides) return spliced(figure, corner, 1, shifted(figure, ...shift).points[corner]);
    const box = boxOf(figure);
    sides.forEach((side, axis) => {
      if (side < 0) box[axis] = Math.min(box[axis] + shift[axis], box[axis + 2] - 2);
      if (side > 0) box[axis + 2] = Math.max(box[axis + 2] + shift[axis], box[axis] + 2);
    });
    return fitted(figure, box);
  };
}

const panning = (start, click = () => {}) => ({
  move: ([x, y]) => pan(start[0] - x, start[1] - y),
  end: () => state.dragging || click(),
});

function handleAt(point) {
  const handles = chosen().length === 1 ? handlesOf(figureOf(chosen()[0]), pixel()) : [];
  const gap = (handle) => distance(handle.point, point);
  return handles.filter((handle) => gap(handle) < REACH * pixel()).sort((a, b) => gap(a) - gap(b))[0];
}

function roiAt(point) {
  const shown = state.view.rois.filter((roi) => state.selected.has(roi.id) || !figureOf(roi).absent);
  return under(point, REACH * pixel(), shown, figureOf);
}

/** An ROI that lies within a suggestion can still be picked. */
function offeredAt(point) {
  const [offered, roi] = [state.offer?.figures ?? [], roiAt(point)];
  const found = under(point, REACH * pixel(), roi ? [...offered, figureOf(roi)] : offered);
  return offered.includes(found) ? found : undefined;
}

export function pick(id, { shiftKey, ctrlKey, metaKey }) {
  const others = shiftKey || ctrlKey || metaKey ? [...state.selected] : [];
  select(others.includes(id) ? others.filter((own) => own !== id) : [...others, id]);
}

function begin(point, event) {
  if (event.button) return panning(point);
  if (state.tool === "polygon") return addCorner(point);
  if (state.tool === "split") return splitting(point);
  if (state.tool !== "select") return drawing(point);
  const [handle, roi, offered] = [handleAt(point), roiAt(point), offeredAt(point)];
  if (handle) return reshaping(point, pulled(handle));
  if (offered) return panning(point, () => accept([offered]));
  if (!roi) return panning(point, () => select([]));
  if (event.shiftKey || event.ctrlKey || event.metaKey) return pick(roi.id, event);
  if (!state.selected.has(roi.id)) select([roi.id]);
  return reshaping(point, shifted, () => select([roi.id]));
}

let pressed;
/** The tools of the last two presses, since a double click also ends a polygon. */
let used = [];
stage.addEventListener("pointerdown", (event) => {
  if (!state.canvas || event.target.tagName !== "CANVAS") return;
  stage.focus(); // first, so that a name being typed goes to the ROI that it was meant for
  pause();
  stage.setPointerCapture(event.pointerId);
  pressed = [event.clientX, event.clientY];
  used = [used.at(-1), state.tool];
  gesture = begin(inImage(event), event);
});

stage.addEventListener("pointermove", (event) => {
  if (!state.canvas) return;
  const point = inImage(event);
  if (gesture) {
    state.dragging ||= distance(pressed, [event.clientX, event.clientY]) > 3;
    if (state.dragging) gesture.move(point, event);
    changed();
  } else if (state.sketch?.open) {
    sketchPolygon(state.sketch.corners, point);
  } else if (state.tool === "select") {
    stage.style.cursor = handleAt(point)?.cursor ?? (offeredAt(point) ? "copy" : roiAt(point) ? "move" : "");
  }
});

stage.addEventListener("pointerup", () => {
  gesture?.end();
  [gesture, state.dragging] = [null, false];
  changed();
});
stage.addEventListener("pointercancel", cancel);
stage.addEventListener("contextmenu", (event) => event.preventDefault());

stage.addEventListener("dblclick", (event) => {
  const [point, [roi, another]] = [inImage(event), chosen()];
  if (!roi || another || used.some((tool) => tool !== "select")) return;
  const [figure, corner] = [figureOf(roi), handleAt(point)?.corner];
  const [edge, gap] = nearestEdge(figure, point);
  if (roi.shape !== "polygon" || gap > REACH * pixel()) return rename();
  if (corner === undefined) alter(() => spliced(figure, edge, 0, whole(point)));
  else if (figure.points.length > 3) alter(() => spliced(figure, corner, 1));
  commit();
});

stage.addEventListener("wheel", (event) => {
  event.preventDefault();
  const lines = event.deltaMode ? 30 : 1;
  if (state.canvas) zoom(Math.exp(-event.deltaY * lines * (event.ctrlKey ? 0.008 : 0.002)), inImage(event));
}, { passive: false });
