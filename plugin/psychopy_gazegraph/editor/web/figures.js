// Shapes as the page moves them: a kind, points in image pixels, and for a grid its rows and columns.

import { state } from "./state.js";

/** Times in a file are rounded. */
export const SAME_TIME = 0.001;
const probe = document.createElement("canvas").getContext("2d");

export function boxOf({ points }) {
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}

export function boxed(shape, [x0, y0], [x1, y1]) {
  const box = boxOf({ points: [[x0, y0], [x1, y1]] });
  return { shape, points: [box.slice(0, 2), box.slice(2)] };
}

export const shifted = (figure, dx, dy) => ({ ...figure, points: figure.points.map(([x, y]) => [x + dx, y + dy]) });

export function spliced(figure, at, count, ...added) {
  return { ...figure, points: [...figure.points.slice(0, at), ...added, ...figure.points.slice(at + count)] };
}

/** Stretches a figure to fill another box. */
export function fitted(figure, [left, top, right, bottom]) {
  const [x0, y0, x1, y1] = boxOf(figure);
  const [sx, sy] = [(right - left) / (x1 - x0), (bottom - top) / (y1 - y0)];
  return { ...figure, points: figure.points.map(([x, y]) => [left + sx * (x - x0), top + sy * (y - y0)]) };
}

/** Returns an ROI's shape at the page's time. While it does not exist, that is its nearest one. */
export function figureOf(roi) {
  if (state.moving.has(roi.id)) return state.moving.get(roi.id);
  const { shape, grid, course } = roi;
  const at = course.findLastIndex(([time]) => time < state.time + SAME_TIME);
  const [time, points, glides] = course[at] ?? [];
  if (!points) {
    const last = course.findLast(([, own], i) => own && i < at);
    return { shape, grid, points: last?.[1] ?? roi.points, absent: true };
  }
  if (!glides) return { shape, grid, points };
  const [until, later] = course[at + 1];
  const share = (state.time - time) / (until - time);
  const between = (point, i) => point.map((value, axis) => value + share * (later[i][axis] - value));
  return { shape, grid, points: points.map(between) };
}

/** Returns a figure as the shapes that `Painter` knows, in a style of colour, width, fill and dashes. */
export function drawable(figure, ...style) {
  const [x0, y0, x1, y1] = boxOf(figure);
  if (figure.shape === "ellipse") return [[(x0 + x1) / 2, (y0 + y1) / 2, (x1 - x0) / 2, (y1 - y0) / 2, ...style, "oval"]];
  const boxlike = !["polygon", "line"].includes(figure.shape);
  const corners = boxlike ? [[x0, y0], [x1, y0], [x1, y1], [x0, y1]] : figure.points;
  const steps = "M" + "L".repeat(corners.length - 1) + (figure.open ? "" : "Z");
  const [rows, columns] = figure.grid ?? [1, 1];
  const lines = [];
  for (let i = 1; i < rows; i++) lines.push(x0, y0 + (i * (y1 - y0)) / rows, x1, y0 + (i * (y1 - y0)) / rows);
  for (let i = 1; i < columns; i++) lines.push(x0 + (i * (x1 - x0)) / columns, y0, x0 + (i * (x1 - x0)) / columns, y1);
  return [[steps + "ML".repeat(lines.length / 4), [...corners.flat(), ...lines], ...style, "outline"]];
}

/** Says whether a click picks a figure. What gaze an ROI holds is Python's to say. */
function picks(figure, [x, y], reach) {
  const [x0, y0, x1, y1] = boxOf(figure);
  const path = new Path2D();
  if (figure.shape === "ellipse") path.ellipse((x0 + x1) / 2, (y0 + y1) / 2, (x1 - x0) / 2, (y1 - y0) / 2, 0, 0, 7);
  else if (figure.shape === "polygon") for (const point of figure.points) path.lineTo(...point);
  else path.rect(x0, y0, x1 - x0, y1 - y0);
  path.closePath();
  probe.lineWidth = 2 * reach;
  return probe.isPointInPath(path, x, y, "evenodd") || probe.isPointInStroke(path, x, y);
}

/** Returns the smallest of the things under a point, or whose border is within reach of it. */
export function under(point, reach, things, figure = (thing) => thing) {
  const area = (thing) => (([x0, y0, x1, y1]) => (x1 - x0) * (y1 - y0))(boxOf(figure(thing)));
  return things.filter((thing) => picks(figure(thing), point, reach)).sort((a, b) => area(a) - area(b))[0];
}

export const distance = ([ax, ay], [bx, by]) => Math.hypot(ax - bx, ay - by);

/** Returns the corner that ends the polygon's edge nearest to a point, and how far that edge is. */
export function nearestEdge({ points }, [x, y]) {
  const gaps = points.map(([bx, by], i) => {
    const [ax, ay] = points.at(i - 1);
    const along = ((x - ax) * (bx - ax) + (y - ay) * (by - ay)) / (distance([ax, ay], [bx, by]) ** 2 || 1);
    const share = Math.min(Math.max(along, 0), 1);
    return distance([x, y], [ax + share * (bx - ax), ay + share * (by - ay)]);
  });
  return [gaps.indexOf(Math.min(...gaps)), Math.min(...gaps)];
}

/** Returns the places at which a figure can be resized. `pixel` is one of the display's. */
export function handlesOf(figure, pixel) {
  if (figure.shape === "mask") return [];
  const isPolygon = figure.shape === "polygon";
  const [x0, y0, x1, y1] = boxOf(figure).map((edge, i) => edge + (i < 2 ? -12 : 12) * pixel * isPolygon);
  const handles = isPolygon ? figure.points.map((point, corner) => ({ point, corner, cursor: "crosshair" })) : [];
  const cursors = ["nwse", "ns", "nesw", "ew", "", "ew", "nesw", "ns", "nwse"];
  const roomy = Math.min(x1 - x0, y1 - y0) > 28 * pixel;
  cursors.forEach((cursor, i) => {
    const sides = [(i % 3) - 1, Math.floor(i / 3) - 1];
    const point = [(x0 + x1 + sides[0] * (x1 - x0)) / 2, (y0 + y1 + sides[1] * (y1 - y0)) / 2];
    if (cursor && (roomy || i % 2 === 0)) handles.push({ point, sides, cursor: `${cursor}-resize` });
  });
  return handles;
}
