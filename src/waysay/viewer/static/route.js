// The page that a crowd's tasks link to: it plays the route whose number follows the "#".

import { City } from "./city.js";
import { data, el } from "./dom.js";
import { routePlayer } from "./steps.js";

const player = routePlayer(new City(data.city), false);
const missing = el("p.lede", "This link names no route. Use the one that came with your task.");

function play() {
  const route = data.routes[location.hash.slice(1) - 1];
  [player.replay.element.hidden, missing.hidden] = [!route, Boolean(route)];
  if (!route) return;
  player.load(route);
  player.replay.autoplay();
}

document.body.append(el("main.alone", player.replay.element, missing));
addEventListener("hashchange", play);
play();
