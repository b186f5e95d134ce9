// Paints each section's figures while they are near the window. It follows draw.js in one script.

const LARGE_PX = 900; // How wide figures are painted for paper, where they have no size beforehand.
const SMALL_PX = 430;
const [SAVED_PX, SAVED_DOT] = [2400, 3];
const boxes = () => document.getElementById("boxes");
const sections = () => document.querySelectorAll(".image:not(:last-child)"); // those read whole
const contents = new Map();
const loaded = new Map();
const near = new Set();

async function unpacked(address) {
  const { body } = await fetch(address);
  return new Response(body.pipeThrough(new DecompressionStream("deflate"))).text();
}

/** Loads a section's picture, heat map and shapes. Printing cannot wait for them, so all are loaded early. */
function contentOf(section) {
  if (!contents.has(section)) {
    const { picture, heat, shapes } = section.querySelector(".figures").dataset;
    const keyFrames = [...section.querySelectorAll("[data-frame]")].map(({ dataset }) => dataset.picture);
    const [image, map, ...frames] = [picture, heat, ...keyFrames].map((src) => (src ? element("img", { src }) : null));
    const each = [image, map, ...frames].filter(Boolean).map((own) => new Promise((done) => (own.onload = own.onerror = done)));
    const content = { image, map, frames, json: null };
    content.ready = Promise.all([...each, unpacked(shapes).then((json) => (content.json = json))]);
    contents.set(section, content);
  }
  return contents.get(section);
}

function enlarge(section, figure) {
  section.querySelector(".large")?.classList.remove("large");
  figure.classList.toggle("large", !section.querySelector(".two"));
  show(section);
}

/** Gives a section its controls and matrices. */
function load(section) {
  if (loaded.has(section)) return loaded.get(section);
  const data = JSON.parse(contentOf(section).json);
  const { observers } = data.choices;
  const observer = element("select", { ariaLabel: "Observer" }, new Option("All observers"));
  observer.append(...observers.map(([name]) => new Option(name || "(no name)", name)));
  const trial = element("select", { ariaLabel: "Trial", hidden: true });
  const trials = () => observers[observer.selectedIndex - 1]?.[1];
  observer.onchange = () => {
    const own = trials() ?? [];
    trial.replaceChildren(new Option("All trials"), ...own.map(([name]) => new Option(`Trial ${name}`, name)));
    trial.hidden = own.length < 2;
  };
  const predicted = element("input", { type: "checkbox" });
  const choices = element("div", { className: "choices", onchange: () => show(section) }, observer, trial);
  if (data.predicted?.length) choices.append(element("label", {}, predicted, " Predicted"));
  section.querySelector(".paths").append(choices);
  for (const canvas of section.querySelectorAll("[data-layer]")) {
    canvas.onclick = () => enlarge(section, canvas.parentNode);
    const onclick = () => save(section, canvas.dataset.layer);
    canvas.previousElementSibling.append(element("button", { onclick, title: "As PNG for print, with its scale and key" }, "Save"));
  }
  section.querySelector(".matrices").append(...data.matrices.filter(Boolean).map(matrixTable));
  const chosen = () => (trial.selectedIndex > 0 ? [trials()[trial.selectedIndex - 1]] : trials());
  return loaded.set(section, { data, observer, trial, chosen, predicted }).get(section);
}

/** Gives the chosen trials' points to the shapes that Python has styled: one numbered, several faint. */
function pathsOf(chosen, { numbered, faint, cut_short }) {
  const [line, mark] = chosen.length > 1 ? faint : numbered;
  const shapes = chosen.flatMap(([, points]) => {
    const numbers = Array.from({ length: points.length / 2 }, (_, i) => i);
    const path = line.with(0, numbers.map((i) => (i ? "L" : "M"))).with(1, points);
    if (chosen.length > 1) return [path, mark.with(0, points)];
    return [path, ...numbers.map((i) => [points[2 * i], points[2 * i + 1], String(i + 1), ...mark.slice(3)])];
  });
  return chosen.some(([, , cut]) => cut) ? [...shapes, cut_short] : shapes;
}

/** Paints one of a section's figures on a canvas of any size. */
function paintFigure(section, layer, canvas, dot, extras = []) {
  const { data, chosen, predicted } = load(section);
  const { image, map } = contentOf(section);
  const layers = {
    graph: () => [...(boxes().checked ? (data.detections ?? []) : []), ...data.graph],
    heat: () => [[map, data.box, "raster"]],
    paths: () => [...(chosen() ? pathsOf(chosen(), data.choices) : data.paths), ...(predicted.checked ? data.predicted : [])],
  };
  const painter = new Painter(canvas, data.box, dot);
  painter.picture(image, data.backdrop);
  painter.paint([...data.remarks, ...layers[layer](), ...extras]);
}

