/** Behaviour that the dashboard's pages ask for with data attributes. */

import { element, notice } from "./elements.js";
import { barWithin, follow, takeMessages } from "./following.js";

/** @param {HTMLElement} holder @param {string} address */
async function fill(holder, address) {
  const text = await (await follow(address, barWithin(holder))).text();
  if (text !== shown.get(holder)) {
    shown.set(holder, text);
    holder.innerHTML = text;
    activate(holder);
    holder.dispatchEvent(new Event("loaded", { bubbles: true }));
  }
}

/** @type {WeakMap<HTMLElement, string>} */
const shown = new WeakMap();

/** @param {HTMLElement} holder */
async function load(holder) {
  try {
    await fill(holder, holder.dataset.load);
  } catch (error) {
    holder.replaceChildren(notice("bad", `This part did not load. ${error.message}`));
  }
  holder.removeAttribute("aria-busy");
}

/** @param {HTMLElement} holder */
async function keepFresh(holder) {
  const stale = notice("warn", "These numbers have stopped updating. Reload if it lasts.");
  while (holder.isConnected) {
    await new Promise((resolve) => setTimeout(resolve, 1000 * Number(holder.dataset.every ?? 5)));
    if (document.hidden || holder.querySelector(":focus-visible")) continue;
    try {
      await fill(holder, holder.dataset.refresh);
      stale.remove();
    } catch {
      holder.before(stale);
    }
  }
}

/** @param {ParentNode} root */
function activate(root) {
  root.querySelectorAll("[data-load]").forEach(load);
  root.querySelectorAll("[data-refresh]").forEach(keepFresh);
}

/** @param {HTMLElement} button */
async function copy(button) {
  const source = button.dataset.copy ? document.getElementById(button.dataset.copy) : button.previousElementSibling;
  if (source.select) source.select();
  else getSelection().selectAllChildren(source);
  // The clipboard is closed to pages on plain HTTP, and then the text stays selected.
  const copied = await navigator.clipboard?.writeText(source.textContent).then(
    () => true,
    () => false,
  );
  button.textContent = copied ? "Copied" : "Selected";
  setTimeout(() => (button.textContent = "Copy"), 2000);
}

/** Sends a form whose work may be long, and shows how far that has got. @param {HTMLFormElement} form */
async function submitFollowed(form) {
  form.querySelector(".notice.bad")?.remove();
  const bar = element("progress", { ariaLabel: "Progress" });
  const tell = (share) => {
    bar.value = share;
    form.append(bar);
  };
  try {
    const reply = await follow(form.action, tell, { method: "POST", body: new FormData(form) });
    location.assign(reply.headers.get("Location") ?? reply.url);
  } catch (error) {
    form.append(notice("bad", error.message));
    form.ariaBusy = null;
  }
  bar.remove();
}

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-copy]")) copy(target);
  if (target.matches("[data-back]")) history.back();
});

document.addEventListener("change", ({ target }) => {
  if (target.dataset.mostBytes) {
    const most = Number(target.dataset.mostBytes);
    const size = [...target.files].reduce((sum, file) => sum + file.size, 0);
    target.setCustomValidity(size > most ? `The most that can be sent is ${most / 2 ** 20} MB.` : "");
  }
  if (target.matches("select, [type=checkbox], [type=radio]") && target.form?.matches("[data-autosubmit]")) {
    target.form.requestSubmit();
  }
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  const question = event.submitter?.dataset.confirm ?? form.dataset.confirm;
  if (event.defaultPrevented) return;
  if (form.ariaBusy === "true" || (question && !confirm(question))) event.preventDefault();
  else if (form.matches("[data-busy]")) {
    form.ariaBusy = "true";
    if (form.dataset.busy !== "followed") return;
    event.preventDefault();
    submitFollowed(form);
  }
});

addEventListener("pageshow", () => {
  document.querySelectorAll("form[data-busy]").forEach((form) => (form.ariaBusy = null));
});

activate(document);
document.getElementById("content").prepend(...takeMessages().map((text) => notice("good", text)));
