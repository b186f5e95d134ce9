// The visits along time, a lane for each kind of ROI. A canvas, as it changes in every frame.

const LANE_REM = 1.9;
const GAP_REM = 0.25;
const AXIS_REM = 1.2;

/** The longest stretch of a visit between its blinks, which has room for its name. */
function longestPart(start, end, gaps) {
  const within = gaps.filter(([from, to]) => from >= start && to <= end);
  const parts = [start, ...within.map(([, to]) => to)].map((from, i) => [from, within[i]?.[0] ?? end]);
  return parts.reduce((a, b) => (b[1] - b[0] > a[1] - a[0] ? b : a));
}

export class Timeline {
  constructor(canvas) {
    Object.assign(this, { canvas, data: null, spots: [] });
    new ResizeObserver(() => this.show(this.data)).observe(canvas);
    canvas.onmousemove = ({ offsetX: x, offsetY: y }) => {
      const under = ([left, top, width, height]) => x > left - 2 && x < left + width + 2 && y > top && y < top + height;
      canvas.title = this.spots.findLast(under)?.[4] ?? "";
    };
  }

  show(data) {
    if (!(this.data = data)) return;
    const { canvas } = this;
    canvas.style.height = `${data.lanes.length * (LANE_REM + GAP_REM) + AXIS_REM}rem`;
    const style = getComputedStyle(canvas);
    const [rem, width] = [parseFloat(style.fontSize), canvas.clientWidth];
    const colour = (name) => style.getPropertyValue(`--${name}`);
    [canvas.width, canvas.height] = [width * devicePixelRatio, canvas.clientHeight * devicePixelRatio];
    const context = canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(context, { font: `${0.82 * rem}px ${style.fontFamily}`, textBaseline: "middle" });
    const [margin, height] = [4.2 * rem, LANE_REM * rem];
    const at = (time) => margin + ((width - margin - 2) * (time - data.from_s)) / (data.to_s - data.from_s);
    const write = (text, x, y, ink, textAlign = "center") => {
      Object.assign(context, { fillStyle: ink, textAlign }).fillText(text, x, y);
    };

    this.spots = [];
    let top = 0;
    const block = (left, wide, fill, title, high = height) => {
      context.fillStyle = fill;
      context.fillRect(left, top + (height - high) / 2, Math.max(wide, 1), high);
      this.spots.push([left, top, wide, height, title]);
    };
    for (const { name, visits } of data.lanes) {
      write(name, 0, top + height / 2, colour("quiet"), "left");
      block(margin, width - margin, colour("well"), "");
      for (const [start, end, roi] of visits) {
        block(at(start), at(end) - at(start) - 1, roi.colour, roi.name);
        const [left, right] = longestPart(start, end, data.gaps).map(at);
        const fits = right - left > 0.8 * rem && context.measureText(roi.id).width < right - left - 4;
        if (fits) write(roi.id, (left + right) / 2, top + height / 2, roi.ink);
      }
      for (const [start, end, cause] of data.gaps) {
        block(at(start), at(end) - at(start), colour("well"), cause);
        block(at(start), at(end) - at(start), colour("quiet"), cause, 0.2 * rem);
      }
      for (const [time, text] of data.marks) {
        block(at(time) - 2, 4, colour("page"), text);
        block(at(time) - 1, 2, colour("warning"), text);
      }
      block(at(data.now_s), 2, colour("ink"), "");
      top += height + GAP_REM * rem;
    }
    for (const [time, text] of data.ticks) write(text, at(time), top + 0.6 * rem, colour("quiet"));
  }
}
