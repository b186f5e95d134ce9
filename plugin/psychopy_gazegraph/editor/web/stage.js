// Paints the image, the gaze and the ROIs, at any zoom.

import { Painter } from "./draw.js";
import { boxOf, drawable, figureOf, handlesOf } from "./figures.js";
import { byId, changed, chosen, showsGaze, state } from "./state.js";

const [stage, ground, shapes] = ["stage", "ground", "shapes"].map(byId);
const [WHITE, SHADOW, OFFERED] = ["#ffffff", "#000000a0", "#ff4fd8"];
const BORDER = 18;
let camera = { zoom: 1 };
let painted = [];

/** The image pixels in one of the display's. */
export function pixel() {
  const [width, height] = state.canvas.size;
  const [across, down] = [stage.clientWidth, stage.clientHeight].map((side) => Math.max(side - 2 * BORDER, 1));
  return Math.max(width / across, height / down) / camera.zoom;
}

function visible() {
  if (camera.canvas !== state.canvas) fit();
  const [dx, dy] = [(stage.clientWidth * pixel()) / 2, (stage.clientHeight * pixel()) / 2];
  return [camera.x - dx, camera.y - dy, camera.x + dx, camera.y + dy];
}

export const middle = () => [camera.x, camera.y];

export function inImage({ clientX, clientY }) {
  const [[x0, y0], { left, top }] = [visible(), stage.getBoundingClientRect()];
  return [x0 + (clientX - left) * pixel(), y0 + (clientY - top) * pixel()];
}

export function fit() {
  const [width, height] = state.canvas.size;
  camera = { canvas: state.canvas, zoom: 1, x: width / 2, y: height / 2 };
  changed();
}

export function pan(dx, dy) {
  const [width, height] = state.canvas.size;
  const within = (value, most) => Math.min(Math.max(value, 0), most);
  camera = { ...camera, x: within(camera.x + dx, width), y: within(camera.y + dy, height) };
  changed();
}

export function zoom(factor, [x, y] = middle()) {
  const next = Math.min(Math.max(camera.zoom * factor, 0.5), 64);
  const share = 1 - camera.zoom / next;
  camera = { ...camera, zoom: next };
  pan((x - camera.x) * share, (y - camera.y) * share);
}

function painterOf(canvas) {
  const [width, height] = [stage.clientWidth, stage.clientHeight].map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const painter = new Painter(canvas, visible(), devicePixelRatio);
  painter.clear();
  return painter;
}

function paintGround() {
  const { canvas, picture, time } = state;
  const [painter, whole] = [painterOf(ground), [0, 0, ...canvas.size]];
  painter.context.imageSmoothingEnabled = pixel() > 0.25;
  painter.context.fillStyle = "#3b424c";
  painter.context.fillRect(...painter.area(whole));
  painter.raster(picture, whole);
  painter.context.imageSmoothingEnabled = true;
  if (!showsGaze()) return;
  if (byId("heat").checked && !canvas.frames_s) return painter.paint(canvas.heat);
  const dots = canvas.fixations.filter(([onset, offset]) => !canvas.frames_s || (onset <= time && time < offset));
  const radius = (dots.length > 2000 ? 1.5 : canvas.frames_s ? 4.5 : 3) * pixel();
  for (const [, , x, y] of dots) painter.oval(x, y, radius, radius, SHADOW, 1, "#ffffffc8", false);
}

function outlined(figure, colour, width, fill, dashed) {
  return [...drawable(figure, SHADOW, width + 1.5, fill, false), ...drawable(figure, colour, width, "", dashed)];
}

/** Returns a name above a figure's left side, or above its highest point. */
function name(figure, text, ink, fill) {
  const [[x0, y0, x1, y1], [left, top, right, bottom]] = [boxOf(figure), visible()];
  if (x1 < left || x0 > right || y1 < top || y0 > bottom) return [];
  const centred = ["ellipse", "polygon"].includes(figure.shape);
  const x = figure.shape === "polygon" ? figure.points.find(([, y]) => y === y0)[0] : centred ? (x0 + x1) / 2 : x0;
  return [[Math.max(x, left), Math.max(y0 - 13 * pixel(), top + 10 * pixel()), text, ink, fill, 11, centred, "label"]];
}

function handle({ point: [x, y], sides }) {
  const reach = (sides ? 4 : 3.5) * pixel();
  const figure = { shape: sides ? "rectangle" : "ellipse", points: [[x - reach, y - reach], [x + reach, y + reach]] };
  return drawable(figure, "#000000", 1, WHITE, false);
}

function paintShapes() {
  const [drawn, names] = [[], []];
  for (const figure of state.offer?.figures ?? []) {
    drawn.push(...outlined(figure, OFFERED, 2, OFFERED + "20", true));
    names.push(...name(figure, `+ ${figure.name}`, "#000000", OFFERED));
  }
  for (const roi of state.view.rois) {
    const [figure, isChosen] = [figureOf(roi), state.selected.has(roi.id)];
    if (figure.absent && !isChosen) continue;
    const fill = figure.absent ? "" : roi.colour + (isChosen ? "38" : roi.grid ? "00" : "18");
    if (roi.shape === "mask") drawn.push(...roi.borders, ...drawable(figure, isChosen ? WHITE : "", 1, "", true));
    else drawn.push(...outlined(figure, roi.colour, isChosen ? 3 : 2, fill, figure.absent));
    if (isChosen || state.view.rois.length <= 60) {
      names.push(...name(figure, roi.name + (figure.absent ? " (not there now)" : ""), roi.ink, roi.colour));
    }
  }
  const handles = chosen().length === 1 ? handlesOf(figureOf(chosen()[0]), pixel()) : [];
  if (state.sketch) drawn.push(...outlined(state.sketch, WHITE, 1.5, "", true));
  if (state.sketch?.open) handles.push(...state.sketch.points.map((point) => ({ point })));
  painterOf(shapes).paint([...drawn, ...names, ...handles.flatMap(handle)]);
}

export function paint() {
  const now = [...visible(), state.picture, state.canvas, state.time, showsGaze(), byId("heat").checked, stage.clientWidth];
  if (now.some((value, i) => value !== painted[i])) paintGround();
  painted = now;
  paintShapes();
  byId("fit").textContent = `${Math.round(100 / pixel())}%`;
  stage.dataset.visible = visible();
}

new ResizeObserver(changed).observe(stage);
