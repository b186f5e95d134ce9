// Replay's controls: which trial, which instant, and saving what is shown.

import { element } from "./draw.js";
import { $ } from "./panels.js";

const FRAME_MS = 25;
const VIDEO_TYPES = ["video/mp4;codecs=avc1", "video/webm", "video/mp4"];

function download(blob, name) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function clock(seconds, long) {
  if (!long) return seconds.toFixed(2);
  const tenths = Math.round(seconds * 10);
  return `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}

export class Player {
  constructor({ trials }, stage, ask, bind) {
    Object.assign(this, { trials, stage, ask, playing: false, video: null, steps: [0, 0] });
    for (const [id, field, all] of [["observers", "observer", "All observers"], ["images", "image", "All images"]]) {
      const names = [...new Set(trials.map((trial) => trial[field]))];
      names.sort(new Intl.Collator(undefined, { numeric: true }).compare);
      $(id).append(new Option(all), ...names.map((name) => new Option(name || "(none)", name)));
      $(id).onchange = () => this.list();
    }
    $("trials").onchange = () => this.open();
    $("play").onclick = () => this.toggle();
    $("scrub").oninput = () => this.seek(Number($("scrub").value));
    $("radius").oninput = () => this.showRadius(Number($("radius").value));
    $("radius").onchange = () => this.rebin(Number($("radius").value));
    $("rebinned").lastChild.onclick = () => this.rebin(this.ownRadius);
    $("save-png").onclick = () => this.savePng();
    $("save-video").onclick = () => (this.video ? this.pause() : this.record());
    this.bindKeys(bind);
    this.list();
  }

  bindKeys(bind) {
    const step = (select, by) => {
      const index = select.selectedIndex + by;
      if (index < 0 || index >= select.length) return;
      select.selectedIndex = index;
      select.onchange?.();
    };
    bind([" "], "Space", "Play or pause", () => this.toggle());
    bind(["arrowleft", "arrowright"], "← →", "0.1 s back or on; 5 s with Shift", ({ key, shiftKey }) =>
      this.seek(this.time + (key === "ArrowLeft" ? -1 : 1) * (shiftKey ? 5 : 0.1)),
    );
    bind([",", "."], ", .", "Previous or next fixation", ({ key }) => this.seek(this.steps[key === "," ? 0 : 1]));
    bind(["home", "end"], "Home, End", "The trial's start or end", ({ key }) => this.seek(key === "Home" ? 0 : Infinity));
    bind(["arrowup", "arrowdown"], "↑ ↓", "Previous or next trial", ({ key }) => step($("trials"), key === "ArrowUp" ? -1 : 1));
    bind(["-", "+", "="], "− +", "Slower or faster", ({ key }) => step($("speed"), key === "-" ? -1 : 1));
    bind(["s"], "S", "Save as PNG", () => $("save-png").click());
    bind(["v"], "V", "Save as video", () => $("save-video").click());
  }

  /** Lists the trials of the chosen observer and image. */
  list() {
    const fits = (id, name) => $(id).selectedIndex === 0 || $(id).value === name;
    const options = document.createDocumentFragment();
    this.trials.forEach((trial, place) => {
      if (fits("observers", trial.observer) && fits("images", trial.image)) {
        options.append(new Option(trial.name, place, false, place === this.place));
      }
    });
    $("trials").replaceChildren(options);
    if ($("trials").length && $("trials").selectedIndex < 0) {
      $("trials").selectedIndex = 0;
      this.open();
    }
  }

  /** A trial opens at its end, where its whole graph is to be seen. */
  open() {
    this.pause();
    this.place = Number($("trials").value);
    const { radius_deg } = this.trials[this.place];
    $("radius").max = Math.max($("radius").max, 2 * radius_deg);
    if (this.radius === this.ownRadius) this.showRadius((this.radius = radius_deg));
    this.ownRadius = radius_deg;
    $("scrub").max = this.length = this.trials[this.place].duration_s;
    this.seek(this.length);
  }

  seek(time) {
    $("scrub").value = this.time = Math.min(Math.max(time, 0), this.length);
    const long = this.length >= 60;
    $("clock").value = `${clock(this.time, long)} / ${clock(this.length, long)}${long ? "" : " s"}`;
    this.ask();
  }

  toggle() {
    if (this.playing) return this.pause();
    if (this.time >= this.length) this.seek(0);
    let before = performance.now();
    $("play").textContent = "Pause";
    this.playing = setInterval(() => {
      const now = performance.now();
      this.seek(this.time + ((now - before) / 1000) * $("speed").value);
      before = now;
    }, FRAME_MS);
  }

  pause() {
    clearInterval(this.playing);
    this.playing = false;
    $("play").textContent = "Play";
    $("save-video").textContent = "Save video";
    const recorder = this.video?.recorder;
    this.video = null;
    // The encoder needs a moment for the last frame.
    if (recorder) setTimeout(() => recorder.stop(), 300);
  }

  showRadius(radius) {
    $("radius").value = radius;
    $("radius-value").value = `${radius}°`;
  }

  rebin(radius) {
    this.showRadius((this.radius = radius));
    this.ask();
  }

  wish() {
    return { trial: this.place, time_s: this.time, radius_deg: this.radius };
  }

  drawn(frame) {
    this.steps = frame.steps_s;
    $("rebinned").hidden = !frame.rebinned;
    $("rebinned").firstChild.textContent = frame.rebinned;
    if (this.video?.recorder) this.stage.flatten(this.video.canvas);
    else if (this.video && frame.time_s === 0) this.startVideo();
    if (this.playing && frame.time_s >= this.length && this.time >= this.length) this.pause();
  }

  fileName(suffix) {
    const radius = this.radius === this.ownRadius ? "" : ` radius ${this.radius}`;
    return `${this.trials[this.place].name}${radius}`.replace(/[^\p{L}\p{N}-]+/gu, "_") + suffix;
  }

  savePng() {
    const name = this.fileName(".png");
    this.stage.flatten().toBlob((blob) => download(blob, name));
  }

  /** Goes back to the start. Recording begins once that is drawn. */
  record() {
    this.pause();
    this.video = {};
    $("save-video").textContent = "Stop video";
    this.seek(0);
  }

  startVideo() {
    const canvas = this.stage.flatten();
    const mimeType = VIDEO_TYPES.find((type) => MediaRecorder.isTypeSupported(type));
    const recorder = new MediaRecorder(canvas.captureStream(), { mimeType, videoBitsPerSecond: 6e6 });
    const name = this.fileName(mimeType.includes("mp4") ? ".mp4" : ".webm");
    recorder.ondataavailable = ({ data }) => download(data, name);
    recorder.start();
    this.video = { canvas, recorder };
    this.toggle();
  }
}
