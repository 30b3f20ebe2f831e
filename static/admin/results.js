/** Loads the results a part at a time, so that the slow ones never hold up the charts. */

import { notice } from "./elements.js";
import { barWithin, follow } from "./following.js";

const STILL_WORKING = 202;
const PAUSE_MS = 1000;

/** @param {HTMLElement} holder */
async function load(holder) {
  try {
    while ((await fill(holder)) === STILL_WORKING) {
      await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    }
  } catch (error) {
    holder.replaceChildren(notice("bad", `This part did not load. ${error.message}`));
  }
  holder.removeAttribute("aria-busy");
  const charts = [...holder.querySelectorAll("img:not([loading=lazy])")];
  await Promise.allSettled(charts.map((chart) => chart.decode()));
  for (const later of holder.querySelectorAll("[data-results]")) await load(later);
}

/** @param {HTMLElement} holder */
async function fill(holder) {
  const reply = await follow(holder.dataset.results, barWithin(holder));
  const text = await reply.text();
  const progress = holder.querySelector("[data-progress]");
  if (progress && reply.status === STILL_WORKING) {
    // Only the bar changes, so that the switches keep their focus.
    const fresh = new DOMParser().parseFromString(text, "text/html");
    progress.replaceWith(fresh.querySelector("[data-progress]"));
  } else {
    holder.innerHTML = text;
  }
  return reply.status;
}

document.addEventListener(
  "error",
  ({ target }) => {
    const chart = target.closest?.(".chart picture");
    chart?.replaceWith(notice("bad", "This chart did not load. Its numbers are below."));
  },
  true,
);

document.querySelectorAll("[data-results]").forEach(load);
