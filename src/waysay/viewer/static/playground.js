// The playground: follow typed directions, write directions between two clicks, or translate.

import { angleBetween, City } from "./city.js";
import { ask, badge, data, el, fill, icon, masthead, segments } from "./dom.js";
import { Replay, sceneOf } from "./replay.js";
import { directions, odds, ViewAhead } from "./steps.js";

const EXAMPLE_METRES = [130, 240];
const CAPTIONS = ["Two dogs play in the snow.", "A man in a red shirt rides a bike down the street."];

const city = new City(data.city);
const replay = new Replay(city).withKeys();
const view = data.hasViews && new ViewAhead(city);
const prompt = el(".prompt");
replay.map.element.classList.add("picks");
replay.map.element.append(prompt, view.element ?? "");

/** Shows how a panel's questions go. Only the answer to its latest question is ever used. */
class Questions {
  element = el("p.status", { role: "status" });
  #latest = 0;

  async ask(path, question, onanswer) {
    const turn = this.forget();
    this.element.className = "status busy";
    this.element.textContent = "Working…";
    const answer = await ask(path, question).catch((error) => error);
    if (turn !== this.#latest) return;
    this.forget();
    if (answer instanceof Error) this.complain(answer.message);
    else onanswer(answer);
  }

  complain(message) {
    this.element.className = "status problem";
    this.element.textContent = message;
  }

  forget() {
    this.element.textContent = "";
    return ++this.#latest;
  }
}

/** Put a scene on the map. Its first walk, if there is one, decides the view ahead. */
function stage(scene, { fit = false, onstep = () => {} } = {}) {
  const [walk] = scene.walks ?? [];
  if (view) view.element.hidden = !walk;
  replay.onstep = (step) => {
    if (view && walk) view.look(walk.path, step, walk.heading);
    onstep(step);
  };
  replay.load(scene, { fit });
}

/** Two ends for an example near the map's middle, and whether it is too far out to show them. */
function someEnds() {
  const { x, y, scale, width, height } = replay.map.view;
  const middle = city.nearest(x, y);
  const isOut = Math.min(width, height) / scale > 4 * EXAMPLE_METRES[1];
  const angle = 2 * Math.PI * Math.random();
  const reach = (EXAMPLE_METRES[0] + Math.random() * (EXAMPLE_METRES[1] - EXAMPLE_METRES[0])) / 2;
  const end = (turn) => {
    return city.nearest(city.x[middle] + reach * Math.cos(angle + turn), city.y[middle] + reach * Math.sin(angle + turn));
  };
  return { start: end(0), goal: end(Math.PI), isOut };
}

function panel(title, lede, ...content) {
  return el("aside.detail", el(".stack", el("h1", title), el("p.muted", lede)), content);
}

function button(label, onclick, kind = "") {
  return el(`button${kind}`, { type: "button", onclick }, label);
}

function followPanel() {
  const questions = new Questions();
  const placeholder = "Go straight to the first intersection, turn left, and stop at the next corner.";
  const onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    follow();
  };
  const text = el("textarea", { rows: 5, maxlength: 20000, placeholder, "aria-label": "Directions", onkeydown });
  const plan = el("input", { type: "checkbox" });
  const result = el(".outcome.stack");
  const turnButton = button([icon("turn"), "Turn"], turn);
  let route = null; // Its start and heading, and for a written route its path too.

  function place(changed, fit) {
    route = changed;
    questions.forget();
    fill(result);
    turnButton.disabled = !route;
    prompt.textContent = route ? "Click elsewhere to move the start" : "Click the map to choose a start";
    stage(route ? sceneWith([route.start]) : {}, { fit });
  }

  function sceneWith(path) {
    const walks = [{ path, heading: route.heading, colour: "--system-0" }];
    return route.path ? sceneOf(route, walks) : { start: route.start, walks };
  }

  const waysFrom = (node) => city.neighbours[node].map((next) => city.bearing(node, next)).sort((a, b) => a - b);

  function nearestWay(node, heading) {
    return waysFrom(node).reduce((a, b) => (angleBetween(b, heading) < angleBetween(a, heading) ? b : a));
  }

  function turn() {
    const ways = waysFrom(route.start);
    const faced = ways.indexOf(nearestWay(route.start, route.heading));
    place({ start: route.start, heading: ways[(faced + 1) % ways.length] });
  }

