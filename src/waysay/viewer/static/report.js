// The report: scores, a dozen routes to replay, directions side by side, and translations.

import { City } from "./city.js";
import { badge, colourOf, data, el, fill, legend, masthead, segments } from "./dom.js";
import { StreetMap } from "./map.js";
import { Replay, sceneOf } from "./replay.js";
import { directions } from "./steps.js";

const city = new City(data.city);

function section(heading, note, ...content) {
  return el("section", el("h2", heading), note && el("p.muted", note), content);
}

function table(header, rows, kind) {
  const head = el("tr", header.map((name) => el("th", { scope: "col" }, name)));
  const body = rows.map((row) => el("tr", row.map((cell) => el("td", cell))));
  return el(".card.scrolls", { tabindex: 0 }, el(`table.${kind}`, el("thead", head), el("tbody", body)));
}

function routes() {
  const replay = new Replay(city, { inFlow: true });
  const [side, film] = [el(".side"), el(".film")];
  const show = (index) => {
    const episode = data.episodes[index];
    const walks = episode.results.map((result, at) => ({ path: result.path, colour: colourOf(at) }));
    const agent = ({ outcome }, at) => {
      return el("li", legend(colourOf(at), data.systems[at].name), badge(outcome, outcome === data.outcomes[0]));
    };
    const text = el("div");
    const agents = el("ul.agents", el("li", legend("--gold", "Gold route")), episode.results.map(agent));
    fill(side, el("h3.eyebrow", `Route ${episode.id}`), text, agents);
    const frame = ({ step, url }) => {
      const picture = el("img", { src: url, alt: "The view ahead" });
      return el("figure", picture, el("figcaption", step ? `Gold route, step ${step}` : "Gold route, start"));
    };
    fill(film, episode.views.map(frame));
    replay.onstep = (step) => fill(text, directions(episode.sentences, episode.results, step));
    replay.load(sceneOf(episode, walks.length ? walks : undefined));
    replay.seek(Infinity);
  };
  show(0);
  const count = data.episodes.length;
  const which = count < data.routeCount ? `The first ${count} of ${data.routeCount} routes. ` : "";
  const chooser = segments("Route", data.episodes.map((_, at) => String(at + 1)), show);
  const card = el(".card", el(".stage", replay.element, side), film);
  return section("Following directions", `${which}Choose one, and press play.`, chooser, card);
}

function written(route) {
  const map = new StreetMap(city, { inFlow: true });
  map.show(sceneOf(route, []));
  map.fit(route.path);
  const text = ([author, words]) => el("div", el("h3.eyebrow", author), el("p.prose", words));
  return el(".card.versions", map.element, route.texts.map(text));
}

document.body.append(
  masthead(),
  el(
    "main.report",
    el("h1", data.title),
    data.intro.map((paragraph) => el("p.lede", paragraph)),
    data.rows.length > 0 && section("Scores", "", table(data.header, data.rows, "scores")),
    data.episodes.length > 0 && routes(),
    data.directions.length > 0 && section("Writing directions", "", data.directions.map(written)),
    data.translations.length > 0 &&
      section("Translating captions", "", table(["Caption", "Translation"], data.translations, "sentences")),
  ),
);
