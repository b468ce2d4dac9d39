// An episode of writers or translators: the source, the outputs and the reference.

import { City } from "./city.js";
import { colourOf, data, el, figures, fill, keyHints, legend, tint } from "./dom.js";
import { routePlayer } from "./steps.js";

function version(colour, name, pieces, metrics) {
  const words = pieces.map(([text, differs]) => (differs ? el("mark", text) : text));
  const heading = el(".verdict", legend(colour, name), metrics && figures(metrics));
  return el("section.version", tint(colour), heading, el("p.prose", words));
}

function caption({ id, sentences, hasPhotograph }) {
  const photograph = hasPhotograph && el("img", { src: `/photographs/${id}`, alt: "The caption's photograph" });
  return el("section.source", photograph, el(".stack", el("h3.eyebrow", "Source"), el("p", sentences)));
}

export function textStage() {
  const player = data.city && routePlayer(new City(data.city), data.hasViews);
  const detail = el("aside.detail");

  function show(episode) {
    player?.load(episode);
    const output = ({ text, metrics }, index) => version(colourOf(index), data.systems[index].name, text, metrics);
    fill(
      detail,
      el("h2", `${player ? "Route" : "Line"} ${episode.id}`),
      !player && caption(episode),
      episode.results.map(output),
      version("--gold", "Reference", episode.reference),
      el("p.hint", "Marked in an output: words that the reference lacks. In the reference: words that no output has."),
      keyHints(...(player ? [["← →", "step"], ["Space", "play"]] : []), ["↑ ↓", "episode"]),
    );
  }

  return { show, elements: [player?.replay.element, detail] };
}
