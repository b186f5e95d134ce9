// Time: a clip's frames, and the keyframes of ROIs that move.

import { element, loadImage } from "./draw.js";
import { figureOf, SAME_TIME } from "./figures.js";
import { act, byId, changed, chosen, select, state } from "./state.js";

const STEP = 0.05;
let playing = null;
let loading = false;
let laidOut = [];

const isTimed = (roi) => roi.keys.length || roi.start_s !== null || roi.end_s !== null;
const keyNow = (roi) => roi.keys.find(([time]) => Math.abs(time - state.time) < SAME_TIME);
export const hasTime = () => Boolean(state.canvas.frames_s) || state.view.rois.some(isTimed);
/** The time that a new ROI gets as its first keyframe. */
export const stamp = () => (state.canvas.frames_s ? state.time : null);
const frameAt = (time) => Math.max(state.canvas.frames_s?.findLastIndex((own) => own < time + SAME_TIME) ?? 0, 0);
export const frameNow = () => frameAt(state.time);

function duration() {
  const times = state.view.rois.flatMap((roi) => [roi.start_s, roi.end_s, ...roi.keys.map(([time]) => time)]);
  return state.canvas.frames_s ? state.canvas.duration_s : Math.max(state.canvas.duration_s, 1, ...times);
}

let wanted;
/** The time changes only with its picture, so that no ROI is drawn over another frame. */
export async function seek(time, { exactly = false } = {}) {
  const { canvas } = state;
  time = Math.min(Math.max(time, 0), duration());
  wanted = { canvas, time: canvas.frames_s && !exactly ? canvas.frames_s[frameAt(time)] : +time.toFixed(4) };
  if (loading) return;
  loading = true;
  while (wanted?.canvas === state.canvas) {
    const own = wanted;
    const frame = frameAt(own.time);
    const picture = frame === frameNow() ? state.picture : await loadImage(`pictures/${own.canvas.index}/${frame}`);
    // What was found in one frame does not fit another.
    const offer = frame === frameNow() ? state.offer : null;
    if (own.canvas === state.canvas) Object.assign(state, { picture, offer, time: own.time });
    if (wanted === own) wanted = null;
    changed();
  }
  loading = false;
}

export function step(count) {
  pause();
  const [{ frames_s }, from] = [state.canvas, wanted?.time ?? state.time];
  seek(frames_s ? frames_s[Math.min(Math.max(frameAt(from) + count, 0), frames_s.length - 1)] : from + count * STEP);
}

export function pause() {
  playing = null;
  changed();
}

export function togglePlay() {
  if (playing) return pause();
  const from = state.time > duration() - 2 * STEP ? 0 : state.time;
  const own = (playing = { canvas: state.canvas, zero: performance.now() / 1000 - from });
  (function tick() {
    if (playing !== own) return;
    const time = performance.now() / 1000 - own.zero;
    if (own.canvas === state.canvas) seek(time);
    if (own.canvas === state.canvas && time < duration()) requestAnimationFrame(tick);
    else pause();
  })();
}

export function setKeyframe(follows) {
  pause();
  if (chosen().length) act("keyframe", { figures: chosen().map(figureOf), time_s: state.time, follows });
}

const isEdge = (edge) => chosen().some((roi) => roi[edge] !== null && Math.abs(roi[edge] - state.time) < SAME_TIME);

/** Sets the start or the end here or, if it is here already, takes it away. */
export function setEdge(edge) {
  if (chosen().length) act("period", { edge, time_s: isEdge(edge) ? null : state.time });
}

function lane(roi) {
  const share = (time) => `${100 * Math.min(Math.max(time / duration(), 0), 1)}%`;
  const stretches = [];
  roi.course.forEach(([time, points], i) => {
    const [until] = roi.course[i + 1] ?? [Infinity];
    if (points && roi.course[i - 1]?.[1]) stretches.at(-1)[1] = until;
    else if (points) stretches.push([time, until]);
  });
  const bars = stretches.map(([from, to]) =>
    element("i", { style: { left: share(from), right: `calc(100% - ${share(to)})`, background: roi.colour } }));
  const marks = roi.keys.map(([time, follows]) => element("button", {
    className: follows ? "follows" : "",
    title: `${follows ? "Follows from" : "Keyframe at"} ${time} s`,
    value: time,
    style: { left: share(time) },
  }));
  const track = element("div", {}, ...bars, ...marks);
  const onclick = ({ target, clientX }) => {
    const { left, width } = track.getBoundingClientRect();
    const time = ((clientX - left) / width) * duration();
    const edge = [roi.start_s, roi.end_s].find((own) => own !== null && Math.abs(own - time) < (6 / width) * duration());
    pause();
    select([roi.id]);
    if (target.value) seek(+target.value, { exactly: true });
    else if (track.contains(target)) seek(edge ?? time, { exactly: edge !== undefined });
  };
  return element("div", { className: "lane", onclick }, element("span", { title: roi.name }, roi.name), track);
}

export function showTime() {
  byId("time").hidden = !hasTime();
  if (!hasTime()) return;
  const { rois } = state.view;
  if (laidOut !== rois) byId("lanes").replaceChildren(...(laidOut = rois).map(lane));
  rois.forEach(({ id }, i) => {
    const { classList } = byId("lanes").children[i];
    if (state.selected.has(id) && !classList.contains("chosen")) byId("lanes").children[i].scrollIntoView({ block: "nearest" });
    classList.toggle("chosen", state.selected.has(id));
  });
  byId("lanes").style.setProperty("--now", `${(100 * state.time) / duration()}%`);
  Object.assign(byId("scrub"), { max: duration(), value: wanted?.time ?? state.time });
  byId("clock").value = `${state.time.toFixed(2)} s` + (state.canvas.frames_s ? ` · frame ${frameNow()}` : "");
  byId("play").textContent = playing ? "Pause" : "Play";
  for (const id of ["set-key", "follow", "start_s", "end_s"]) byId(id).disabled = !chosen().length;
  byId("follow").hidden = !state.canvas.frames_s;
  byId("remove-key").disabled = !chosen().some(keyNow);
  byId("start_s").textContent = isEdge("start_s") ? "No start" : "Start here";
  byId("end_s").textContent = isEdge("end_s") ? "No end" : "End here";
}

byId("scrub").oninput = ({ target }) => {
  const time = target.valueAsNumber;
  pause();
  seek(time);
};
