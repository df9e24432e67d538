"use strict";
const find = (selector, root = document) => root.querySelector(selector);
const clone = (id) => find(`template#${id}`).content.firstElementChild.cloneNode(true);
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const FEED_EVENTS = Number(find("main").dataset.feedEvents);
const FEED_EVENTS_WHILE_READ = 10 * FEED_EVENTS; // so that lines do not vanish under a reader who scrolled up
const FINISHED_FEEDS = 50;
const HUES = 8;
const SLACK_PIXELS = 4;
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

function setBadge(badge, status, text = status.replace("_", " ")) {
  badge.className = "badge";
  badge.classList.add(status.replace(/\W/g, "_"));
  badge.textContent = text;
}

// Colours go by the order of the names, as in the report. A pane has its agent's variable, so a newcomer can shift them.
const agents = [];
function colourOf(agent) {
  if (!agents.includes(agent)) agents.push(agent);
  for (const [place, name] of [...agents].sort().entries()) {
    document.body.style.setProperty(`--agent${agents.indexOf(name)}`, `var(--hue${place % HUES})`);
  }
  return `var(--agent${agents.indexOf(agent)})`;
}

function ensure(map, key, create) {
  if (!map.has(key)) map.set(key, create());
  return map.get(key);
}

// Scroll events cannot tell the reader's scrolling from ours, and come after more lines have arrived.
// So a feed and the race list remember where they were left, and compare before they move again.
class Feed {
  pending = [];
  following = true;
  leftAt = 0;

  constructor(list, resumeButton) {
    this.list = list;
    this.resumeButton = resumeButton;
    resumeButton.onclick = () => this.resume();
  }

  add({ kind, text, status }) {
    const item = make("li", { className: status === "failed" ? `${kind} red` : kind, textContent: text });
    item.dataset.kind = kind;
    this.pending.push(item);
    if (this.pending.length > FEED_EVENTS) this.pending.shift();
  }

  clear() {
    this.pending = [];
    this.list.replaceChildren();
  }

  resume() {
    this.following = true;
    this.leftAt = 0;
    this.draw();
  }

  draw() {
    const { list } = this;
    if (list.scrollHeight - list.scrollTop - list.clientHeight < SLACK_PIXELS) this.following = true;
    else if (list.scrollTop < this.leftAt - SLACK_PIXELS) this.following = false;

    list.append(...this.pending.splice(0));
    const most = this.following ? FEED_EVENTS : FEED_EVENTS_WHILE_READ;
    while (list.childElementCount > most) list.firstElementChild.remove();

    if (this.following) list.scrollTop = list.scrollHeight;
    this.leftAt = list.scrollTop;
    this.resumeButton.hidden = this.following;
  }
}

class RaceList {
  node = find("nav");
  buttons = new Map([...this.node.children].map((button) => [button.dataset.race, button]));
  following = true;
  leftAt = 0;

  button(id) {
    return ensure(this.buttons, id, () => {
      const button = make("button", { type: "button" });
      button.dataset.race = id;
      button.append(make("b", { textContent: id }), make("small"));
      this.node.hidden = this.buttons.size === 0;
      return this.node.appendChild(button);
    });
  }

  // The list is a column, or a row on a phone, so one of the two is always 0.
  get position() {
    return this.node.scrollTop + this.node.scrollLeft;
  }

  shows(button) {
    const list = this.node.getBoundingClientRect();
    const box = button.getBoundingClientRect();
    const margins = [box.top - list.top, list.bottom - box.bottom, box.left - list.left, list.right - box.right];
    return Math.min(...margins) > -SLACK_PIXELS;
  }

  follow(button) {
    if (this.shows(button)) this.following = true;
    else if (Math.abs(this.position - this.leftAt) > SLACK_PIXELS) this.following = false;
    else if (this.following) this.centre(button);
    this.leftAt = this.position;
  }

  // scrollIntoView would move the whole page too.
  centre(button) {
    this.node.scrollTop = button.offsetTop - (this.node.clientHeight - button.offsetHeight) / 2;
    this.node.scrollLeft = button.offsetLeft - (this.node.clientWidth - button.offsetWidth) / 2;
  }
}

class Checks {
  results = new Map();

  constructor(row) {
    this.row = row;
  }

  show({ text, status = "running" }) {
    this.row.hidden = false;
    const result = ensure(this.results, text, () => ({ badge: this.row.appendChild(make("span")) }));
    result.status = status;
    setBadge(result.badge, status, `${text}: ${status.replace("_", " ")}`);
  }

  stop() {
    for (const [text, { status }] of this.results) {
      if (status === "running") this.show({ text, status: "stopped" });
    }
  }
}

class Pane {
  node = clone("pane");
  feed = new Feed(find(".feed", this.node), find(".resume", this.node));
  checks = new Checks(find(".checks", this.node));
  figures = {};
  started = null; // set while the agent works

