// Paints each image's figures while they are near the window. It follows draw.js in one script.

const KEPT_IMAGES = 60; // A report of up to this many is painted whole, so that it prints.
const loaded = new Map();
const sections = () => document.querySelectorAll(".image:not(:last-child)"); // those read whole

async function load(section) {
  const data = JSON.parse(section.querySelector("script").textContent);
  const viewing = element("select", { ariaLabel: "Observer" }, new Option("All observers"));
  viewing.append(...data.viewings.map(([name]) => new Option(name)));
  const predicted = element("input", { type: "checkbox" });
  const caption = section.querySelector("figure:last-child figcaption");
  if (data.predicted.length) caption.append(element("label", {}, predicted, " Predicted"));
  caption.append(viewing);
  caption.onchange = () => paint(section);
  for (const canvas of section.querySelectorAll("canvas")) {
    canvas.onclick = () => {
      section.querySelector(".large").classList.remove("large");
      canvas.parentNode.classList.add("large");
      paint(section);
    };
  }
  const matrices = [data.matrix, data.defined_matrix].filter(Boolean);
  section.querySelector(".matrices").append(...matrices.map(matrixTable));
  const [image] = await Promise.all([loadImage(data.picture), prepare(data.heat)]);
  return { data, image, viewing, predicted };
}

async function paint(section) {
  if (!loaded.has(section)) loaded.set(section, load(section));
  const { data, image, viewing, predicted } = await loaded.get(section);
  const paths = data.viewings[viewing.selectedIndex - 1]?.[1] ?? data.paths;
  const figures = [data.graph, data.heat, [...paths, ...(predicted.checked ? data.predicted : [])]];
  const dot = Math.max(devicePixelRatio, 1.5);
  section.querySelectorAll("canvas").forEach((canvas, i) => {
    [canvas.width, canvas.height] = [canvas.clientWidth * dot, canvas.clientHeight * dot];
    const painter = new Painter(canvas, data.box, dot);
    painter.picture(image, data.backdrop);
    painter.paint(figures[i]);
  });
  section.classList.add("painted");
}

function release(section) {
  if (!section.classList.contains("painted")) return;
  for (const canvas of section.querySelectorAll("canvas")) canvas.width = canvas.height = 0;
  section.classList.remove("painted");
}

const watcher = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      if (isIntersecting) paint(target);
      else if (sections().length > KEPT_IMAGES) release(target);
    }
  },
  { rootMargin: "100% 0px" },
);
document.addEventListener("change", ({ target }) => {
  if (target.id === "jump") location.hash = target.value;
});

// The first images are shown while the rest of a large file is still being read.
for (let reading = true; reading; await new Promise((resume) => setTimeout(resume, 50))) {
  reading = document.readyState === "loading";
  for (const section of sections()) watcher.observe(section);
}
if (sections().length <= KEPT_IMAGES) for (const section of sections()) await paint(section);
