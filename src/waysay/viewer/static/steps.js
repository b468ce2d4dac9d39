// What goes with one step of a walk: the sentence being followed, the odds and the view.

import { colourOf, el, tint } from "./dom.js";
import { Replay, sceneOf } from "./replay.js";

const ACTIONS = ["Forward", "Left", "Right", "Stop"];

/** A walk that has ended stays at its last step. */
export const stepOf = (walk, step) => Math.min(step, walk.path.length - 1);

/** The directions, with the sentence that each walk is following in that walk's colour. */
export function directions(sentences, walks, step) {
  const sentence = (text, index) => {
    const readers = walks.flatMap((walk, at) => (walk.sentences[stepOf(walk, step)] === index ? [at] : []));
    if (!readers.length) return text;
    const colours = { ...tint(colourOf(readers[0])), "--under": `var(${colourOf(readers.at(-1))})` };
    return [el("mark.attended", colours, text.trimEnd()), text.slice(text.trimEnd().length)];
  };
  return el("p.prose", sentences.map(sentence));
}

export function odds(walk, step) {
  if (!walk.probabilities.length) return null;
  const chances = walk.probabilities[stepOf(walk, step)] ?? [];
  const row = (action, at) => {
    const chance = chances[at];
    return el(
      chance === Math.max(...chances) ? "li.likeliest" : "li",
      el("span", action),
      el("span.bar", { "--share": chance ?? 0 }),
      el("span", chance == null ? "–" : `${Math.round(100 * chance)}%`),
    );
  };
  return el("ul.odds", { "aria-label": "Probabilities of the actions" }, ACTIONS.map(row));
}

/** The street ahead, from the server. It keeps the last picture until the next has come. */
export class ViewAhead {
  #wanted = "";
  #isLoading = false;

  constructor(city) {
    this.city = city;
    const [onload, onerror] = [() => this.#arrived(true), () => this.#arrived(false)];
    this.image = el("img", { alt: "The view ahead", onload, onerror });
    this.element = el(".view", this.image, el("span", "No panorama here"));
  }

  look(path, step, heading) {
    this.#wanted = `/views/${path[step]}/${Math.round(this.city.facing(path, step, heading)) % 360}`;
    this.#load();
  }

  // One request at a time, so that a fast replay skips views and does not queue them.
  #load() {
    if (this.#isLoading || this.image.getAttribute("src") === this.#wanted) return;
    this.#isLoading = true;
    this.image.src = this.#wanted;
  }

  #arrived(isThere) {
    this.#isLoading = false;
    this.element.classList.toggle("empty", !isThere);
    this.#load();
  }
}

/** A replay of one route, with the view ahead in a corner of the map where there are panoramas. */
export function routePlayer(city, hasViews) {
  const replay = new Replay(city).withKeys();
  const view = hasViews && new ViewAhead(city);
  if (view) replay.map.element.append(view.element);
  // Places that any of `texts` names stand out, as do those in the route's own directions.
  const load = (route, texts = []) => {
    if (view) replay.onstep = (step) => view.look(route.path, step, route.heading);
    replay.load(sceneOf({ ...route, sentences: [...route.sentences, ...texts] }));
  };
  return { replay, load };
}
