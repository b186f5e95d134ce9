// The keyboard shortcuts. A control that has the focus keeps the keys that mean something to it.

import { element } from "./draw.js";
import { $ } from "./panels.js";

const OWN_KEYS = [
  ["select", /./],
  ["#radius", /^(Arrow|Home|End|Page)/],
  ["[type=radio]", /^(Arrow| $)/],
  ["button, summary, [type=checkbox]", /^ $/],
];
const shortcuts = new Map();

export function bind(keys, name, meaning, action) {
  for (const key of keys) shortcuts.set(key, action);
  $("keys").append(element("dt", {}, name), element("dd", {}, meaning));
}

addEventListener("keydown", (event) => {
  const action = shortcuts.get(event.key.toLowerCase());
  const taken = OWN_KEYS.some(([controls, keys]) => event.target.matches(controls) && keys.test(event.key));
  if (!action || taken || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action(event);
});
// Whoever picks a trial or a layer with the mouse wants Space to play, and not to pick again.
addEventListener("click", ({ target, detail }) => {
  if (detail && target.closest("#trials, .toolbar")) document.activeElement.blur();
});
