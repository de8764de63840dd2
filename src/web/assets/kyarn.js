// The pages work without this script. It refreshes them in place, and adds keys, the theme switch and Kill.
"use strict";

const REFRESH_MILLIS = 3000;
const root = document.documentElement;
const find = (selector) => document.querySelector(selector);
let latestRequest = 0;

if (localStorage.theme) root.dataset.theme = localStorage.theme;

// Makes `old` like `fresh` and keeps its nodes, so that focus, selection and typing survive.
function morph(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeName !== fresh.nodeName) return old.replaceWith(fresh);
  if (old.nodeType !== Node.ELEMENT_NODE) return void (old.nodeValue = fresh.nodeValue);
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  if (old.matches("input") && old !== document.activeElement) old.value = fresh.value;
  const [oldChildren, freshChildren] = [[...old.childNodes], [...fresh.childNodes]];
  freshChildren.forEach((child, at) => (oldChildren[at] ? morph(oldChildren[at], child) : old.append(child)));
  oldChildren.slice(freshChildren.length).forEach((child) => child.remove());
}

function show(page) {
  const row = document.activeElement.closest("[data-row]");
  const key = row?.dataset.row;
  morph(find("main"), page.querySelector("main"));
  document.title = page.title;
  // The focused row may have moved.
  if (row && row.dataset.row !== key) find(`[data-row="${CSS.escape(key)}"] .lead`)?.focus({ preventScroll: true });
}

function notify(text) {
  Object.assign(find("#notice"), { textContent: text, hidden: !text });
}

async function refresh() {
  const request = ++latestRequest;
  try {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(60000) });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (request !== latestRequest) return;
    if (response.status >= 500 || !page.querySelector("main")) {
      throw new Error(page.querySelector("#failure")?.textContent ?? `the server answers ${response.status}`);
    }
    show(page);
    notify("");
  } catch (error) {
    const cause = error instanceof TypeError ? "kyarn serve does not answer" : error.message;
    if (request === latestRequest) notify(`This page is out of date: ${cause}`);
  }
}

async function keepRefreshing() {
  const isLive = find("#live").ariaPressed === "true";
  if (isLive && !document.hidden && !find("[data-still]")) await refresh();
  setTimeout(keepRefreshing, REFRESH_MILLIS);
}

async function kill({ kill: id, name }) {
  if (!confirm(`Kill ${name}?`)) return;
  const response = await fetch(`/ws/v1/cluster/apps/${id}/state`, { method: "PUT", body: '{"state": "KILLED"}' });
  if (!response.ok) alert((await response.json()).RemoteException.message);
  await refresh();
}

function switchTheme() {
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.theme = root.dataset.theme = isDark ? "light" : "dark";
}

function stepRow(step) {
  const rows = [...document.querySelectorAll("[data-row]")];
  const at = rows.indexOf(document.activeElement.closest("[data-row]"));
  rows[Math.max(at + step, 0)]?.querySelector(".lead").focus();
}

document.addEventListener("click", (event) => {
  const target = event.target.closest("a, button");
  if (!target || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  if (target.id === "theme") switchTheme();
  else if (target.id === "live") target.ariaPressed = String(target.ariaPressed !== "true");
  else if (target.dataset.kill) kill(target.dataset).catch(() => notify("kyarn serve does not answer"));
  else if (target.matches("main a") && target.pathname === location.pathname) {
    // Sorting, paging and folding stay on the page, so that the focus does too.
    event.preventDefault();
    history.pushState(null, "", target.href);
    refresh();
  }
});

document.addEventListener("input", ({ target }) => {
  if (target.id !== "search") return;
  history.replaceState(null, "", `?${new URLSearchParams(new FormData(target.form))}`);
  refresh();
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") document.activeElement.blur();
  if (event.target.matches("input") || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "/" && find("#search")) {
    event.preventDefault();
    find("#search").focus();
  } else if (event.key === "j" || event.key === "k") stepRow(event.key === "j" ? 1 : -1);
  else find(`[data-key="${CSS.escape(event.key)}"]`)?.click();
});

addEventListener("popstate", refresh);
addEventListener("DOMContentLoaded", () => setTimeout(keepRefreshing, REFRESH_MILLIS));
