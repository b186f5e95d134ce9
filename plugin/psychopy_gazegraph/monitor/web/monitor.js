// Asks for a frame, draws it, and only then asks again, so a slow page never falls behind.

import { bind } from "./keys.js";
import * as panels from "./panels.js";
import { given, keep } from "./place.js";
import { Player } from "./player.js";
import { Stage } from "./stage.js";

const { $ } = panels;
const PATIENCE_MS = 3000;
const layers = [...$("layers").querySelectorAll("input")];
const scopes = [...$("scopes").querySelectorAll("input")];
const shown = (name) => layers.find((box) => box.value === name).checked;
const stage = new Stage($("scene"), $("gaze"), shown);
const scope = () => scopes.find((button) => button.checked).value;
let socket, player, watchdog, retry;
let last; // A run's last frame, which has a scene for each scope.
let recordingError = "";
let [greeted, waiting, stale, hadScene] = Array(4).fill(false);

function ask() {
  if (last) return show({ ...last, scene: last.scenes[scope()] });
  stale = waiting || socket.readyState !== WebSocket.OPEN;
  if (stale) return;
  waiting = true;
  clearTimeout(retry);
  socket.send(JSON.stringify({ scope: scope(), heat: shown("heat"), predicted: shown("predicted"), ...player?.request() }));
  document.body.ariaBusy = "true";
  watchdog = setTimeout(() => (player ? panels.showNotice("Working…") : disconnected()), player ? 400 : PATIENCE_MS);
}

function keepChoices() {
  keep({ ...player?.choices(), scope: scope(), layers: layers.filter((box) => box.checked).map((box) => box.value).join(" ") });
}

function takeChoices() {
  for (const button of offered(scopes)) button.checked ||= button.value === given.get("scope");
  if (given.has("layers")) for (const box of layers) box.checked = given.get("layers").split(" ").includes(box.value);
}

/** What needs the server is switched off while there is none. */
function setConnected(connected) {
  for (const input of document.querySelectorAll("#scopes input, [value=heat], [value=predicted]")) input.disabled = !connected;
  for (const part of document.querySelectorAll("nav, .transport")) part.inert = !connected;
}

async function show(frame) {
  if (frame.scene) {
    await stage.showScene(frame.scene);
    panels.queueScene(frame.scene);
  }
  // Scene after scene means that frames are far apart, and none is to spare for the panels.
  if (player || last || (frame.scene && hadScene)) panels.showQueued(Infinity);
  else panels.showQueued(frame.scene ? 0 : 1);
  hadScene = Boolean(frame.scene);
  stage.showTrail(frame.trail);
  panels.showHealth(frame.health);
  panels.showNotice(frame.notice);
  panels.showAlarm(frame.alarm ?? null);
  panels.showScreen(frame.screen);
  recordingError = frame.recording_error ?? "";
  panels.showMode(player ? "Replay" : !last ? "Live" : frame.alarm ? "Stopped" : "Ended");
  setConnected(true);
  player?.drawn(frame, !stale);
  document.dispatchEvent(new CustomEvent("drawn", { detail: frame }));
}

function greet(message) {
  greeted = true;
  document.body.classList.toggle("replaying", Boolean(message.trials));
  takeChoices();
  waiting = false;
  if (!message.trials) return ask();
  player = new Player(message, stage, ask);
  player.start();
}

async function receive({ data }) {
  const message = JSON.parse(data);
  clearTimeout(watchdog);
  if (message.hello) return greeted ? location.reload() : greet(message); // it may be another run by now
  if (message.scenes) last = message;
  await (last ? ask() : show(message));
  waiting = false;
  const live = !(player || last);
  if (!last && (stale || (live && !document.hidden))) return ask();
  if (live || message.pending) retry = setTimeout(ask, 250);
  else document.body.ariaBusy = "false";
  // Browsers limit how often a page may change its address.
  if (player && !player.playing && !$("scrub").matches(":active")) keepChoices();
}

function disconnected() {
  if (last) return;
  panels.showMode("Offline");
  setConnected(false);
  player?.cancelVideo();
  player?.pause();
  if (player) panels.showNotice("The replay command has ended. Run it again to go on.");
  else panels.showAlarm(["No connection", `This page is not live. Check that the experiment is still running. ${recordingError}`]);
}

function connect() {
  socket = new WebSocket(new URL("frames", location.href).href.replace(/^http/, "ws"));
  socket.onmessage = receive;
  socket.onclose = () => {
    clearTimeout(watchdog);
    disconnected();
    setTimeout(connect, 1000);
  };
}

const offered = (inputs) => inputs.filter((input) => input.offsetParent);
bind([..."1234567"], "1, 2, 3, …", "Switch a layer", ({ key }) => offered(layers)[key - 1]?.click());
bind(["a"], "A", "This viewing, or all observers", () => {
  const buttons = offered(scopes);
  buttons[(buttons.findIndex((button) => button.checked) + 1) % buttons.length].click();
});
document.querySelector(".toolbar").addEventListener("change", () => {
  stage.redraw();
  ask();
  keepChoices();
});
connect();
