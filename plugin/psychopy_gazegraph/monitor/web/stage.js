// The stimulus and its layers. Gaze has a canvas of its own, as it changes far more often.

import { Painter, captioned, loadImage, prepare } from "./draw.js";

const ORDER = ["remarks", "heat", "detections", "rois", "arrows", "predicted", "fixations", "names"];
const EXPORT_WIDTH = 1280;
const EXPORT_DOT = 1.4;

export class Stage {
  constructor(sceneCanvas, gazeCanvas, shown) {
    Object.assign(this, { sceneCanvas, gazeCanvas, shown, scene: null, trail: [] });
    this.picture = { source: null, image: null };
    this.resize();
    new ResizeObserver(() => this.resize()).observe(sceneCanvas);
  }

  resize() {
    this.dot = (devicePixelRatio * parseFloat(getComputedStyle(this.sceneCanvas).fontSize)) / 14;
    for (const canvas of [this.sceneCanvas, this.gazeCanvas]) {
      canvas.width = Math.max(1, Math.round(canvas.clientWidth * devicePixelRatio));
      canvas.height = Math.max(1, Math.round(canvas.clientHeight * devicePixelRatio));
    }
    this.redraw();
  }

  async showScene(scene) {
    if (scene.picture !== this.picture.source) {
      this.picture = { source: scene.picture, image: await loadImage(scene.picture) };
    }
    await prepare(scene.layers.heat ?? []);
    this.scene = scene;
    this.drawScene(this.painter(this.sceneCanvas));
  }

  showTrail(trail) {
    this.trail = trail;
    if (this.scene) this.drawTrail(this.painter(this.gazeCanvas));
  }

  redraw() {
    if (this.scene) this.drawScene(this.painter(this.sceneCanvas));
    this.showTrail(this.trail);
  }

  painter(canvas) {
    const painter = new Painter(canvas, this.scene.box, this.dot);
    painter.clear();
    return painter;
  }

  drawScene(painter) {
    painter.picture(this.picture.image, this.scene.backdrop);
    const on = ORDER.filter((layer) => layer === "remarks" || this.shown(layer === "names" ? "rois" : layer));
    const unread = this.picture.source && !this.picture.image ? [this.scene.if_damaged] : [];
    painter.paint([...unread, ...on.flatMap((layer) => this.scene.layers[layer] ?? [])]);
  }

  drawTrail(painter) {
    if (this.shown("trail")) painter.paint(this.trail);
  }

  /** Paints all that is shown on one canvas, for saving, with a caption that says what it is. */
  flatten(canvas) {
    const { box, caption } = this.scene;
    const [x0, y0, x1, y1] = box;
    const scale = EXPORT_WIDTH / Math.max(x1 - x0, y1 - y0);
    // Video encoders want even sizes.
    const [width, height] = [x1 - x0, y1 - y0].map((side) => 2 * Math.ceil((side * scale) / 2));
    const figure = Object.assign((this.figure ??= document.createElement("canvas")), { width, height });
    const painter = new Painter(figure, box, EXPORT_DOT);
    this.drawScene(painter);
    this.drawTrail(painter);
    return captioned(figure, caption, EXPORT_DOT, canvas);
  }
}
