// Building elements. Strings only ever become text nodes, so no data can turn into markup.

export const data = JSON.parse(document.getElementById("data").textContent);

/** `el("a.big", {href, onclick}, ...children)`. The attributes may be left out. */
export function el(spec, ...rest) {
  return build((tag) => document.createElement(tag), spec, rest);
}

export function svg(spec, ...rest) {
  return build((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag), spec, rest);
}

function build(create, spec, children) {
  const [tag, ...classes] = spec.split(".");
  const element = create(tag || "div");
  element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return fill(element, children);
}

/** Replace an element's children. Lists are flattened, and null, false and "" are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

const ICONS = {
  play: "M8 5.5v13l11-6.5z",
  pause: "M8.5 6v12M15.5 6v12",
  back: "M14.5 6l-6 6 6 6",
  next: "M9.5 6l6 6-6 6",
  plus: "M12 6v12M6 12h12",
  minus: "M6 12h12",
  fit: "M5 9V5h4M15 5h4v4M19 15v4h-4M9 19H5v-4",
  turn: "M19 12a7 7 0 1 1-2.5-5.4M19 4v4h-4",
  down: "M12 5v14M6.5 13.5L12 19l5.5-5.5",
  tick: "M5 12.5l4.5 4.5L19 7.5",
};

export function icon(name) {
  const shape = svg("path", { d: ICONS[name] });
  return svg(`svg.icon.${name}`, { viewBox: "0 0 24 24", "aria-hidden": "true" }, shape);
}

export function iconButton(name, label, onclick) {
  return el("button.square", { type: "button", "aria-label": label, title: label, onclick }, icon(name));
}

/** The CSS variable that stands for the nth agent, on the map and beside it. */
export const colourOf = (system) => `--system-${system % 5}`;

export function tint(colour) {
  return { "--tint": `var(${colour})` };
}

export function legend(colour, name) {
  return el("span.legend", { ...tint(colour), title: name }, el("span", name));
}

export function badge(outcome, isGood) {
  return el(isGood ? "span.badge.good" : "span.badge.bad", outcome);
}

export function figures(values) {
  const figure = ([name, value]) => el("div", el("dt", name), el("dd", number(value)));
  return el("dl.figures", Object.entries(values).map(figure));
}

export function number(value) {
  return value == null ? "–" : String(Number(value.toFixed(1)));
}

/** The bar at the top of every page. */
export function masthead(...children) {
  const mark = el("img", { src: document.querySelector("link[rel=icon]").href, alt: "" });
  return el("header.masthead", el(".brand", mark, "waysay"), children);
}

/** Radio buttons that look like one control, and so answer to the keyboard as radios do. */
export function segments(name, labels, onchoose, chosen = 0) {
  const segment = (label, index) => {
    const onchange = () => onchoose(index);
    const radio = el("input", { type: "radio", name, checked: index === chosen, onchange });
    return el("label", radio, el("span", label));
  };
  return el(".segments", { role: "radiogroup", "aria-label": name }, labels.map(segment));
}

/** Keys for the whole page, while `owner` is shown. A control that uses a key keeps it. */
export function shortcuts(owner, actions) {
  addEventListener("keydown", (event) => {
    const { key, target } = event;
    const taken =
      target.matches("textarea, select, input:not([type=radio], [type=checkbox], [type=range])") ||
      (target.matches("[type=radio], [type=range]") && /^(Arrow|Home|End)/.test(key)) ||
      (target.matches("button, summary, [type=radio], [type=checkbox]") && key === " ");
    if (taken || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
    if (!Object.hasOwn(actions, key) || !owner.getClientRects().length) return;
    event.preventDefault();
    actions[key]();
  });
}

export function keyHints(...hints) {
  const hint = ([keys, meaning]) => el("span", keys.split(" ").map((key) => el("kbd", key)), meaning);
  return el("p.keys", hints.map(hint));
}

/** The server's answer, or an Error with its message. */
export async function ask(path, question) {
  const headers = { "Content-Type": "application/json" };
  const response = await fetch(path, { method: "POST", headers, body: JSON.stringify(question) }).catch(() => {
    throw new Error("The server is not answering. Is it still running?");
  });
  const answer = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(answer.detail ?? `The server failed (${response.status}).`);
  return answer;
}
