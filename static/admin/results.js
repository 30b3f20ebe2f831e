/** Loads the results a part at a time, so that the slow ones never hold up the charts. */

import { notice } from "./elements.js";
import { barWithin, follow } from "./following.js";

const STILL_WORKING = 202;
const PAUSE_MS = 1000;
const NO_CHART = "This chart did not load. Its numbers are below.";

/** @param {HTMLElement} holder */
async function load(holder) {
  try {
    while ((await fill(holder)) === STILL_WORKING) {
      await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    }
  } catch (error) {
    holder.replaceChildren(notice("bad", `This part did not load. ${error.message}`));
  }
  for (const template of holder.querySelectorAll(".chart > template")) {
    const folded = template.closest("details");
    if (folded) folded.addEventListener("toggle", () => drawSlow(template), { once: true });
    else await drawSlow(template);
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

/** Fetches a chart that may take seconds, with a bar. @param {HTMLTemplateElement} template */
async function drawSlow(template) {
  const figure = template.parentElement;
  const [narrow, wide] = template.content.querySelectorAll("source, img");
  const [used, key] = matchMedia(narrow.media).matches ? [narrow, "srcset"] : [wide, "src"];
  try {
    const reply = await follow(used.getAttribute(key), barWithin(figure));
    used.setAttribute(key, URL.createObjectURL(await reply.blob()));
    template.replaceWith(template.content);
  } catch {
    template.replaceWith(notice("bad", NO_CHART));
  }
  figure.querySelector(".loading").remove();
}

document.addEventListener(
  "error",
  ({ target }) => {
    const chart = target.closest?.(".chart picture");
    chart?.replaceWith(notice("bad", NO_CHART));
  },
  true,
);

document.querySelectorAll("[data-results]").forEach(load);
