// The page's choices, kept in its address, so that a reload or a link shows the same.

export const given = new URLSearchParams(location.hash.slice(1));

/** Writes those of the choices that have a value. */
export function keep(choices) {
  const hash = `#${new URLSearchParams(Object.entries(choices).filter(([, value]) => value != null))}`;
  if (hash !== location.hash) history.replaceState(null, "", hash);
}

addEventListener("hashchange", () => location.reload());
