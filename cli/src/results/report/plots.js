"use strict";
// Scores over time, and their distribution. Each column of pixels shows the range and the mean of its
// frames, so that one bad frame among 200,000 still shows.

const data = JSON.parse(document.getElementById("data").textContent);
const unpack = (Type, text) => new Type(Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer);
const frames = unpack(Uint32Array, data.frames);
const referenceFrames = unpack(Uint32Array, data.referenceFrames);
// The positions of the frames that follow an unscored stretch.
const gaps = new Set(data.gaps);
const seconds = unpack(Float64Array, data.seconds);
const isTimed = seconds.every((time, at) => Number.isFinite(time) && !(time < seconds[at - 1]));
const positions = isTimed ? seconds : frames;

const MARGIN = { left: 52, right: 10, top: 10, bottom: 22 };
const COLUMN_WIDTH = 2;
const BINS = 40;
const TIME_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600];

// What all plots show: the first and last frame in view, the one under the pointer, and where a drag began.
const view = { first: 0, last: frames.length - 1, hover: null, anchor: null };
const wholeButton = document.getElementById("whole");
const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);

function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return [1, 2, 5, 10].map((factor) => factor * power).find((step) => step >= least);
}

function ticks(low, high, step) {
  const first = Math.ceil(low / step - 1e-9);
  return Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 }, (_, at) => (first + at) * step);
}

const decimalsFor = (step) => Math.min(20, Math.max(0, Math.ceil(-Math.log10(step) - 1e-9)));

function clock(time, decimals) {
  const rounded = Number(time.toFixed(decimals));
  const minutes = Math.floor(rounded / 60);
  const rest = (rounded % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0");
  return minutes < 60 ? `${minutes}:${rest}` : `${Math.floor(minutes / 60)}:${`${minutes % 60}`.padStart(2, "0")}:${rest}`;
}

function clearCanvas(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { font: `12px ${getComputedStyle(canvas).fontFamily}`, textBaseline: "middle", lineJoin: "round" });
  return { pen, width, height };
}

class Plot {
  constructor(element, scores, marks, keyFrames) {
    Object.assign(this, { scores, marks, keyFrames, readout: element.querySelector("output") });
    [this.timeline, this.histogram] = element.querySelectorAll("canvas");
    this.listen();
  }

  x(at) {
    return this.xOf(positions[at]);
  }

  xOf(position) {
    const span = positions[view.last] - positions[view.first];
    const share = span > 0 ? Math.max(0, Math.min(1, (position - positions[view.first]) / span)) : 0.5;
    return MARGIN.left + share * (this.width - MARGIN.left - MARGIN.right);
  }

  y(score) {
    return MARGIN.top + ((this.high - score) / (this.high - this.low)) * (this.height - MARGIN.top - MARGIN.bottom);
  }

  // Reads every frame in view, so it runs only when the view changes.
  measure() {
    [this.width, this.height] = [this.timeline.clientWidth, this.timeline.clientHeight];
    this.columns = [];
    for (let at = view.first; at <= view.last; at++) {
      const [score, x] = [this.scores[at], this.x(at)];
      if (!Number.isFinite(score)) continue;
      const column = this.columns.at(-1);
      if (!column || x - column.x >= COLUMN_WIDTH) {
        this.columns.push({ x, followsGap: gaps.has(at), min: score, max: score, sum: score, count: 1, lowest: at });
        continue;
      }
      if (score < column.min) [column.min, column.lowest] = [score, at];
      column.max = Math.max(column.max, score);
      column.sum += score;
      column.count++;
    }
    const min = this.columns.length ? Math.min(...this.columns.map((column) => column.min)) : 0;
    const max = Math.max(min, ...this.columns.map((column) => column.max));
    this.step = roundStep((max - min || Math.abs(max) / 10 || 1) / (this.height / 36));
    this.high = Math.ceil(max / this.step) * this.step;
    this.low = Math.min(Math.floor(min / this.step) * this.step, this.high - this.step);
    this.drawHistogram();
  }

  drawHistogram() {
    // A narrow screen has none.
    if (!this.histogram.clientWidth) return;
    const { pen, width } = clearCanvas(this.histogram);
    const counts = new Array(BINS).fill(0);
    const binSize = (this.high - this.low) / BINS;
    for (const score of this.scores.subarray(view.first, view.last + 1)) {
      if (Number.isFinite(score)) counts[Math.max(0, Math.min(BINS - 1, Math.floor((score - this.low) / binSize)))]++;
    }
    const [most, barHeight] = [Math.max(...counts), this.y(0) - this.y(binSize)];
    pen.fillStyle = colour("line");
    counts.forEach((count, bin) => {
      // However rare a score, it shows.
      if (count) pen.fillRect(0, this.y(this.low + (bin + 1) * binSize), Math.max(2, (count / most) * width), barHeight - 0.5);
    });
    const share = (100 * most) / (view.last - view.first + 1);
    Object.assign(pen, { fillStyle: colour("faint"), textAlign: "right" });
    pen.fillText(`longest bar: ${share.toFixed(0)}%`, width, this.height - MARGIN.bottom / 2 + 2);
  }