function paintKeyFrame(section, canvas, dot) {
  const { box, backdrop, frames } = load(section).data;
  const painter = new Painter(canvas, box, 0.8 * dot);
  painter.picture(contentOf(section).frames[canvas.dataset.frame], backdrop);
  painter.paint(frames[canvas.dataset.frame]);
}

/** Saves a figure large enough for print, with its scale and key. */
function save(section, layer) {
  const { data, observer, trial } = load(section);
  const [x0, y0, x1, y1] = data.box;
  const scale = SAVED_PX / Math.max(x1 - x0, y1 - y0);
  const figure = element("canvas", { width: scale * (x1 - x0), height: scale * (y1 - y0) });
  paintFigure(section, layer, figure, SAVED_DOT, [...data.keys.scale, ...(data.keys[layer] ?? [])]);
  const whose = layer === "paths" ? [observer, trial].filter((list) => !list.hidden) : [];
  const title = [section.querySelector("h3"), section.querySelector(`.${layer} figcaption`)].map((own) => own.firstChild.data.trim());
  const name = [...title, ...whose.map((list) => list.selectedOptions[0].text)].join(" · ");
  const file = `${name.replace(/[^\p{L}\p{N}-]+/gu, "_")}.png`;
  captioned(figure, [name, data.keys.words[layer]], SAVED_DOT).toBlob((blob) => download(blob, file));
}

function paint(section, forPaper) {
  const aspect = section.style.getPropertyValue("--aspect");
  const dot = forPaper ? 1.4 : Math.max(devicePixelRatio, 1.5);
  for (const canvas of section.querySelectorAll("canvas")) {
    const onPaper = canvas.closest(".large, .two") ? LARGE_PX : SMALL_PX;
    canvas.width = forPaper ? onPaper : canvas.clientWidth * dot;
    canvas.height = canvas.width / aspect;
    if (canvas.dataset.layer) paintFigure(section, canvas.dataset.layer, canvas, dot);
    else paintKeyFrame(section, canvas, dot);
  }
  section.classList.add("painted");
}

async function show(section) {
  await contentOf(section).ready;
  paint(section, false);
}

function release(section) {
  if (!section.classList.contains("painted")) return;
  for (const canvas of section.querySelectorAll("canvas")) canvas.width = canvas.height = 0;
  section.classList.remove("painted");
}

const watcher = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      near[isIntersecting ? "add" : "delete"](target);
      (isIntersecting ? show : release)(target);
    }
  },
  { rootMargin: "100% 0px" },
);
addEventListener("beforeprint", () => sections().forEach((section) => contentOf(section).json && paint(section, true)));
addEventListener("afterprint", () => sections().forEach((section) => (near.has(section) ? show : release)(section)));

document.addEventListener("input", ({ target }) => {
  if (target === boxes()) near.forEach(show);
  if (target.id !== "jump") return;
  const words = target.value.toLowerCase().split(/\s+/);
  for (const link of document.querySelectorAll("#found a")) {
    link.hidden = !words.every((word) => link.text.toLowerCase().includes(word));
  }
});
const showFound = (focused) => (document.getElementById("found").hidden = !focused?.matches("#jump, #found, #found a"));
document.addEventListener("focusin", ({ target }) => showFound(target));
document.addEventListener("focusout", ({ relatedTarget }) => showFound(relatedTarget));
document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (!target.matches("#jump, #found a")) return;
  const links = [...document.querySelectorAll("#found a:not([hidden])")];
  if (key === "Enter" && target.id === "jump") links[0]?.click();
  if (key !== "ArrowDown" && key !== "ArrowUp") return;
  event.preventDefault();
  (links[links.indexOf(target) + (key === "ArrowDown" ? 1 : -1)] ?? document.getElementById("jump")).focus();
});
document.addEventListener("click", async ({ target }) => {
  if (target.matches("#found a")) document.activeElement.blur();
  if (!target.matches("#flagged a")) return;
  const section = document.querySelector(target.hash);
  await contentOf(section).ready;
  const { observer, trial } = load(section);
  const choose = (select, value) => (select.selectedIndex = [...select].findLastIndex((option) => option.value === value));
  choose(observer, target.dataset.observer);
  observer.onchange();
  choose(trial, target.dataset.trial);
  enlarge(section, section.querySelector(".paths"));
});

// The first sections are shown while the rest of a large file is still being read.
for (let reading = true; reading; await new Promise((resume) => setTimeout(resume, 50))) {
  reading = document.readyState === "loading";
  for (const section of sections()) {
    watcher.observe(section);
    contentOf(section);
  }
}
await Promise.all([...contents.values()].map(({ ready }) => ready));
document.body.classList.add("ready");
