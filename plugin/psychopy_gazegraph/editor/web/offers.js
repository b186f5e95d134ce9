// ROIs to start from, which are only shown until they are accepted.

import { act, byId, call, changed, margin, say, state } from "./state.js";
import { frameNow, pause, stamp } from "./timeline.js";

const NOUNS = { gaze: "discovered ROIs", face: "faces", head: "heads", person: "persons" };
let search = null;

export async function offer(source) {
  pause();
  const [{ canvas }, frame] = [state, frameNow()];
  const own = (search = Symbol());
  say(`Looking for ${NOUNS[source]}…`, { stays: true });
  const reply = await call("suggest", { image: canvas.name, source, frame });
  if (!reply || own !== search) return;
  if (canvas !== state.canvas || frame !== frameNow()) return say("");
  const advice = source === "face" ? " They are found only from the front, so try Heads." : "";
  say(reply.figures.length ? "" : `No ${NOUNS[source]} were found here.${advice}`);
  state.offer = { source, figures: reply.figures.map((figure) => ({ ...figure, time_s: stamp() })) };
  changed();
}

export function dismiss() {
  [state.offer, search] = [null, null];
  say("");
  changed();
}

export function accept(figures) {
  const left = state.offer?.figures.filter((figure) => !figures.includes(figure)) ?? [];
  state.offer = left.length ? { ...state.offer, figures: left } : null;
  return act("add", { figures, margin_deg: byId("with-margin").checked ? margin() : 0 });
}

/** It is one step for Undo. */
export async function acceptEverywhere() {
  const [{ source }, own, figures] = [state.offer, (search = Symbol()), []];
  const images = state.overview.images.filter((image) => !image.is_clip && !image.is_screen);
  let [without, failed] = [0, 0];
  for (const [done, { name }] of images.entries()) {
    say(`Looking for ${NOUNS[source]} in image ${done + 1} of ${images.length}. Esc stops.`, { stays: true });
    const reply = await call("suggest", { image: name, source });
    if (own !== search || state.stopped) return;
    figures.push(...(reply?.figures ?? []));
    failed += !reply;
    without += reply?.figures.length === 0;
  }
  state.offer = null;
  const { revision } = state.view;
  await accept(figures);
  if (state.view.revision === revision) return;
  const unread = failed ? `, and ${failed} could not be read` : "";
  say(`Accepted ${figures.length} ${NOUNS[source]}. Of ${images.length} images, ${without} had none${unread}. Check each image.`);
}
