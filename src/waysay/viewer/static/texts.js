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

export function textStage(pager) {
  const player = data.city && routePlayer(new City(data.city), data.hasViews);
  const [heading, versions] = [el("h2.grow"), el(".compared")];
  const hint = "Marked in an output: words that the reference lacks. In the reference: words that no output has.";
  const keys = keyHints(...(player ? [["← →", "step"], ["Space", "play"]] : []), ["↑ ↓", "episode"]);
  const detail = el("aside.detail", el(".row", heading, pager), versions, el("p.hint", hint), keys);

  function show(episode) {
    player?.load(episode, episode.results.map(({ text }) => text.map(([piece]) => piece).join("")));
    const output = ({ text, metrics }, index) => version(colourOf(index), data.systems[index].name, text, metrics);
    heading.textContent = `${player ? "Route" : "Line"} ${episode.id}`;
    fill(
      versions,
      !player && caption(episode),
      episode.results.map(output),
      version("--gold", "Reference", episode.reference),
    );
  }

  return { show, elements: [player?.replay.element, detail] };
}
