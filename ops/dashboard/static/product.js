// What the crawl yields: the outcomes of its URLs, languages, skipped pages and recent texts.

import { byId, count, element, fill, isInUse, keyed } from "./elements.js";

const MOST_LANGUAGES = 6;
const TONES = {
  fetched: "good",
  "not-modified": "good",
  failed: "bad",
  "tls-error": "bad",
  "http-error": "warn",
};
const HARMLESS_SKIPS = ["duplicate", "unchanged", "language", "dropped"];
const languageNames = new Intl.DisplayNames("en", { type: "language" });

let shownTexts = [];

export function showProduct({ report, texts, meanings }) {
  const outcomes = Object.entries(report?.outcomes ?? {});
  showBars(
    "outcomes",
    outcomes.map(([name, number]) => ({ name, number, tone: TONES[name] ?? "quiet" })),
    "No URL has ended yet.",
  );
  const skips = Object.entries(report?.skipped ?? {}).map(([name, number]) => {
    const tone = HARMLESS_SKIPS.includes(name) ? "quiet" : "warn";
    return { name, number, tone, meaning: meanings[name] };
  });
  const pages = skips.reduce((sum, skip) => sum + skip.number, report?.documents);
  showBars("skipped", skips, "None so far.", pages);
  showBars("languages", languageBars(report?.languages ?? {}), "No document yet.");
  showTexts(texts, report?.documents);
}

function languageBars(languages) {
  const all = Object.entries(languages);
  const named = all.filter(([code]) => code !== "other").slice(0, MOST_LANGUAGES);
  const rest = all.filter((each) => !named.includes(each)).reduce((sum, [, n]) => sum + n, 0);
  const bars = named.map(([code, number]) => {
    const name = /^[a-z]{2,3}$/.test(code) ? languageNames.of(code) : code;
    return { name, number, tone: code === "unknown" ? "quiet" : "live" };
  });
  return rest ? [...bars, { name: "other", number: rest, tone: "quiet" }] : bars;
}

function showBars(id, bars, whenEmpty, full = Math.max(...bars.map((bar) => bar.number))) {
  const items = bars.map(({ name, number, tone, meaning }) => {
    const meter = element("span", `meter ${tone}`);
    meter.style.width = `${(100 * number) / full}%`;
    const cells = [name, meter, count(number)].map((content) => element("span", "", content));
    if (meaning) cells.push(element("small", "", meaning));
    return keyed(name, element("li", "", ...cells));
  });
  fill(byId(id), items.length ? items : [element("li", "empty", whenEmpty)]);
}

// A text that is being read stays in its place, and newer ones take the other places.
function showTexts(latest, documents) {
  const items = byId("texts").children;
  const isRead = (n) => items[n].querySelector("details").open || isInUse(items[n]);
  const read = shownTexts.map((text, n) => (isRead(n) ? text : null));
  const others = latest.filter((text) => !read.some((each) => each?.url === text.url));
  shownTexts = [...read.map((text) => text ?? others.shift()), ...others]
    .filter(Boolean)
    .slice(0, Math.max(latest.length, read.findLastIndex(Boolean) + 1));
  const empty = element("li", "empty", documents ? "The latest pages gave no text." : "No text yet.");
  fill(byId("texts"), shownTexts.length ? shownTexts.map(textItem) : [empty]);
}

function textItem({ url, title, language, words, text, is_cut }) {
  const facts = [language, words && `${count(words)} words`].filter(Boolean).join(", ");
  const body = text.replace(/^#+ .*\n+/, "");
  const summary = element(
    "summary",
    "",
    element("strong", "", title || "No title"),
    element("small", "", facts),
    element("span", "url", url),
    element("span", "opening", body.slice(0, 300)),
  );
  const whole = element("pre", "", is_cut ? `${text}…` : text);
  for (const part of [whole, summary.firstChild, summary.lastChild]) part.dir = "auto";
  return keyed(url, element("li", "", element("details", "", summary, whole)));
}
