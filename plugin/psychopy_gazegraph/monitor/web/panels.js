// The panels around the stage. Each turns one part of a frame into elements.

import { chip, element, matrixTable } from "./draw.js";

export const $ = (id) => document.getElementById(id);
const percent = (share) => `${(100 * share).toFixed(2)}%`;
const empty = (text) => element("p", { className: "empty" }, text);
const last = new Map();

/** Builds a panel again only if its data changed, so that tooltips and selections last. */
function fill(id, data, build) {
  const json = JSON.stringify(data);
  if (last.get(id) === json) return;
  last.set(id, json);
  $(id).replaceChildren(...build(data));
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

function timeline(data) {
  if (!data) return [];
  const at = (time) => percent((time - data.from_s) / (data.to_s - data.from_s));
  const span = (start, end) => ({ left: at(start), width: at(data.from_s + end - start) });
  const lanes = data.lanes.flatMap(({ name, visits }) => [
    element("span", {}, name),
    element(
      "div",
      { className: "lane" },
      ...data.gaps.map(([start, end, title]) => element("div", { className: "lost", title, style: span(start, end) })),
      ...visits.map(([start, end, roi]) => {
        const style = { ...span(start, end), background: roi.colour, color: roi.ink };
        const roomy = (end - start) / (data.to_s - data.from_s) > 0.006 + 0.009 * String(roi.id).length;
        return element("div", { className: "visit", title: roi.name, style }, roomy ? String(roi.id) : "");
      }),
      ...data.marks.map(([time, title]) => element("div", { className: "mark", title, style: { left: at(time) } })),
      element("div", { className: "now", style: { left: at(data.now_s) } }),
    ),
  ]);
  const ticks = data.ticks.map(([time, text]) => element("span", { style: { left: at(time) } }, text));
  return [...lanes, element("span"), element("div", { className: "axis" }, ...ticks)];
}

export function showScene(scene) {
  fill("title", scene.title, (text) => [text]);
  fill("subtitle", scene.subtitle, (text) => [text]);
  fill("rois", scene.rois, roiRows);
  fill("verdict", scene.verdict, verdict);
  fill("matrix", scene.matrix, (matrix) => [matrixTable(matrix)]);
  fill("defined-matrix", scene.defined_matrix, (matrix) => (matrix ? [matrixTable(matrix)] : []));
  fill("timeline", scene.timeline, timeline);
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
  if (screen.gaze) [dot.style.left, dot.style.top] = screen.gaze.map(percent);
}

export function showSlots(slots, chosen) {
  $("slots").hidden = slots.length < 2;
  fill("slots", [slots, chosen], () => slots.map(([number, name]) => new Option(name, number, false, number === chosen)));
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
  fill("mode", mode, () => [($("mode").dataset.mode = mode)]);
}
