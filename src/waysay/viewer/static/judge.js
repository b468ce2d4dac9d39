// Judging: a name, then one pair of directions after another.

import { City } from "./city.js";
import { ask, data, el, fill, icon, masthead, shortcuts } from "./dom.js";
import { routePlayer } from "./steps.js";

const QUESTIONS = {
  describes: [`Which better describes the ${data.hasViews ? "street view" : "route"}?`, "123"],
  aligned: ["Which is more aligned with the reference?", "456"],
};
const SIDES = { left: "A", tie: "Tie", right: "B" };

const player = routePlayer(new City(data.city), data.hasViews);
const [main, status] = [el("main"), el(".standing")];
const problem = el("p.problem", { role: "alert" });

/** Move on only once the server has answered, since it answers only once the vote is saved. */
async function send(form, path, question) {
  const button = form.querySelector("button.primary");
  if (button.disabled) return;
  button.disabled = true;
  try {
    show(await ask(path, question));
  } catch (error) {
    problem.textContent = error.message;
    button.disabled = false;
  }
}

function notice(...content) {
  main.className = "centred";
  fill(main, el(".card.notice.stack", content));
}

function welcome(name) {
  const input = el("input", { type: "text", id: "name", required: "", maxlength: 100, value: name });
  const onsubmit = (event) => {
    event.preventDefault();
    send(form, "/next", { judge: input.value });
  };
  const start = el("button.primary", "Start");
  const form = el("form.stack", { onsubmit }, el("label", { for: "name" }, "Your name or id"), input, problem, start);
  fill(status);
  notice(
    el("h1", "Which directions are better?"),
    el("p.muted", "You will watch a route, read a reference, and compare two other sets of directions for it."),
    el("p.muted", "Each answer is saved as you go. Leave when you like, and come back under the same name."),
    form,
  );
  input.focus();
  return form;
}

function show({ judge, done, left, task, notice: remark }) {
  sessionStorage.setItem("judge", judge);
  problem.textContent = remark ?? "";
  const leave = () => {
    sessionStorage.removeItem("judge");
    problem.textContent = "";
    welcome("");
  };
  fill(
    status,
    el("span.bar", { "--share": done / (done + left || 1) }),
    el("span.muted", { role: "status" }, `${done} of ${done + left}`),
    el("button", { onclick: leave, title: `Signed in as ${judge}` }, "Leave"),
  );
  if (task) return ballot(judge, task);
  const thanks = done ? `You judged ${done} ${done === 1 ? "pair" : "pairs"}, and all are saved.` : "";
  notice(el(".tick", icon("tick")), el("h1", "Thank you"), el("p.muted", `${thanks} No pair needs you now.`), problem);
}

function ballot(judge, { study, pair, route, texts }) {
  const question = ([name, [wording, keys]]) => {
    const choice = ([value, label], index) => {
      const radio = el("input", { type: "radio", name, value, required: "", "data-key": keys[index] });
      return el("label", radio, el("span", label, el("kbd", { "aria-hidden": "true" }, keys[index])));
    };
    return el("fieldset", el("legend", wording), el(".choices", Object.entries(SIDES).map(choice)));
  };
  const onsubmit = (event) => {
    event.preventDefault();
    send(form, "/vote", { judge, study, pair, ...Object.fromEntries(new FormData(form)) });
  };
  const candidate = (text, index) => el("section.card", el("h2.letter", "AB"[index]), el("p.prose", text));
  const form = el(
    "form.ballot",
    { onsubmit, tabindex: -1 },
    el("section.reference.stack", el("h2.eyebrow", "Reference"), el("p.prose", route.sentences)),
    el(".candidates", texts.map(candidate)),
    el(".answers", Object.entries(QUESTIONS).map(question), problem, el("button.primary", "Save and go on")),
  );
  main.className = "judging";
  fill(main, player.replay.element, form);
  form.focus({ preventScroll: true });
  scrollTo({ top: 0 });
  player.load(route, texts);
  player.replay.autoplay();
}

const choose = (key) => {
  const radio = main.querySelector(`[data-key="${key}"]`);
  radio?.click();
  radio?.focus(); // From there, Enter sends the form.
};
shortcuts(main, Object.fromEntries([..."123456"].map((key) => [key, () => choose(key)])));
document.body.classList.add("app");
document.body.append(masthead(status), main);

const linked = new URLSearchParams(location.search).get("judge");
const known = linked ?? sessionStorage.getItem("judge");
const form = welcome(known ?? "");
if (known) form.requestSubmit();
