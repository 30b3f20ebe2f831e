/** Small pieces of page that the dashboard's scripts make. */

/** @param {string} tag @param {object} properties */
export const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

/** @param {"good" | "warn" | "bad"} kind @param {string} textContent */
export function notice(kind, textContent) {
  const role = kind === "good" ? "status" : "alert";
  return element("p", { className: `notice ${kind}`, textContent, role });
}
