// One or two runs: their episodes, and their training curves.

import { curves } from "./curves.js";
import { colourOf, data, el, figures, iconButton, legend, masthead, segments } from "./dom.js";
import { episodeList } from "./episodes.js";
import { textStage } from "./texts.js";
import { walkStage } from "./walks.js";

const pager = el(
  ".pager.row",
  iconButton("back", "Previous episode", () => list.move(-1)),
  iconButton("next", "Next episode", () => list.move(1)),
);
const stage = data.job === "follow" ? walkStage(pager) : textStage(pager);
const list = episodeList(stage.show);
const tabs = [el(`main.workspace.${data.job}`, list.element, stage.elements)];
if (data.systems.some((system) => system.evaluations.length)) tabs.push(curves(data.systems));

function open(chosen) {
  tabs.forEach((tab, index) => (tab.hidden = index !== chosen));
}

function summary({ name, note, scores }, index) {
  const where = [data.split, note].filter(Boolean).join(" · ");
  return el(".summary", el("div", legend(colourOf(index), name), el("small", where)), figures(scores));
}

open(0);
document.body.classList.add("app");
document.body.append(
  masthead(
    tabs.length > 1 && segments("Page", ["Episodes", "Training"], open),
    el(".summaries", data.systems.map(summary)),
  ),
  ...tabs,
);
