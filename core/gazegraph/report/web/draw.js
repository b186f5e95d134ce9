// Paints what Python has laid out (see shapes.py). The monitor and the report both use it.

const FONT = 'system-ui, "Segoe UI", Helvetica, Arial, sans-serif';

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

  paint(shapes) {
    for (const shape of shapes) this[shape.at(-1)](...shape);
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

  label(x, y, text, colour, fill, size, centred) {
    const { context, dot } = this;
    context.font = `600 ${size * dot}px ${FONT}`;
    const height = 1.55 * size * dot;
    const width = Math.max(height, context.measureText(text).width + 0.65 * height);
    const [atX, atY] = this.place(x, y);
    const left = centred ? atX - width / 2 : atX;
    context.beginPath();
    context.roundRect(left, atY - height / 2, width, height, centred ? height / 2 : 3 * dot);
    this.finish("#00000066", 1, fill, false);
    context.fillStyle = colour;
    context.textAlign = "center";
    context.textBaseline = "middle";
    context.fillText(text, left + width / 2, atY + 0.05 * height);
  }

  raster(image, box) {
    if (image) this.context.drawImage(image, ...this.area(box));
  }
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
  const head = rois.map((roi) => element("th", { scope: "col" }, chip(roi)));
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
    return element("tr", {}, element("th", { scope: "row" }, chip(source)), ...cells);
  });
  const top = element("tr", {}, element("td", { className: "corner" }), ...head);
  const table = element("table", { className: "matrix" }, top, ...rows);
  table.style.setProperty("--columns", rois.length + 1);
  table.classList.toggle("named", typeof rois[0].id === "string");
  if (note) table.createCaption().append(note);
  return table;
}