  function follow() {
    if (!route) return questions.complain("Click the map to choose a start first.");
    const question = { start: route.start, heading: route.heading, text: text.value, plan: plan.checked };
    questions.ask("/follow", question, (walk) => {
      const [steps, ending] = [el(".stack"), walk.stopped ? "Stopped" : "Ran out of moves"];
      const metres = walk.path.slice(1).reduce((sum, node, at) => sum + city.metres(walk.path[at], node), 0);
      const sure = walk.confidence != null && badge(`${Math.round(100 * walk.confidence)}% sure`, walk.confidence >= 0.5);
      fill(result, el(".verdict", el("h2", `${ending} after ${Math.round(metres)} m`), sure), steps);
      const onstep = (step) => {
        fill(steps, odds(walk, step), directions(walk.text, [walk], step));
        // The panel alone scrolls. On a phone, scrollIntoView would take the map out of sight.
        const bottom = steps.querySelector("mark")?.getBoundingClientRect().bottom ?? 0;
        element.scrollTop += Math.max(0, bottom + 16 - element.getBoundingClientRect().bottom);
      };
      stage({ ...sceneWith(walk.path), text: question.text }, { onstep });
      replay.autoplay();
    });
  }

  function take(written, fit) {
    text.value = written.sentences.join("");
    place({ ...written, start: written.path[0] }, fit);
    follow();
  }

  function example() {
    const { isOut, ...ends } = someEnds();
    questions.ask("/write", ends, (written) => take(written, isOut));
  }

  const element = panel(
    "Follow directions",
    "Choose a start, say where to go, and watch the follower walk.",
    el(
      ".stack",
      text,
      el(".row", button("Follow", follow, ".primary.grow"), turnButton, button("Example", example)),
      el("label.check", plan, "Search the whole map before moving"),
      questions.element,
    ),
    result,
  );
  const onpick = (start) => place({ start, heading: nearestWay(start, route?.heading ?? 0) });
  return { element, questions, onpick, take, enter: () => place(route) };
}

function writePanel() {
  const questions = new Questions();
  const result = el(".outcome.stack");
  let [ends, written] = [{}, null];

  function draw(fit) {
    prompt.textContent = ends.start != null && ends.goal == null ? "Now click a goal" : "Click the map to choose a start";
    stage(written ? sceneOf(written) : ends, { fit });
    const reword = () => write({ ...ends, wording: (ends.wording ?? 0) + 1 });
    const handOver = () => {
      tabs.querySelector("input").click();
      panels[0].take(written);
    };
    const buttons = el(".row", button("Follow these", handOver, ".primary.grow"), button("Say it another way", reword));
    fill(result, written && [el("p.prose", written.sentences), buttons]);
  }

  function write(chosen, fit) {
    questions.ask("/write", chosen, (route) => {
      [ends, written] = [chosen, route];
      draw(fit);
      replay.autoplay();
    });
  }

  function onpick(node) {
    if (ends.start != null && ends.goal == null) return node !== ends.start && write({ ...ends, goal: node });
    [ends, written] = [{ start: node }, null];
    questions.forget();
    draw();
  }

  function example() {
    const { isOut, ...chosen } = someEnds();
    write(chosen, isOut);
  }

  const lede = "Choose a start and a goal, and the writer describes the shortest way.";
  const element = panel("Write directions", lede, el(".row", button("Example", example)), questions.element, result);
  return { element, questions, onpick, enter: draw };
}

function translatePanel() {
  const questions = new Questions();
  const german = el("output.card", { lang: "de" });
  let pause = 0;
  const translate = () => questions.ask("/translate", { text: english.value }, ({ text }) => fill(german, text));
  const oninput = () => {
    clearTimeout(pause);
    pause = setTimeout(translate, 150);
  };
  const english = el("textarea", { rows: 5, maxlength: 2000, placeholder: "Describe a photograph", oninput });
  const example = (caption) => {
    return button(caption, () => {
      english.value = caption;
      translate();
    });
  };
  const element = panel(
    "Translate a caption",
    "The model learnt from captions of everyday photographs. It is not a translator of directions or of other prose.",
    el(
      ".languages",
      el("label.stack", el("span.eyebrow", "English"), english),
      el("label.stack", el("span.eyebrow", "German"), german),
    ),
    el(".chips", CAPTIONS.map(example)),
    questions.element,
  );
  return { element, questions, enter: () => stage({}) };
}

const panels = [followPanel(), writePanel(), translatePanel()];
const main = el("main");
const tabs = segments("Job", ["Follow", "Write", "Translate"], open);

function open(index) {
  const { element, onpick, enter } = panels[index];
  for (const { questions } of panels) questions.forget();
  main.className = onpick ? "playground" : "playground translate";
  fill(main, onpick && replay.element, element);
  replay.map.onpick = onpick;
  enter();
}

document.body.classList.add("app");
document.body.append(masthead(tabs), main);
open(0);
