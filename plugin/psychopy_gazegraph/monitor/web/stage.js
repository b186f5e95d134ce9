// The stimulus and its layers. Gaze has a canvas of its own, as it changes far more often.

import { Painter, loadImage, prepare } from "./draw.js";

const ORDER = ["heat", "detections", "rois", "arrows", "predicted", "fixations", "names"];
const EXPORT_WIDTH = 1280;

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
    for (const layer of ORDER) {
      if (this.shown(layer === "names" ? "rois" : layer)) painter.paint(this.scene.layers[layer] ?? []);
    }
  }

  drawTrail(painter) {
    if (this.shown("trail")) painter.paint(this.trail);
  }

  /** Paints all that is shown on one canvas of the stimulus's shape, for saving. */
  flatten(canvas = document.createElement("canvas")) {
    const [x0, y0, x1, y1] = this.scene.box;
    const scale = EXPORT_WIDTH / Math.max(x1 - x0, y1 - y0);
    // Video encoders want even sizes.
    const [width, height] = [x1 - x0, y1 - y0].map((side) => 2 * Math.ceil((side * scale) / 2));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const painter = new Painter(canvas, this.scene.box, 1.4);
    this.drawScene(painter);
    this.drawTrail(painter);
    return canvas;
  }
}