  constructor(agent) {
    find(".who", this.node).textContent = agent;
    this.node.style.setProperty("--hue", colourOf(agent));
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

  stop() {
    if (this.started) this.finish({ status: "stopped" });
    this.checks.stop();
  }

  tick(seconds = this.started && Date.now() / 1000 - this.started) {
    if (seconds === null) return;
    const whole = Math.max(0, Math.floor(seconds));
    find(".clock", this.node).textContent = `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
  }

  count(event) {
    const { commands, context_tokens, output_tokens, cost_usd } = Object.assign(this.figures, event);
    const parts = [];
    if (commands !== undefined) parts.push(`${commands} command${commands === 1 ? "" : "s"}`);
    if (context_tokens !== undefined) parts.push(`${compact.format(context_tokens)} tokens read`);
    if (output_tokens !== undefined) parts.push(`${compact.format(output_tokens)} written`);
    if (cost_usd !== undefined) parts.push(`$${cost_usd.toFixed(cost_usd > 0 && cost_usd < 0.01 ? 4 : 2)}`);
    find(".figures", this.node).textContent = parts.join(" · ") || "no tokens reported";
  }
}

class Race {
  node = clone("race");
  base = new Checks(find(".base", this.node));
  panes = new Map();
  judges = new Map();
  state = "waiting"; // then "running", and at last its outcome or "stopped"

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
    else if (kind === "waiting") this.setState("running", text);
    else if (kind === "judge") this.hear(event);
    else if (kind === "check") (agent ? this.pane(agent).checks : this.base).show(event);
    else if (!agent) return;
    else if (kind === "agent_started") this.pane(agent).start(event);
    else if (kind === "agent_finished") this.pane(agent).finish(event);
    else if (kind === "usage") this.pane(agent).count(event);
    else this.pane(agent).feed.add(event);
  }

  start(prompt) {
    find(".prompt", this.node).textContent = prompt;
    this.enter("preflight");
  }

  enter(phase) {
    this.setState("running", phase);
    this.markStep(phase === "retries" ? "verdict" : phase);
  }

  setState(state, words) {
    this.state = this.button.className = state;
    find("small", this.button).textContent = words;
  }

  markStep(step) {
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
    if (status === "stopped") {
      this.setState(status, status);
      this.showResult("Stopped before it had a verdict.");
    } else {
      this.setState(status, `${status}: ${text}`);
      this.markStep("verdict");
      this.showResult(text);
    }
    this.base.stop();
    for (const pane of this.panes.values()) pane.stop();
    for (const badge of this.node.querySelectorAll(".judges .running")) setBadge(badge, "stopped");
    over.push(this);
    for (const pane of over.at(-FINISHED_FEEDS)?.panes.values() ?? []) pane.feed.clear();
  }

  showResult(text) {
    const result = find(".result", this.node);
    result.hidden = false;
    result.textContent = text;
    result.className = `callout result ${this.state}`;
  }
}

const list = new RaceList();
const races = new Map();
const over = []; // the races that ended or were stopped, oldest first
let shown = null;
let chosen = null; // until the user picks a race, the page follows one that is running
let latest = null;
let drawing = false;

function race(id) {
  return ensure(races, id, () => new Race(list.button(id)));
}

function inState(state) {
  return [...races.values()].filter((each) => each.state === state);
}

function raceToShow() {
  if (chosen) return chosen;
  if (shown?.state === "running") return shown;
  return inState("running")[0] ?? latest;
}

function show(next) {
  if (shown) shown.button.ariaCurrent = null;
  shown = next;
  shown.button.ariaCurrent = "true";
  find("#stage").replaceChildren(shown.node);
  // A feed that was off the page has lost its scroll position.
  for (const pane of shown.panes.values()) pane.feed.resume();
}

function tally() {
  const stopped = inState("stopped").length;
  const ended = `${over.length - stopped} of ${list.buttons.size} races ended`;
  return stopped ? `${ended}, ${stopped} stopped` : ended;
}

function draw() {
  drawing = false;
  const next = raceToShow();
  if (!next) return;
  if (next !== shown) show(next);
  for (const pane of shown.panes.values()) pane.feed.draw();
  list.follow(shown.button);
  if (list.buttons.size > 1) find("#tally").textContent = tally();
}

function end() {
  for (const each of inState("running")) each.finish({ status: "stopped" });
  for (const id of list.buttons.keys()) {
    if (!races.has(id) || race(id).state === "waiting") find("small", list.button(id)).textContent = "not started";
  }
  draw();
  if (inState("stopped").length || over.length < list.buttons.size) setBadge(find("#connection"), "stopped");
  else setBadge(find("#connection"), "ended", "the run has ended");
}

list.node.onclick = ({ target }) => {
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
  if (event.kind === "score") {
    Object.assign(find("#score"), { textContent: event.text, hidden: false });
    return;
  }
  latest = race(event.race);
  latest.take(event);
  if (!drawing) requestAnimationFrame(draw);
  drawing = true;
};
source.addEventListener("end", ({ data }) => {
  source.close();
  clearInterval(clock);
  end();
  if (data === "report") location.replace("report");
});

if (list.buttons.size) latest = race(list.buttons.keys().next().value);
draw();
