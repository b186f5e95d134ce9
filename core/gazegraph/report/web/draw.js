// Paints what Python has laid out (see shapes.py). The monitor and the report both use it.

const FONT = 'system-ui, "Segoe UI", Helvetica, Arial, sans-serif';
// Where a label may go, in steps of its height, the nearest first. Up and down are preferred.
const STEPS = Array.from({ length: 25 * 25 }, (_, i) => [(i % 25) - 12, Math.floor(i / 25) - 12]).sort(
  ([a, b], [c, d]) => Math.hypot(1.1 * a, b) - Math.hypot(1.1 * c, d),
);
const within = (value, low, high) => Math.max(low, Math.min(value, high));
const overlap = (a, b) => a[0] < b[0] + b[2] && b[0] < a[0] + a[2] && a[1] < b[1] + b[3] && b[1] < a[1] + a[3];

/** Makes an element. Strings among the children stay text. */
export function element(tag, properties = {}, ...children) {
  const { style = {}, ...rest } = properties;
  const made = Object.assign(document.createElement(tag), rest);
  Object.assign(made.style, style);
  made.append(...children);
  return made;
}

/** Resolves to the decoded image, or to null if there is none. */
export function loadImage(source) {
  return new Promise((resolve) => {
    if (!source) return resolve(null);
    const image = new Image();
    image.onload = () => resolve(image);
    image.onerror = () => resolve(null);
    image.src = source;
  });
}

/** Decodes the rasters among shapes, so that painting need not wait. */
export async function prepare(shapes) {
  for (const shape of shapes) {
    if (shape.at(-1) === "raster" && typeof shape[0] === "string") {
      shape[0] = await loadImage(`data:image/png;base64,${shape[0]}`);
    }
  }
}

/** Fits a box of image pixels into a canvas. `dot` is the canvas pixels in a display pixel. */
export class Painter {
  constructor(canvas, [x0, y0, x1, y1], dot) {
    this.context = canvas.getContext("2d");
    this.dot = dot;
    this.scale = Math.min(canvas.width / (x1 - x0), canvas.height / (y1 - y0));
    this.left = (canvas.width - (x0 + x1) * this.scale) / 2;
    this.top = (canvas.height - (y0 + y1) * this.scale) / 2;
    this.box = [x0, y0, x1, y1];
    this.context.lineJoin = "round";
  }

  place(x, y) {
    return [this.left + x * this.scale, this.top + y * this.scale];
  }

  area([x0, y0, x1, y1]) {
    return [...this.place(x0, y0), (x1 - x0) * this.scale, (y1 - y0) * this.scale];
  }

  clear() {
    this.context.clearRect(0, 0, this.context.canvas.width, this.context.canvas.height);
  }

  picture(image, { blank, veil }) {
    if (image) this.raster(image, this.box);
    this.context.fillStyle = image ? veil : blank;
    this.context.fillRect(...this.area(this.box));
  }

  /** Paints the labels last, and each clear of those before it. */
  paint(shapes) {
    const labels = [];
    for (const shape of shapes) {
      if (shape.at(-1) === "label") labels.push(shape);
      else this[shape.at(-1)](...shape);
    }
    const taken = [];
    const placed = labels.sort((a, b) => b[6] - a[6]).map((label) => [label, this.room(label, taken)]);
    for (const [label, area] of placed) if (area) this.pointer(label, area);
    for (const [label, area] of placed) if (area) this.plate(label, area);
  }

  finish(colour, width, fill, dashed) {
    const { context, dot } = this;
    if (fill) {
      context.fillStyle = fill;
      context.fill();
    }
    if (colour) {
      context.strokeStyle = colour;
      context.lineWidth = width * dot;
      context.setLineDash(dashed ? [5 * dot, 5 * dot] : []);
      context.stroke();
    }
  }

  outline(steps, points, ...style) {
    const { context } = this;
    let i = 0;
    const next = () => this.place(points[i++], points[i++]);
    context.beginPath();
    for (const step of steps) {
      if (step === "M") context.moveTo(...next());
      else if (step === "L") context.lineTo(...next());
      else if (step === "Q") context.quadraticCurveTo(...next(), ...next());
      else context.closePath();
    }
    this.finish(...style);
  }

  oval(x, y, radiusX, radiusY, ...style) {
    const { context, scale } = this;
    context.beginPath();
    context.ellipse(...this.place(x, y), radiusX * scale, radiusY * scale, 0, 0, 2 * Math.PI);
    this.finish(...style);
  }

  dots(points, radius, fill) {
    for (let i = 0; i < points.length; i += 2) this.oval(points[i], points[i + 1], radius, radius, "", 0, fill);
  }

