// Asks for a frame, draws it, and only then asks again, so a slow page never falls behind.

import { element } from "./draw.js";
import * as panels from "./panels.js";
import { Player } from "./player.js";
import { Stage } from "./stage.js";

const { $ } = panels;
const PATIENCE_MS = 3000;
const layers = [...$("layers").querySelectorAll("input")];
const scopes = [...$("scopes").querySelectorAll("input")];
const shown = (name) => layers.find((box) => box.value === name).checked;
const stage = new Stage($("scene"), $("gaze"), shown);
const shortcuts = new Map();
let socket, player, watchdog, retry;
let [greeted, waiting, stale, ended, hadScene] = Array(5).fill(false);

function ask() {
  stale = waiting || socket.readyState !== WebSocket.OPEN;
  if (stale) return;
  waiting = true;
  clearTimeout(retry);
  const view = {
    scope: scopes.find((button) => button.checked).value,
    heat: shown("heat"),
    predicted: shown("predicted"),
  };
  socket.send(JSON.stringify({ ...view, ...player?.wish() }));
  document.body.ariaBusy = "true";
  watchdog = setTimeout(() => (player ? panels.showNotice("Working…") : disconnected()), player ? 400 : PATIENCE_MS);
}

async function show(frame) {
  if (frame.scene) {
    await stage.showScene(frame.scene);
    panels.queueScene(frame.scene);
  }
  // Scene after scene means that frames are far apart, and none is to spare for the panels.
  if (player || frame.ended || (frame.scene && hadScene)) panels.showQueued(Infinity);
  else if (!frame.scene) panels.showQueued(1);
  hadScene = Boolean(frame.scene);
  stage.showTrail(frame.trail);
  panels.showHealth(frame.health);
  panels.showNotice(frame.notice);
  panels.showAlarm(frame.alarm ?? null);
  panels.showScreen(frame.screen);
  ended = frame.ended;
  panels.showMode(player ? "Replay" : ended ? "Ended" : "Live");
  player?.drawn(frame);
  document.dispatchEvent(new CustomEvent("drawn", { detail: frame }));
}

async function receive({ data }) {
  const message = JSON.parse(data);
  clearTimeout(watchdog);
  if (message.hello && greeted) return location.reload(); // it may be another run by now
  greeted = true;
  if (!message.hello) await show(message);
  else if (message.trials) {
    player = new Player(message, stage, ask, bind);
    document.body.classList.add("replaying");
  }
  waiting = false;
  const live = !(player || ended);
  if (message.hello || stale || (live && !document.hidden)) ask();
  else if (live || message.pending) retry = setTimeout(ask, 250);
  else document.body.ariaBusy = "false";
}

function disconnected() {
  if (ended) return;
  panels.showMode("Offline");
  if (player) panels.showNotice("The replay command has ended. Run it again to go on.");
  else panels.showAlarm(["No connection", "This page is not live. Check that the experiment is still running."]);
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

function bind(keys, name, meaning, action) {
  for (const key of keys) shortcuts.set(key, action);
  $("keys").append(element("dt", {}, name), element("dd", {}, meaning));
}

const offered = (inputs) => inputs.filter((input) => input.offsetParent);
bind([..."1234567"], "1, 2, 3, …", "Switch a layer", ({ key }) => offered(layers)[key - 1]?.click());
bind(["a"], "A", "This viewing, or all observers", () => {
  const buttons = offered(scopes);
  buttons[(buttons.findIndex((button) => button.checked) + 1) % buttons.length].click();
});
addEventListener("keydown", (event) => {
  const action = shortcuts.get(event.key.toLowerCase());
  const steering = event.key.startsWith("Arrow") && event.target.matches("#radius, #observers, #images, #speed");
  if (!action || steering || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action(event);
});
document.querySelector(".toolbar").addEventListener("change", () => {
  stage.redraw();
  ask();
});
connect();
