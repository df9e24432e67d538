"use strict";
const find = (selector, root = document) => root.querySelector(selector);
const clone = (id) => find(`template#${id}`).content.firstElementChild.cloneNode(true);
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const FEED_EVENTS = Number(find("main").dataset.feedEvents);
const FINISHED_FEEDS = 50;
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

function setBadge(badge, status, text = status.replace("_", " ")) {
  badge.className = "badge";
  badge.classList.add(status.replace(/\W/g, "_"));
  badge.textContent = text;
}

function ensure(map, key, create) {
  if (!map.has(key)) map.set(key, create());
  return map.get(key);
}

class Checks {
  badges = new Map();

  constructor(row) {
    this.row = row;
  }

  show({ text, status = "running" }) {
    this.row.hidden = false;
    const badge = ensure(this.badges, text, () => this.row.appendChild(make("span")));
    setBadge(badge, status, `${text}: ${status.replace("_", " ")}`);
  }
}

class Pane {
  node = clone("pane");
  feed = find(".feed", this.node);
  checks = new Checks(find(".checks", this.node));
  figures = {};
  started = null; // set while the agent works
  following = true;

  constructor(agent) {
    find(".who", this.node).textContent = agent;
    this.feed.onscroll = () => {
      this.following = this.feed.scrollHeight - this.feed.scrollTop - this.feed.clientHeight < 40;
    };
  }

  start({ text, time }) {
    if (text) find(".who", this.node).textContent = text;
    setBadge(find(".badge", this.node), "running", "working");
    this.started = time || Date.now() / 1000;
    this.figures = {};
    this.count({});
    this.tick();
  }

  finish(event) {
    setBadge(find(".badge", this.node), event.status ?? "finished");
    this.count(event);
    this.tick(event.seconds);
    this.started = null;
  }

  tick(seconds = this.started && Date.now() / 1000 - this.started) {
    if (seconds === null) return;
    const whole = Math.max(0, Math.floor(seconds));
    find(".clock", this.node).textContent = `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
  }

  count(event) {
    const { commands, context_tokens, output_tokens, cost_usd } = Object.assign(this.figures, event);
    const parts = [
      commands !== undefined && `${commands} command${commands === 1 ? "" : "s"}`,
      context_tokens !== undefined && `${compact.format(context_tokens)} tokens read`,
      output_tokens !== undefined && `${compact.format(output_tokens)} written`,
      cost_usd !== undefined && `$${cost_usd.toFixed(2)}`,
    ];
    find(".figures", this.node).textContent = parts.filter(Boolean).join(" · ") || "no tokens reported";
  }

  add({ kind, text, status }) {
    const item = make("li", { className: status === "failed" ? `${kind} red` : kind, textContent: text });
    item.dataset.kind = kind;
    this.feed.append(item);
    if (this.feed.childElementCount > FEED_EVENTS) this.feed.firstElementChild.remove();
  }

  follow() {
    if (this.following) this.feed.scrollTop = this.feed.scrollHeight;
  }
}

class Race {
  node = clone("race");
  base = new Checks(find(".base", this.node));
  panes = new Map();
  judges = new Map();
  state = "waiting";

  constructor(button) {
    this.button = button;
    find("h1", this.node).textContent = find("b", button).textContent;
  }

  pane(agent) {
    return ensure(this.panes, agent, () => {
      const pane = new Pane(agent);
      // In order of name, so that an agent keeps its side in every race.
      const next = [...this.panes.keys()].sort().find((other) => other > agent);
      find(".panes", this.node).insertBefore(pane.node, this.panes.get(next)?.node ?? null);
      return pane;
    });
  }

  take(event) {
    const { kind, agent, text } = event;
    if (kind === "race_started") this.start(text);
    else if (kind === "race_finished") this.finish(event);
    else if (kind === "phase") this.enter(text);
    else if (kind === "judge") this.hear(event);
    else if (kind === "check") (agent ? this.pane(agent).checks : this.base).show(event);
    else if (!agent) return;
    else if (kind === "agent_started") this.pane(agent).start(event);
    else if (kind === "agent_finished") this.pane(agent).finish(event);
    else if (kind === "usage") this.pane(agent).count(event);
    else this.pane(agent).add(event);
  }

  start(prompt) {
    find(".prompt", this.node).textContent = prompt;
    this.enter("preflight");
  }

  enter(phase, state = "running", words = phase) {
    this.state = this.button.className = state;
    find("small", this.button).textContent = words;
    const step = phase === "retries" ? "verdict" : phase;
    for (const item of find(".phases", this.node).children) {
      item.ariaCurrent = item.textContent === step ? "step" : null;
    }
  }

  hear({ agent, text, status = "running" }) {
    const card = ensure(this.judges, agent, () => find(".judges", this.node).appendChild(clone("judge")));
    find("b", card).textContent = `Judge ${agent}`;
    setBadge(find(".badge", card), status);
    if (text) card.append(make("p", { className: "text", textContent: `→ ${text}` }));
  }

  finish({ text, status = "passed" }) {
    this.enter("verdict", status, `${status}: ${text}`);
    Object.assign(find(".result", this.node), { hidden: false, textContent: text, className: `callout result ${status}` });
    for (const pane of this.panes.values()) if (pane.started) pane.finish({ status: "stopped" });
    finished.push(this);
    for (const pane of finished.at(-FINISHED_FEEDS)?.panes.values() ?? []) pane.feed.replaceChildren();
  }
}

const buttons = new Map([...find("nav").children].map((button) => [button.dataset.race, button]));
const races = new Map();
const finished = [];
let shown = null;
let chosen = null; // until the user picks a race, the page follows one that is running
let latest = null;
let drawing = false;

function race(id) {
  return ensure(races, id, () => new Race(ensure(buttons, id, () => addButton(id))));
}

function addButton(id) {
  const button = make("button", { type: "button" });
  button.dataset.race = id;
  button.append(make("b", { textContent: id }), make("small"));
  find("nav").hidden = buttons.size === 0;
  return find("nav").appendChild(button);
}

function draw() {
  drawing = false;
  const running = shown?.state === "running" ? shown : [...races.values()].find((each) => each.state === "running");
  const next = chosen ?? running ?? latest ?? shown;
  if (next && next !== shown) {
    if (shown) shown.button.ariaCurrent = null;
    shown = next;
    shown.button.ariaCurrent = "true";
    find("#stage").replaceChildren(shown.node);
  }
  for (const pane of shown?.panes.values() ?? []) pane.follow();
  if (buttons.size > 1) find("#tally").textContent = `${finished.length} of ${buttons.size} races ended`;
}

find("nav").onclick = ({ target }) => {
  const button = target.closest("button");
  if (button) chosen = race(button.dataset.race);
  draw();
};

const clock = setInterval(() => shown?.panes.forEach((pane) => pane.tick()), 250);
const source = new EventSource("events");
let connected = false;

source.onopen = () => {
  // A new connection starts from the beginning, and so must the page.
  if (connected) location.reload();
  connected = true;
  setBadge(find("#connection"), "running", "live");
};
source.onerror = () => {
  clearInterval(clock);
  setBadge(find("#connection"), "error", "pytest is not answering");
};
source.onmessage = ({ data }) => {
  const event = JSON.parse(data);
  latest = race(event.race);
  latest.take(event);
  if (!drawing) requestAnimationFrame(draw);
  drawing = true;
};
source.addEventListener("end", ({ data }) => {
  source.close();
  clearInterval(clock);
  setBadge(find("#connection"), "ended", "the run has ended");
  if (data === "report") location.replace("report");
});

if (buttons.size) latest = race(buttons.keys().next().value);
draw();
