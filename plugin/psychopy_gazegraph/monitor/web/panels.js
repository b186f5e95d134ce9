// The panels around the stage. Each turns one part of a frame into elements.

import { chip, element, matrixTable } from "./draw.js";
import { Timeline } from "./timeline.js";

export const $ = (id) => document.getElementById(id);
const percent = (share) => `${(100 * share).toFixed(2)}%`;
const empty = (text) => element("p", { className: "empty" }, text);
const last = new Map();

const timeline = new Timeline($("timeline"));
const waiting = new Map();
const MOST_WAIT_MS = 250;
let waitingSince = 0;

/** Makes `parent`'s children like `wanted`. Laying out only what differs is many times faster. */
function morph(parent, wanted) {
  wanted.forEach((node, i) => {
    const old = parent.childNodes[i];
    if (old?.isEqualNode(node)) return;
    if (!old) parent.append(node);
    else if (old.nodeName !== node.nodeName) old.replaceWith(node);
    else if (node instanceof Text) old.data = node.data;
    else {
      for (const name of new Set([...old.getAttributeNames(), ...node.getAttributeNames()])) {
        const value = node.getAttribute(name);
        if (value === old.getAttribute(name)) continue;
        if (name === "style") old.style.cssText = node.style.cssText; // as the page's policy demands
        else if (value === null) old.removeAttribute(name);
        else old.setAttribute(name, value);
      }
      morph(old, [...node.childNodes]);
    }
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

function fill(id, data, build) {
  const json = JSON.stringify(data);
  if (last.get(id) === json) return;
  last.set(id, json);
  morph($(id), [...element("div", {}, ...build(data)).childNodes]);
}

function roiRows({ rows, note }) {
  if (!rows.length) return [empty("No ROIs yet")];
  const made = rows.map((roi) => {
    const row = element(
      "div",
      { className: roi.current ? "roi current" : "roi", title: roi.name },
      element("span", {}, chip(roi), ` ${roi.label}`),
      element("span", { className: "bar", style: { width: percent(roi.bar), background: roi.colour } }),
      element("span", { className: "count" }, String(roi.fixations)),
      element("span", { className: "dwell" }, `${roi.dwell_s.toFixed(roi.dwell_s < 100 ? 2 : 0)} s`),
    );
    row.dataset.roi = roi.id;
    return row;
  });
  return note ? [...made, empty(note)] : made;
}

function verdict(found) {
  if (!found) return [empty("No verdict yet")];
  const pair = found.pair.length ? [chip(found.pair[0]), " ↔ ", chip(found.pair[1])] : [];
  return [
    element(
      "div",
      { className: "word" },
      element("strong", {}, found.word),
      element("span", { title: "The two ROIs that interact" }, ...pair),
      `P(action) ${found.p_action.toFixed(2)}`,
    ),
    element("div", { className: "gauge" }, element("i", { style: { left: percent(found.p_action) } })),
    element("p", { className: "quiet" }, `From ${found.whose} · ${found.model} model`),
  ];
}

export function queueScene(scene) {
  for (const id of ["title", "subtitle"]) fill(id, scene[id], (text) => [($(id).title = text)]);
  fill("verdict", scene.verdict, verdict);
  $("verdict").parentNode.hidden = !scene.has_verdict;
  // It stays, so that the page does not jump between trials with and without them.
  if (scene.rois.rows.some(({ id }) => typeof id === "string")) document.body.classList.add("own");
  if (!waiting.size) waitingSince = performance.now();
  waiting.set("timeline", () => timeline.show(scene.timeline));
  waiting.set("rois", () => fill("rois", scene.rois, roiRows));
  for (const id of ["matrix", "defined_matrix"]) {
    waiting.set(id, () => fill(id, scene[id], (matrix) => (matrix ? [matrixTable(matrix)] : [])));
  }
}

/** Shows some of the large panels. Live, one in each frame keeps them from holding up the gaze. */
export function showQueued(most) {
  const overdue = performance.now() - waitingSince > MOST_WAIT_MS;
  for (const [id, show] of [...waiting].slice(0, overdue ? Infinity : most)) {
    waiting.delete(id);
    show();
  }
}

export function showHealth(figures) {
  fill("health", figures, () =>
    figures.map(({ name, value, poor, detail }) =>
      element("div", { className: poor ? "poor" : "", title: detail }, element("dt", {}, name), element("dd", {}, value)),
    ),
  );
}

export function showScreen(screen) {
  $("screen").hidden = !screen;
  if (!screen) return;
  const dot = $("screen").firstChild;
  $("screen").style.aspectRatio = screen.aspect;
  dot.hidden = !screen.gaze;
  $("screen").classList.toggle("off", screen.off);
  if (screen.gaze) [dot.style.left, dot.style.top] = screen.gaze.map(percent);
}

export function showAlarm(alarm) {
  $("alarm").hidden = !alarm;
  document.title = alarm ? `⚠ ${alarm[0]}` : "gazegraph";
  fill("alarm", alarm, () => (alarm ? [element("strong", {}, alarm[0]), element("span", {}, alarm[1])] : []));
}

export function showNotice(text) {
  $("notice").hidden = !text;
  fill("notice", text, () => [text]);
}

export function showMode(mode) {
  fill("mode", mode, () => [(document.body.dataset.mode = mode)]);
}
