// Asks for the crawl's state every second, and shows it.

import { showHistory } from "./chart.js";
import { byId, clock, count, element, fill, rate, write } from "./elements.js";
import { showProduct } from "./product.js";
import { showDomains, showLetters } from "./tables.js";

const POLL_MILLISECONDS = 1000;
const BEHIND = 400; // records
const STAGES = {
  seeds: "takes in new seeds",
  frontier: "decides what is next",
  fetch: "requests pages, by lease",
  extract: "finds the text",
  store: "writes each text once",
  retry: "holds failed URLs",
  links: "finds more URLs",
  rank: "sets priorities",
};
const STATES = {
  starting: ["Starting", "quiet"],
  crawling: ["Crawling", "live"],
  extracting: ["Extracting", "live"],
  paused: ["Paused", "warn"],
  "held-up": ["Held up", "bad"],
  stopping: ["Stopping", "quiet"],
  "not-running": ["Not running", "warn"],
  done: ["Done", "good"],
};

let figuresAt = null;

function showState(state, tone, problem = "") {
  write("state", state);
  byId("state").className = `pill ${tone}`;
  document.title = `${state} · spotcrawl`;
  const since = figuresAt ? ` These figures are from ${clock(figuresAt)}.` : "";
  write("notice", problem && `${problem}${since} This page keeps trying.`);
  byId("notice").hidden = !problem;
  byId("notice").classList.toggle("calm", tone === "quiet");
  document.body.classList.toggle("stale", Boolean(problem));
}

function stageCard(name, report) {
  const stage = report?.stages[name];
  const needed = stage && !report.done && name !== "rank";
  const processes = stage?.running
    ? element("span", "", `${stage.running} running`)
    : element("span", "", stage && !stage.mark ? "not running" : "");
  const behind = needed && name !== "retry" && stage.lag >= BEHIND;
  const lag = element("span", behind ? "warn" : "", `lag ${stage ? count(stage.lag) : "–"}`);
  const tone = stage?.mark ? STATES[report.state][1] : "";
  return element(
    "li",
    `stage ${name} ${stage?.running ? "on" : "off"} ${tone && `marked-${tone}`}`,
    element("h3", "", name),
    element("p", "rate", stage ? rate(stage.rate) : "–", element("small", "", "/s")),
    tone ? element("p", `mark ${tone}`, stage.mark) : element("p", "role", STAGES[name]),
    element("p", "figures", lag, processes),
  );
}

function showWaiting(report) {
  // The reasons quote commands in backticks.
  const parts = (why) => why.split("`").map((text, n) => (n % 2 ? element("code", "", text) : text));
  const reasons = report?.waiting_for ?? [];
  const nothing = element("li", "empty", report ? "Nothing: the crawl is done." : "Not known yet.");
  const items = reasons.map((why) => element("li", "", ...parts(why)));
  fill(byId("waiting"), items.length ? items : [nothing]);
}

function show(state) {
  const { report, problem } = state;
  figuresAt = report?.at;
  if (!state.has_crawl) showState("No crawl yet", "quiet", problem);
  else if (problem) showState("No contact", "bad", problem);
  else showState(...(STATES[report?.state] ?? ["Connecting", "quiet"]));
  write("name", state.name);
  for (const id of ["pages", "documents", "queued", "retrying", "errors"]) {
    write(id, report ? count(report[id]) : "–");
  }
  write("pages_per_second", report ? rate(report.pages_per_second) : "–");
  write("letter_count", report ? count(state.letter_count) : "–");
  fill(byId("pipeline"), Object.keys(STAGES).map((name) => stageCard(name, report)));
  showWaiting(report);
  showProduct(state);
  showHistory(state.history);
  showDomains(report?.domains ?? [], state.some_domains);
  showLetters(state.letters, state.letter_count, state.place_flags);
}

async function poll() {
  const state = await fetch("state.json", { signal: AbortSignal.timeout(10_000) })
    .then((response) => response.json())
    .catch(() => null);
  setTimeout(poll, POLL_MILLISECONDS);
  if (state) show(state);
  else showState("No contact", "bad", "The dashboard's server does not answer.");
}

poll();
