// A map to pan and zoom, by mouse, touch or keyboard.

import { el, iconButton } from "./dom.js";
import { Painter } from "./painter.js";

const [LEAST_SCALE, MOST_SCALE, MOST_FITTED] = [0.005, 12, 3.2]; // Pixels to a metre.
const DRAG_PIXELS = 5;
const PAN_PIXELS = 48;

export class StreetMap {
  view = { x: 0, y: 0, scale: 1, width: 0, height: 0 };
  scene = {};
  /** If set, it is called with the node nearest to a click, or to the middle on Enter. */
  onpick = null;
  #framed = null;
  #hasMoved = false;
  #frame = 0;

  /** A map `inFlow` is part of a page that scrolls, and leaves the wheel and a swipe up to it. */
  constructor(city, { inFlow = false } = {}) {
    this.city = city;
    const label = "Map. The arrow keys pan, and plus and minus zoom.";
    this.canvas = el("canvas", { tabindex: 0, role: "application", "aria-label": label });
    this.painter = new Painter(this.canvas, city);
    this.ruler = el(".ruler");
    this.element = el(
      inFlow ? ".map.in-flow" : ".map",
      this.canvas,
      el(".crosshair"),
      el(
        ".map-buttons",
        iconButton("plus", "Zoom in", () => this.zoom(1.5)),
        iconButton("minus", "Zoom out", () => this.zoom(1 / 1.5)),
        iconButton("fit", "Fit the route", () => this.fit(this.#framed)),
      ),
      el(".map-foot", this.ruler, city.credit && el(".credit", city.credit)),
    );
    this.#listenToPointers(inFlow);
    this.#listenToKeys();
    new ResizeObserver(() => this.#resize()).observe(this.element);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#redraw());
  }

  show(scene) {
    this.scene = scene;
    this.#redraw();
  }

  /** Frame these nodes, or with null the whole city, until the user moves the map. */
  fit(nodes) {
    [this.#framed, this.#hasMoved] = [nodes, false];
    const { view, city } = this;
    const [[west, east], [south, north]] = [city.x, city.y].map((axis) => {
      const values = nodes ? nodes.map((node) => axis[node]) : axis;
      return [Math.min, Math.max].map((extreme) => values.reduce((a, b) => extreme(a, b)));
    });
    const filled = nodes ? 0.76 : 0.94; // A route needs its surroundings.
    const [across, up] = [view.width, view.height].map((side) => Math.max(filled * side - 40, 1));
    const scale = Math.min(across / (east - west), up / (north - south), MOST_FITTED);
    Object.assign(view, { x: (west + east) / 2, y: (south + north) / 2, scale });
    this.#redraw();
  }

  /** Whether all of these nodes are in sight. */
  holds(nodes) {
    const { view, city } = this;
    const within = (offset, side) => Math.abs(offset) * view.scale < side / 2 - 16;
    return nodes.every((n) => within(city.x[n] - view.x, view.width) && within(city.y[n] - view.y, view.height));
  }

  pan(right, down) {
    this.view.x -= right / this.view.scale;
    this.view.y += down / this.view.scale;
    this.#hasMoved = true;
    this.#redraw();
  }

  /** The point so many pixels right of the middle and below it stays where it is. */
  zoom(factor, right = 0, down = 0) {
    this.pan(-right, -down);
    this.view.scale = Math.min(MOST_SCALE, Math.max(LEAST_SCALE, this.view.scale * factor));
    this.pan(right, down);
  }

  #pick(right, down) {
    const { x, y, scale } = this.view;
    this.onpick?.(this.city.nearest(x + right / scale, y - down / scale));
  }

  #resize() {
    const { clientWidth: width, clientHeight: height } = this.element;
    if (!width || !height) return;
    Object.assign(this.view, { width, height });
    if (!this.#hasMoved) this.fit(this.#framed);
    this.#paint(); // At once, or the canvas would be stretched for a frame.
  }

  #redraw() {
    this.#frame ||= requestAnimationFrame(() => this.#paint());
  }

  #paint() {
    cancelAnimationFrame(this.#frame);
    this.#frame = 0;
    const { view, canvas } = this;
    if (!view.width) return;
    for (const side of ["width", "height"]) {
      const pixels = Math.round(view[side] * devicePixelRatio);
      if (canvas[side] !== pixels) canvas[side] = pixels;
    }
    this.painter.paint(view, this.scene);
    const power = 10 ** Math.floor(Math.log10(90 / view.scale));
    const metres = power * [5, 2, 1].find((times) => times * power * view.scale <= 90.01);
    this.ruler.style.width = `${metres * view.scale}px`;
    this.ruler.textContent = metres < 1000 ? `${metres} m` : `${metres / 1000} km`;
  }

  #listenToPointers(inFlow) {
    const { canvas } = this;
    const fingers = new Map();
    let travelled = 0;
    const offset = (event) => [event.offsetX - this.view.width / 2, event.offsetY - this.view.height / 2];
    const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

    canvas.addEventListener("pointerdown", (event) => {
      if (event.button) return;
      canvas.setPointerCapture(event.pointerId);
      travelled = fingers.size ? Infinity : 0;
      fingers.set(event.pointerId, offset(event));
    });
    // A click leaves the arrow keys to the replay. Only Tab gives them to the map.
    canvas.addEventListener("mousedown", (event) => {
      event.preventDefault();
      document.activeElement.blur();
    });
    canvas.addEventListener("pointermove", (event) => {
      const [before, now] = [fingers.get(event.pointerId), offset(event)];
      if (!before) return;
      const other = [...fingers.values()].find((finger) => finger !== before);
      fingers.set(event.pointerId, now);
      travelled += apart(before, now);
      if (other) this.zoom(apart(now, other) / (apart(before, other) || 1), ...other);
      else if (travelled > DRAG_PIXELS) this.pan(now[0] - before[0], now[1] - before[1]);
    });
    canvas.addEventListener("pointerup", (event) => {
      if (fingers.delete(event.pointerId) && travelled <= DRAG_PIXELS) this.#pick(...offset(event));
    });
    canvas.addEventListener("pointercancel", (event) => fingers.delete(event.pointerId));
    const onwheel = (event) => {
      // A pinch on a trackpad arrives as small turns of the wheel, with Ctrl.
      if (inFlow && !event.ctrlKey) return;
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey ? 4 : 1);
      this.zoom(2 ** Math.max(-0.5, Math.min(0.5, -pixels / 300)), ...offset(event));
    };
    canvas.addEventListener("wheel", onwheel, { passive: false });
  }

  #listenToKeys() {
    this.canvas.addEventListener("keydown", (event) => {
      const pixels = event.shiftKey ? PAN_PIXELS / 6 : PAN_PIXELS;
      const action = {
        ArrowLeft: () => this.pan(pixels, 0),
        ArrowRight: () => this.pan(-pixels, 0),
        ArrowUp: () => this.pan(0, pixels),
        ArrowDown: () => this.pan(0, -pixels),
        "+": () => this.zoom(1.5),
        "=": () => this.zoom(1.5),
        "-": () => this.zoom(1 / 1.5),
        Enter: () => this.#pick(0, 0),
      }[event.key];
      if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action();
    });
  }
}
