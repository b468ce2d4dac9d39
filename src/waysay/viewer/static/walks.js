// An episode of navigators: the replay, and what each agent read, saw and thought at the step.

import { City } from "./city.js";
import { badge, colourOf, data, el, figures, fill, keyHints, legend, tint } from "./dom.js";
import { Replay, sceneOf } from "./replay.js";
import { directions, odds, stepOf, ViewAhead } from "./steps.js";

export function walkStage(pager) {
  const city = new City(data.city);
  const replay = new Replay(city).withKeys();
  const [heading, text, results] = [el("h2.grow"), el(".directions"), el(".results")];
  const views = data.systems.map(() => data.hasViews && new ViewAhead(city));
  const names = data.systems.map(({ name }, index) => legend(colourOf(index), name));
  replay.map.element.append(el(".map-key", legend("--gold", "Gold route"), names));

  function show(episode) {
    const chances = episode.results.map(() => el("div"));
    const result = ({ outcome, metrics }, index) => {
      const name = legend(colourOf(index), data.systems[index].name);
      const verdict = el(".verdict", name, badge(outcome, outcome === data.outcomes[0]));
      return el("section.stack", tint(colourOf(index)), verdict, views[index].element, chances[index], figures(metrics));
    };
    heading.textContent = `Route ${episode.id}`;
    fill(results, episode.results.map(result));
    replay.onstep = (step) => {
      fill(text, directions(episode.sentences, episode.results, step));
      episode.results.forEach((walk, index) => {
        fill(chances[index], odds(walk, step));
        if (data.hasViews) views[index].look(walk.path, stepOf(walk, step), episode.heading);
      });
    };
    replay.load(sceneOf(episode, episode.results.map(({ path }, index) => ({ path, colour: colourOf(index) }))));
  }

  const keys = keyHints(["← →", "step"], ["Space", "play"], ["↑ ↓", "episode"]);
  return { show, elements: [replay.element, el("aside.detail", el(".row", heading, pager), text, results, keys)] };
}