  label(x, y, text, colour, fill, size, centred) {
    this.paint([[x, y, text, colour, fill, size, centred, "label"]]);
  }

  /** Takes the nearest free area on the canvas for a label. What lies off the canvas gets none. */
  room([x, y, text, , , size, centred], taken) {
    const { context, dot } = this;
    const { width: right, height: bottom } = context.canvas;
    context.font = `600 ${size * dot}px ${FONT}`;
    const height = 1.55 * size * dot;
    const width = within(context.measureText(text).width + 0.65 * height, height, right - 2 * dot);
    const [atX, atY] = this.place(x, y);
    if (Math.abs(atX - within(atX, 0, right)) + Math.abs(atY - within(atY, 0, bottom)) > 4 * height) return null;
    for (const [across, down] of STEPS) {
      const left = within(atX - (centred ? width / 2 : 0) + across * (height + dot), dot, right - width - dot);
      const top = within(atY - height / 2 + down * (height + dot), dot, bottom - height - dot);
      const area = [left, top, width, height];
      if (!taken.some((other) => overlap(area, other))) return (taken[taken.length] = area);
    }
    return null;
  }

  /** Joins a label that had to move to its place. */
  pointer([x, y, , , fill], [left, top, width, height]) {
    const [atX, atY] = this.place(x, y);
    this.context.beginPath();
    this.context.moveTo(atX, atY);
    this.context.lineTo(within(atX, left + height / 4, left + width - height / 4), within(atY, top, top + height));
    this.finish(fill, 1.5, "", false);
  }

  plate([, , text, colour, fill, size, centred], [left, top, width, height]) {
    const { context, dot } = this;
    context.beginPath();
    context.roundRect(left, top, width, height, centred ? height / 2 : 3 * dot);
    this.finish("#00000066", 1, fill, false);
    Object.assign(context, { fillStyle: colour, textAlign: "center", textBaseline: "middle" });
    context.font = `600 ${size * dot}px ${FONT}`;
    context.fillText(text, left + width / 2, top + 0.55 * height, width - 0.2 * height);
  }

  raster(image, box) {
    if (image) this.context.drawImage(image, ...this.area(box));
  }
}

/** Copies a figure to a canvas, above lines of text. `dot` is the canvas pixels in a display pixel. */
export function captioned(figure, lines, dot, canvas = document.createElement("canvas")) {
  const [width, line] = [figure.width, 20 * dot];
  const height = figure.height + line * (lines.length + 0.5);
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = canvas.getContext("2d");
  Object.assign(context, { fillStyle: "#fff" }).fillRect(0, 0, width, height);
  context.drawImage(figure, 0, 0);
  Object.assign(context, { fillStyle: "#000", font: `${13 * dot}px ${FONT}` });
  lines.forEach((text, i) => context.fillText(text, line / 2, figure.height + line * (i + 1), width - line));
  return canvas;
}

export function download(blob, name) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** An ROI's id on its colour. */
export function chip({ id, name, colour, ink }) {
  const style = { background: colour, color: ink };
  return element("span", { className: typeof id === "string" ? "chip named" : "chip", title: name, style }, String(id));
}

/** A table of transition counts, with sources in rows. Pointing at a cell gives its probability. */
export function matrixTable({ rois, counts, probabilities, note }) {
  if (!rois.length) return element("p", { className: "empty" }, "No ROIs");
  const most = Math.max(3, ...counts.flat());
  const head = rois.map((roi) => element("th", { scope: "col" }, chip({ ...roi, id: roi.letter ?? roi.id })));
  const rows = rois.map((source, i) => {
    const cells = rois.map((target, j) => {
      const [count, probability] = [counts[i][j], probabilities[i][j]];
      const cell = element("td", { className: i === j ? "self" : "" }, count ? String(count) : "");
      if (count) {
        cell.title = `${source.name} → ${target.name}: ${count}, probability ${probability}`;
        cell.style.background = `rgb(var(--shade) / ${0.12 + 0.78 * count / most})`;
      }
      return cell;
    });
    return element("tr", {}, element("th", { scope: "row" }, element("span", {}, chip(source), source.letter ?? "")), ...cells);
  });
  const top = element("tr", {}, element("td", { className: "corner" }), ...head);
  const table = element("table", { className: "matrix" }, top, ...rows);
  table.style.setProperty("--columns", rois.length + 1);
  table.style.setProperty("--letters", Math.max(...rois.map(({ id }) => String(id).length)));
  table.classList.toggle("named", typeof rois[0].id === "string");
  if (note) table.createCaption().append(note);
  return table;
}