  drawAxes(pen) {
    const [right, bottom] = [this.width - MARGIN.right, this.height - MARGIN.bottom];
    pen.textAlign = "right";
    for (const score of ticks(this.low, this.high, this.step)) {
      pen.fillStyle = colour("rule");
      pen.fillRect(MARGIN.left, Math.round(this.y(score)), right - MARGIN.left, 1);
      pen.fillStyle = colour("faint");
      pen.fillText(score.toFixed(decimalsFor(this.step)), MARGIN.left - 8, this.y(score));
    }
    const [start, end] = [positions[view.first], positions[view.last]];
    if (start === end) return;
    const least = ((end - start) * 90) / Math.max(90, right - MARGIN.left);
    const hours = () => 3600 * roundStep(least / 3600);
    const step = !isTimed ? Math.max(1, roundStep(least)) : least < 0.5 ? roundStep(least) : (TIME_STEPS.find((step) => step >= least) ?? hours());
    for (const position of ticks(start, end, step)) {
      const x = MARGIN.left + ((position - start) / (end - start)) * (right - MARGIN.left);
      pen.textAlign = x > right - 20 ? "right" : "center";
      pen.fillRect(Math.round(x), bottom, 1, 4);
      pen.fillText(isTimed ? clock(position, decimalsFor(step)) : position, x, bottom + 13);
    }
  }

  // However short a stretch, it shows.
  shade(pen, from, to, fill) {
    if (to < positions[view.first] || from > positions[view.last]) return;
    Object.assign(pen, { fillStyle: colour(fill), globalAlpha: 0.18 });
    pen.fillRect(this.xOf(from), MARGIN.top, Math.max(2, this.xOf(to) - this.xOf(from)), this.height - MARGIN.top - MARGIN.bottom);
    pen.globalAlpha = 1;
  }

  dot(pen, at, radius, fill) {
    pen.beginPath();
    pen.arc(this.x(at), this.y(this.scores[at]), radius, 0, 2 * Math.PI);
    pen.fillStyle = colour(fill);
    pen.fill();
  }

  draw() {
    const { pen } = clearCanvas(this.timeline);
    const [top, tall] = [MARGIN.top, this.height - MARGIN.top - MARGIN.bottom];
    this.drawAxes(pen);
    for (const at of gaps) this.shade(pen, positions[at - 1], positions[at], "faint");
    if (isTimed) for (const [from, to] of data.alarms) this.shade(pen, from, to ?? Infinity, "bad");
    pen.fillStyle = colour("ink");
    for (const at of this.keyFrames) if (at >= view.first && at <= view.last) pen.fillRect(this.x(at) - 1, top - 8, 2, 6);
    pen.fillStyle = colour("band");
    pen.beginPath();
    for (const { x, followsGap, min, max, sum, count } of this.columns) {
      pen.fillRect(x - COLUMN_WIDTH / 2, this.y(max), COLUMN_WIDTH + 0.5, this.y(min) - this.y(max));
      pen[followsGap ? "moveTo" : "lineTo"](x, this.y(sum / count));
    }
    Object.assign(pen, { strokeStyle: colour("line"), lineWidth: 1.4, textAlign: "center" });
    pen.stroke();
    if (this.columns.length * 12 < this.width) this.columns.forEach((column) => this.dot(pen, column.lowest, 2.5, "line"));
    // The worst goes on top.
    [...this.marks.entries()].reverse().forEach(([rank, at]) => {
      if (at < view.first || at > view.last) return;
      this.dot(pen, at, 8, "bad");
      pen.fillStyle = "#fff";
      pen.fillText(rank + 1, this.x(at), this.y(this.scores[at]) + 1);
    });

    const { hover, anchor } = view;
    const partner = () => (referenceFrames[hover] === frames[hover] ? "" : `, the reference's ${referenceFrames[hover]}`);
    const place = () => `${isTimed ? `${clock(seconds[hover], 3)}, ` : ""}frame ${frames[hover]}${partner()}`;
    this.readout.value = hover === null ? "" : `${this.scores[hover].toPrecision(6)} at ${place()}`;
    if (hover === null) return;
    this.dot(pen, hover, 3.5, "ink");
    pen.globalAlpha = anchor === null ? 0.5 : 0.12;
    pen.fillRect(this.x(hover), top, this.x(anchor ?? hover) - this.x(hover) || 1, tall);
  }

  // The lowest frame of the nearest column, which is the one that people point at.
  frameAt({ offsetX }) {
    const nearer = (best, column) => (Math.abs(column.x - offsetX) < Math.abs(best.x - offsetX) ? column : best);
    return this.columns.length ? this.columns.reduce(nearer).lowest : null;
  }

  listen() {
    const on = (name, change) =>
      this.timeline.addEventListener(name, (event) => {
        change(event);
        plots.forEach((plot) => plot.draw());
      });
    on("pointermove", (event) => (view.hover = this.frameAt(event)));
    on("pointerleave", () => (view.hover = view.anchor = null));
    on("pointerdown", (event) => {
      view.hover = view.anchor = this.frameAt(event);
      this.timeline.setPointerCapture(event.pointerId);
    });
    on("pointerup", () => {
      const ends = [view.anchor ?? view.hover, view.hover];
      view.anchor = null;
      if (ends[0] !== ends[1]) show(Math.min(...ends), Math.max(...ends));
    });
  }
}

function show(first, last) {
  Object.assign(view, { first, last, hover: null });
  wholeButton.hidden = first === 0 && last === frames.length - 1;
  for (const plot of plots) {
    plot.measure();
    plot.draw();
    plot.timeline.dataset.columns = plot.columns.length;
  }
}

const plots = [...document.querySelectorAll(".plot")].map(
  (element, at) => new Plot(element, unpack(Float32Array, data.scores[at]), data.worst[at] ?? [], at === data.worst.length ? data.keyFrames : []),
);
const showAgain = () => show(view.first, view.last);
wholeButton.addEventListener("click", () => show(0, frames.length - 1));
addEventListener("resize", showAgain);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", showAgain);
showAgain();
