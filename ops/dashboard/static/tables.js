// The domains, which can be searched and sorted, and the dead letters.

import { byId, count, element, fill, keyed, write } from "./elements.js";

const MOST_ROWS = 200;

let domains = [];
let order = null; // as the server sent them: the busiest first

export function showDomains(latest, areSome) {
  domains = latest;
  byId("some-domains").hidden = !areSome;
  drawDomains();
}

export function showLetters(letters, total, placeFlags) {
  const rows = letters.map((letter) => {
    const cells = [
      element("td", "quiet", new Date(letter.at * 1000).toLocaleString("sv")),
      element("td", "", letter.stage),
      element("td", "long", letter.subject),
      element("td", "long quiet", letter.reason),
    ];
    return keyed(`${letter.at} ${letter.stage} ${letter.subject}`, element("tr", "", ...cells));
  });
  fillTable("letters", rows, "None. What no stage can handle is listed here.");
  const some = total > letters.length ? `the newest ${letters.length} of ${count(total)}; ` : "";
  const hint = `spotcrawl dlq replay${placeFlags} sends them round again`;
  write("letter-note", total ? some + hint : "");
}

function fillTable(id, rows, whenEmpty) {
  const empty = element("td", "empty", whenEmpty);
  empty.colSpan = byId(id).tHead.rows[0].cells.length;
  fill(byId(id).tBodies[0], rows.length ? rows : [keyed("", element("tr", "", empty))]);
}

const steering = (domain) => domain.state || (domain.throttle ? `throttled ${domain.throttle} s` : "");

// The host of a pasted URL or name, in the form that the crawl uses.
function hostIn(word) {
  try {
    return new URL(word.includes("://") ? word : `http://${word}`).hostname.replace(/\.$/, "");
  } catch {
    return "";
  }
}

function drawDomains() {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  const hosts = words.map(hostIn);
  const found = domains.filter((domain) => {
    const text = `${domain.domain} ${steering(domain)} ${domain.last_error}`.toLowerCase();
    const isItsHost = (host) => `.${host}`.endsWith(`.${domain.domain}`);
    return words.every((word, n) => text.includes(word) || isItsHost(hosts[n]));
  });
  if (order) {
    const { by, sign } = order;
    found.sort((a, b) => sign * ((a[by] > b[by]) - (a[by] < b[by])));
  }
  const rows = found.slice(0, MOST_ROWS).map(rowOf);
  fillTable("domains", rows, domains.length ? "No domain matches." : "No domains yet.");
  const some = rows.length < domains.length ? `${rows.length} of ` : "";
  write("domain-count", domains.length ? some + count(domains.length) : "");
}

function rowOf(domain) {
  const name = element("td", "long", domain.domain);
  if (steering(domain)) name.append(" ", element("span", "pill warn", steering(domain)));
  const cells = [
    name,
    numberCell("fetched", domain.fetched),
    numberCell("queued", domain.queued),
    numberCell("requests", domain.requested),
    numberCell("errors", domain.errors, "bad"),
    numberCell("priority", domain.priority, domain.priority > 0 ? "good" : "warn"),
    element("td", "long quiet", domain.last_error),
  ];
  return keyed(domain.domain, element("tr", "", ...cells));
}

// A narrow window has no column heads, and shows the label beside the number.
function numberCell(label, value, tone = "") {
  const cell = element("td", `number ${value ? tone : "quiet"}`, count(value));
  cell.dataset.label = label;
  return cell;
}

byId("search").addEventListener("input", drawDomains);
const buttons = byId("domains").querySelectorAll("button");
for (const button of buttons) {
  button.addEventListener("click", () => {
    const by = button.dataset.by;
    order = { by, sign: order?.by === by ? -order.sign : by === "domain" ? 1 : -1 };
    for (const other of buttons) other.parentElement.ariaSort = null;
    button.parentElement.ariaSort = order.sign > 0 ? "ascending" : "descending";
    drawDomains();
  });
}
