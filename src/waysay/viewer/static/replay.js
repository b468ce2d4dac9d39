// A map with controls that play walks on it, a panorama a step.

import { el, fill, icon, iconButton, shortcuts } from "./dom.js";
import { StreetMap } from "./map.js";

const calm = matchMedia("(prefers-reduced-motion: reduce)");

export class Replay {
  /** Called with the step, whenever that changes. */
  onstep = () => {};
  #scene = { walks: [] };
  #at = 0;
  #step = -1;
  #last = 0;
  #frame = 0;

  constructor(city, options) {
    this.map = new StreetMap(city, options);
    this.toggle = iconButton("play", "Play", () => this.#playOrPause());
    this.toggle.classList.add("primary", "round");
    const oninput = () => this.seek(this.slider.valueAsNumber);
    this.slider = el("input", { type: "range", min: 0, "aria-label": "Step", oninput });
    this.counter = el("span.counter");
    this.controls = el(
      ".transport",
      this.toggle,
      iconButton("back", "Step back", () => this.seek(this.#step - 1)),
      iconButton("next", "Step forward", () => this.seek(this.#step + 1)),
      this.slider,
      this.counter,
    );
    this.element = el(".replay", this.map.element, this.controls);
  }

  /** Let the arrow keys, Home, End and Space drive this replay from anywhere on the page. */
  withKeys() {
    shortcuts(this.controls, {
      ArrowLeft: () => this.seek(this.#step - 1),
      ArrowRight: () => this.seek(this.#step + 1),
      Home: () => this.seek(0),
      End: () => this.seek(Infinity),
      " ": () => this.#playOrPause(),
    });
    return this;
  }

  /** Show a scene, as painter.js describes it, at its first step. Without `fit`, the map moves
   * only if it must. */
  load(scene, { fit = true } = {}) {
    this.#scene = { walks: [], ...scene };
    const paths = this.#scene.walks.map((walk) => walk.path);
    this.#last = Math.max(0, ...paths.map((path) => path.length - 1));
    this.slider.max = this.#last;
    for (const control of this.controls.querySelectorAll("button, input")) control.disabled = !this.#last;
    const nodes = [scene.gold ?? [], ...paths].flat();
    if (fit || (this.#last && !this.map.holds(nodes))) this.map.fit(nodes);
    this.#step = -1;
    this.seek(0);
  }

  seek(step) {
    this.#pause();
    this.#moveTo(Math.max(0, Math.min(step, this.#last)));
  }

  /** Play unasked, or for someone who wants no motion, show how it ends. */
  autoplay() {
    if (calm.matches) this.seek(Infinity);
    else this.#play();
  }

  #playOrPause() {
    if (this.#frame) this.seek(this.#step);
    else this.#play();
  }

  #play() {
    this.seek(this.#at < this.#last ? this.#at : 0);
    const stepsASecond = Math.max(2.5, this.#last / 7);
    let before = null;
    const advance = (now) => {
      this.#moveTo(Math.min(this.#at + ((now - (before ?? now)) / 1000) * stepsASecond, this.#last));
      before = now;
      if (this.#at < this.#last) this.#frame = requestAnimationFrame(advance);
      else this.#pause();
    };
    this.#frame = requestAnimationFrame(advance);
    this.#label("pause", "Pause");
  }

  #pause() {
    cancelAnimationFrame(this.#frame);
    this.#frame = 0;
    this.#label("play", "Play");
  }

  #label(name, label) {
    fill(this.toggle, icon(name));
    this.toggle.title = this.toggle.ariaLabel = label;
  }

  #moveTo(at) {
    this.#at = at;
    this.map.show({ ...this.#scene, walks: this.#scene.walks.map((walk) => ({ ...walk, at })) });
    if (Math.round(at) === this.#step) return;
    this.#step = this.slider.value = Math.round(at);
    this.slider.style.setProperty("--done", `${(100 * this.#step) / (this.#last || 1)}%`);
    this.counter.textContent = `${this.#step} / ${this.#last}`;
    this.onstep(this.#step);
  }
}

/** The scene of a route. With no walks, the route itself is walked. */
export function sceneOf({ path, heading, sentences = [] }, walks = [{ path, colour: "--system-0" }]) {
  const facing = walks.map((walk) => ({ heading, ...walk }));
  return { gold: path, start: path[0], goal: path.at(-1), walks: facing, text: sentences.join(" ") };
}
