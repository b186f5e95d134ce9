// Replay's controls: which trial, which instant, and saving what is shown.

import { bind } from "./keys.js";
import { $ } from "./panels.js";
import { given } from "./place.js";
import { Video, savePng } from "./saving.js";

const FRAME_MS = 25;
const HELD_FOR_VIDEO = "#observers, #images, #trials, #radius, #save-video, #play, #scrub";

function clock(seconds, long) {
  if (!long) return seconds.toFixed(2);
  const tenths = Math.round(seconds * 10);
  return `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}

export class Player {
  constructor({ trials, observers, images, editor }, stage, ask) {
    Object.assign(this, { trials, editor, stage, ask, playing: false, saving: false, video: null, steps: [0, 0] });
    for (const [id, names, all] of [["observers", observers, "All observers"], ["images", images, "All images"]]) {
      $(id).append(new Option(all), ...names.map((name) => new Option(name || "(none)", name)));
      $(id).selectedIndex = names.indexOf(given.get(id)) + 1;
      $(id).onchange = () => this.list();
    }
    $("trials").onchange = () => this.open();
    $("play").onclick = () => this.toggle();
    $("scrub").oninput = () => this.seek(Number($("scrub").value));
    $("scrub").onchange = () => this.ask();
    $("radius").oninput = () => this.showRadius(Number($("radius").value));
    $("radius").onchange = () => this.rebin(Number($("radius").value));
    $("rebinned").lastChild.onclick = () => this.rebin(null);
    $("save-png").onclick = () => savePng(this.stage, this.frame.file_names.picture);
    $("save-video").onclick = () => this.record();
    $("saving").lastChild.onclick = () => this.cancelVideo();
    // A hidden tab draws nothing, so a video waits for it.
    document.addEventListener("visibilitychange", () => {
      if (this.video?.recorder.state !== (document.hidden ? "recording" : "paused")) return;
      this.video.recorder[document.hidden ? "pause" : "resume"]();
      this[document.hidden ? "pause" : "play"]();
    });
    this.bindKeys();
  }

  /** Goes to the place that the address names, or else to the end of the first trial. */
  start() {
    const [time, radius] = ["time", "radius"].map((name) => parseFloat(given.get(name)));
    this.radius = radius > 0 && radius < Infinity ? radius : null;
    this.place = this.trials.findIndex((trial) => trial.name === given.get("trial"));
    this.fill();
    this.open(time >= 0 ? time : Infinity);
  }

  bindKeys() {
    const step = (select, by) => {
      const index = select.selectedIndex + by;
      if (index < 0 || index >= select.length) return;
      select.selectedIndex = index;
      select.onchange?.();
    };
    const moving = (keys, name, meaning, action) => bind(keys, name, meaning, (event) => $("play").disabled || action(event));
    moving([" "], "Space", "Play or pause", () => this.toggle());
    moving(["arrowleft", "arrowright"], "← →", "0.1 s back or on; 5 s with Shift", ({ key, shiftKey }) =>
      this.seek(this.time + (key === "ArrowLeft" ? -1 : 1) * (shiftKey ? 5 : 0.1)),
    );
    moving([",", "."], ", .", "Previous or next fixation", ({ key }) => this.seek(this.steps[key === "," ? 0 : 1]));
    moving(["home", "end"], "Home, End", "The trial's start or end", ({ key }) => this.seek(key === "Home" ? 0 : Infinity));
    moving(["arrowup", "arrowdown"], "↑ ↓", "Previous or next trial", ({ key }) => step($("trials"), key === "ArrowUp" ? -1 : 1));
    bind(["-", "+", "="], "− +", "Slower or faster", ({ key }) => step($("speed"), key === "-" ? -1 : 1));
    bind(["s"], "S", "Save as PNG", () => $("save-png").click());
    bind(["v"], "V", "Save as video", () => $("save-video").click());
    bind(["escape"], "Esc", "Cancel the video", () => this.cancelVideo());
  }

  /** Lists the trials of the chosen observer and image. */
  fill() {
    const fits = (id, names) => $(id).selectedIndex === 0 || names.includes($(id).value);
    const options = document.createDocumentFragment();
    this.trials.forEach(({ observer, images, name, short }, place) => {
      if (!fits("observers", [observer]) || !fits("images", images)) return;
      options.append(Object.assign(new Option(short, place, false, place === this.place), { title: name }));
    });
    $("trials").replaceChildren(options);
    if ($("trials").selectedIndex < 0) $("trials").selectedIndex = 0;
  }

  list() {
    this.fill();
    if ($("trials").value === String(this.place)) this.ask();
    else this.open();
  }

  /** A trial opens at its end, where its whole graph is to be seen. */
  open(time = Infinity) {
    this.pause();
    this.place = $("trials").length ? Number($("trials").value) : null;
    document.body.classList.toggle("unmatched", this.place === null);
    this.enable();
    if (this.place === null) return this.ask();
    const { duration_s, images } = this.trials[this.place];
    if (this.editor) {
      Object.assign($("edit"), { href: `${this.editor}#${new URLSearchParams({ image: images[0] })}`, ariaDisabled: null, title: "" });
    }
    $("scrub").max = this.length = duration_s;
    this.seek(time);
  }

  enable() {
    for (const control of document.querySelectorAll(HELD_FOR_VIDEO)) {
      control.disabled = this.saving || (this.place === null && !control.matches("select"));
    }
    $("save-png").disabled = this.place === null;
    $("saving").hidden = !this.saving;
  }

  seek(time) {
    $("scrub").value = this.time = Math.min(Math.max(time, 0), this.length);
    const long = this.length >= 60;
    $("clock").value = `${clock(this.time, long)} / ${clock(this.length, long)}${long ? "" : " s"}`;
    this.ask();
  }

  toggle() {
    if (!this.playing) return this.play();
    this.pause();
    this.ask();
  }

  play() {
    this.pause();
    if (this.time >= this.length && !this.saving) this.seek(0);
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
  }

  showRadius(radius) {
    $("radius").max = Math.max($("radius").max, Math.ceil(radius));
    $("radius").value = radius;
    $("radius-value").value = `${radius}°`;
  }

  /** With null, ROIs have the radius that they were found with. */
  rebin(radius) {
    this.radius = radius;
    this.ask();
  }

  request() {
    return { trial: this.place, time_s: this.time, radius_deg: this.radius };
  }

  /** What the address keeps. */
  choices() {
    const chosen = (id) => ($(id).selectedIndex ? $(id).value : null);
    const time = this.time < this.length ? this.time.toFixed(3) : null;
    return { trial: this.trials[this.place]?.name, time, radius: this.radius, observers: chosen("observers"), images: chosen("images") };
  }

  /** `current` says that nothing has been asked for since this frame. */
  drawn(frame, current) {
    Object.assign(this, { frame, steps: frame.steps_s });
    if (current && !$("radius").matches(":active")) this.showRadius(frame.radius_deg);
    $("rebinned").hidden = !frame.rebinned;
    $("rebinned").firstChild.textContent = frame.rebinned;
    $("rebinned").lastChild.hidden = this.radius === null;
    this.video?.add();
    if (this.saving && !this.video && current) this.video = new Video(this.stage, frame.file_names.video, () => this.play());
    if (this.playing && frame.time_s >= this.length && this.time >= this.length) {
      this.pause();
      this.video?.finish().then(() => this.endVideo());
    }
  }

  /** Goes back to the start. Recording begins once that is drawn. */
  record() {
    this.pause();
    this.saving = true;
    this.enable();
    this.seek(0);
  }

  cancelVideo() {
    if (!this.saving) return;
    this.video?.cancel();
    this.endVideo();
  }

  endVideo() {
    this.pause();
    Object.assign(this, { saving: false, video: null });
    this.enable();
  }
}
