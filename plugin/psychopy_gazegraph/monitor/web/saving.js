// Saves what is shown, as a picture or a video.

import { download } from "./draw.js";

const VIDEO_TYPES = ["video/mp4;codecs=avc1", "video/webm", "video/mp4"];
const LAST_FRAME_MS = 500;

export function savePng(stage, name) {
  stage.flatten().toBlob((blob) => download(blob, `${name}.png`));
}

/** Records the stage. Only a video that was finished is saved. */
export class Video {
  constructor(stage, name, started) {
    Object.assign(this, { stage, name, canvas: stage.flatten() });
    const mimeType = VIDEO_TYPES.find((type) => MediaRecorder.isTypeSupported(type));
    this.suffix = mimeType.includes("mp4") ? "mp4" : "webm";
    this.recorder = new MediaRecorder(this.canvas.captureStream(), { mimeType, videoBitsPerSecond: 6e6 });
    this.recorder.onstart = started;
    this.recorder.start();
    // An encoder starts, and lets go of a frame, only when more come.
    this.repeating = setInterval(() => this.add(), 100);
  }

  add() {
    this.stage.flatten(this.canvas);
  }

  async finish() {
    await new Promise((resume) => setTimeout(resume, LAST_FRAME_MS));
    this.recorder.ondataavailable = ({ data }) => this.cancelled || download(data, `${this.name}.${this.suffix}`);
    this.stop();
  }

  cancel() {
    this.cancelled = true;
    this.stop();
  }

  stop() {
    clearInterval(this.repeating);
    this.recorder.onstart = null;
    this.recorder.stop();
  }
}
