// Follows a run's log, and holds only the last part of it.
import { ask } from "./server.js";

const mostBytes = 256 << 10;

/** @returns {HTMLPreElement | null} */
const shown = () => document.querySelector("#log pre");

/** Opens the log at the failure, or else at its end. A part that was asked for opens at its start. */
export function openLog() {
  const log = shown();
  if (!log || "opened" in log.dataset) return;
  log.dataset.opened = "";
  if (!new URLSearchParams(location.search).has("from")) toEnd(log);
}

/** @param {HTMLPreElement} log */
function toEnd(log) {
  const failure = document.getElementById("failed") && [...log.querySelectorAll(".failure")].at(-1);
  log.scrollTop = failure ? failure.offsetTop - log.clientHeight / 2 : log.scrollHeight;
}

/** @returns {Promise<boolean>} whether more may come */
export async function followLog() {
  const log = shown();
  if (!log?.dataset.more) return false;
  const { page } = await ask(log.dataset.more);
  const part = page.querySelector("pre"), links = page.querySelector("nav");
  const continues = part.dataset.from === log.dataset.to && part.dataset.to - log.dataset.from <= mostBytes;
  const atEnd = log.scrollTop + log.clientHeight >= log.scrollHeight - 40;
  if (continues) {
    log.append(...part.childNodes);
    // The links are for where the shown part begins, which has not moved.
    links.querySelectorAll("a").forEach(link => link.remove());
    links.lastElementChild.textContent = links.lastElementChild.textContent.replace(/,.*/, "");
    const old = log.previousElementSibling;
    old.querySelectorAll(":scope > span").forEach(span => span.remove());
    old.prepend(...links.children);
  } else {
    log.replaceChildren(...part.childNodes);
    log.dataset.from = part.dataset.from;
    log.previousElementSibling.replaceWith(links);
  }
  log.dataset.to = part.dataset.to;
  log.dataset.more = part.dataset.more ?? "";
  if (atEnd || !continues) toEnd(log);
  return log.dataset.more !== "";
}
