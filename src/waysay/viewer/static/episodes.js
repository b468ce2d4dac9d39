// The list of episodes, to search, filter and sort.

import { colourOf, data, el, fill, iconButton, number, segments, shortcuts, tint } from "./dom.js";

const ROWS_AT_ONCE = 60;
const { episodes, systems, outcomes } = data;
const metrics = [...new Set(episodes.flatMap((e) => e.results.flatMap((result) => Object.keys(result.metrics))))];
const ONLY_ONE = data.job === "follow" ? "Only one of the two arrived" : "Only one has the reference's words";
const isGood = (result) => result.outcome === outcomes[0];

/** Calls `onchoose` with an episode: first the one in the address, and then each one chosen. */
export function episodeList(onchoose) {
  const state = { system: 0, outcome: null, descending: false, shown: [], chosen: null };
  const search = el("input", { type: "search", placeholder: "Search words or ids", "aria-label": "Search" });
  const options = metrics.map((name) => el("option", { value: name }, `By ${name}`));
  const order = el("select.grow", { "aria-label": "Sort" }, el("option", { value: "" }, "File order"), options);
  const [least, most] = ["min", "max"].map((placeholder) => {
    return el("input.bound", { type: "number", step: "any", placeholder, "aria-label": placeholder });
  });
  const reverse = iconButton("down", "Reverse the order", () => change({ descending: !state.descending }));
  const disagree = el("input", { type: "checkbox" });
  const [chips, count, end] = [el(".chips"), el("p.count", { role: "status" }), el(".end")];
  const rows = el("ul.rows", { role: "listbox", tabindex: 0, "aria-label": "Episodes" });
  const scroller = el(".scroller", rows, end);

  const resultOf = (episode) => episode.results[state.system];
  const valueOf = (episode) => resultOf(episode).metrics[order.value];

  function matches(episode) {
    const value = valueOf(episode);
    const words = `${episode.id} ${episode.sentences.join("")}`.toLowerCase();
    return (
      words.includes(search.value.trim().toLowerCase()) &&
      (!disagree.checked || new Set(episode.results.map(isGood)).size > 1) &&
      (!order.value || (value != null && !(value < least.valueAsNumber) && !(value > most.valueAsNumber)))
    );
  }

  function change(changes) {
    Object.assign(state, changes);
    least.hidden = most.hidden = !order.value;
    reverse.ariaPressed = state.descending;
    const found = episodes.filter(matches);
    [null, ...outcomes].forEach((outcome, index) => {
      const chip = chips.children[index];
      chip.lastChild.textContent = found.filter((e) => !outcome || resultOf(e).outcome === outcome).length;
      chip.ariaPressed = outcome === state.outcome;
    });
    state.shown = found.filter((episode) => !state.outcome || resultOf(episode).outcome === state.outcome);
    if (order.value) state.shown.sort((a, b) => valueOf(a) - valueOf(b));
    if (state.descending) state.shown.reverse();
    count.textContent = `${state.shown.length} of ${episodes.length} episodes`;
    fill(rows);
    scroller.scrollTop = 0;
    extend(ROWS_AT_ONCE);
    choose(state.shown[0] ?? state.chosen);
  }

  function row(episode, index) {
    const verdict = (result, system) => {
      const text = order.value ? number(result.metrics[order.value]) : result.outcome;
      const mark = systems.length > 1 && el("i", tint(colourOf(system)));
      return el(isGood(result) ? "span.good" : data.job === "follow" ? "span.bad" : "span.muted", mark, text);
    };
    const onclick = () => {
      choose(episode);
      scrollTo({ top: 0 }); // On a phone, the episode is above the list.
    };
    return el(
      "li",
      { role: "option", id: `row-${index}`, "aria-selected": "false", onclick },
      el(".row", el("b.grow", episode.id), episode.results.map(verdict)),
      el("p", episode.sentences.join("")),
    );
  }

  // Rows are made as they are scrolled to, so a long list opens as fast as a short one.
  function extend(length) {
    const from = rows.children.length;
    rows.append(...state.shown.slice(from, length).map((episode, index) => row(episode, from + index)));
  }

  function choose(episode) {
    const index = state.shown.indexOf(episode);
    extend(index + 2);
    rows.querySelector("[aria-selected=true]")?.setAttribute("aria-selected", "false");
    rows.children[index]?.setAttribute("aria-selected", "true");
    rows.setAttribute("aria-activedescendant", `row-${index}`);
    reveal();
    if (episode === state.chosen) return;
    state.chosen = episode;
    history.replaceState(null, "", `#${episodes.indexOf(episode) + 1}`);
    onchoose(episode);
  }

  /** Scroll the list alone, where scrollIntoView would move the page too. */
  function reveal() {
    const item = rows.querySelector("[aria-selected=true]");
    if (!item) return;
    const lowest = item.offsetTop + item.offsetHeight - scroller.clientHeight;
    scroller.scrollTop = Math.min(item.offsetTop, Math.max(scroller.scrollTop, lowest));
  }

  const move = (by) => choose(state.shown[state.shown.indexOf(state.chosen) + by] ?? state.chosen);
  const occurs = (outcome) => episodes.some((episode) => episode.results.some((r) => r.outcome === outcome));
  const chip = (outcome) => {
    const attributes = { hidden: outcome && !occurs(outcome), onclick: () => change({ outcome }) };
    return el("button", attributes, outcome ?? "All", el("span"));
  };
  fill(chips, [null, ...outcomes].map(chip));
  for (const input of [search, order, least, most, disagree]) input.addEventListener("input", () => change());
  order.addEventListener("input", () => (least.value = most.value = ""), { capture: true });
  const onend = () => extend(rows.children.length + ROWS_AT_ONCE);
  new IntersectionObserver(onend, { root: scroller, rootMargin: "600px" }).observe(end);

  const element = el(
    "section.list",
    el(
      ".filters.stack",
      systems.length > 1 && segments("Filter by", systems.map(({ name }) => name), (system) => change({ system })),
      search,
      el(".row", order, least, most, reverse),
      chips,
      systems.length > 1 && el("label.check", disagree, ONLY_ONE),
    ),
    count,
    scroller,
  );
  shortcuts(element, { ArrowUp: () => move(-1), ArrowDown: () => move(1), "/": () => search.focus() });

  const linked = () => episodes[location.hash.slice(1) - 1];
  const first = linked();
  change();
  if (first) choose(first);
  addEventListener("hashchange", () => choose(linked() ?? state.chosen));
  requestAnimationFrame(reveal);
  return { element, move };
}
