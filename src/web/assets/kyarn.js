// The pages work without this script. It refreshes them in place, and adds keys, the theme switch and Kill.
"use strict";

const REFRESH_MILLIS = 3000;
const root = document.documentElement;
const find = (selector) => document.querySelector(selector);
let pending = null;

if (localStorage.theme) root.dataset.theme = localStorage.theme;

// Makes `old` like `fresh` and keeps its nodes, so that focus, selection and typing survive.
function morph(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeName !== fresh.nodeName) return old.replaceWith(fresh);
  if (old.nodeType !== Node.ELEMENT_NODE) return void (old.nodeValue = fresh.nodeValue);
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  const [oldChildren, freshChildren] = [[...old.childNodes], [...fresh.childNodes]];
  freshChildren.forEach((child, at) => (oldChildren[at] ? morph(oldChildren[at], child) : old.append(child)));
  oldChildren.slice(freshChildren.length).forEach((child) => child.remove());
}

// The address says what is shown, so the filters follow it even while one has the focus.
function setFilters() {
  const query = new URLSearchParams(location.search);
  for (const control of document.querySelectorAll(".search :is(#search, select)")) {
    const value = query.get(control.name) ?? "";
    if (control.value !== value) control.value = value;
  }
}

function show(page) {
  const row = document.activeElement.closest("[data-row]");
  const key = row?.dataset.row;
  morph(find("main"), page.querySelector("main"));
  setFilters();
  document.title = page.title;
  // The focused row may have moved.
  if (row && row.dataset.row !== key) find(`[data-row="${CSS.escape(key)}"] .lead`)?.focus({ preventScroll: true });
}

function say(place, text, isBad = false) {
  Object.assign(find(place), { textContent: text, hidden: !text, className: isBad ? "bad" : "" });
}

// Each request calls off the one before it, so a slow reply never replaces a later one.
async function refresh() {
  pending?.abort();
  const request = (pending = new AbortController());
  try {
    const response = await fetch(location.href, { signal: AbortSignal.any([request.signal, AbortSignal.timeout(60000)]) });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (request !== pending) return;
    if (response.status >= 500 || !page.querySelector("main")) {
      throw new Error(page.querySelector("#failure")?.textContent ?? `the server answers ${response.status}`);
    }
    show(page);
    say("#notice", "");
  } catch (error) {
    const cause = error instanceof TypeError ? "kyarn serve does not answer" : error.message;
    if (request === pending) say("#notice", `This page is out of date: ${cause}`);
  } finally {
    if (request === pending) pending = null;
  }
}

// What is shown is dimmed until it is what the address asks for.
function followAddress() {
  setFilters();
  find("main").ariaBusy = "true";
  return refresh();
}

async function keepRefreshing() {
  // A kill is followed to its end, and a page that is out of date is tried again, even if the page is not live.
  const isWanted = localStorage.live !== "false" || find("[data-kill]:disabled") || !find("#notice").hidden;
  if (isWanted && !pending && !document.hidden && !find("[data-still]")) await refresh();
  setTimeout(keepRefreshing, REFRESH_MILLIS);
}

function showLive() {
  const isLive = localStorage.live !== "false";
  Object.assign(find("#live"), { ariaPressed: String(isLive), title: isLive ? "Refreshes every few seconds" : "Does not refresh" });
}

async function kill({ kill: id, name }) {
  if (!confirm(`Kill ${name}?`)) return;
  say("#outcome", `Asking to kill ${name}…`);
  try {
    const response = await fetch(`/ws/v1/cluster/apps/${id}/state`, { method: "PUT", body: '{"state": "KILLED"}' });
    const answer = await response.json();
    if (!response.ok) throw new Error(answer.RemoteException.message);
    say("#outcome", response.status === 202 ? `The kill of ${name} is accepted.` : `${name} had already ended as ${answer.state}.`);
  } catch (error) {
    const cause = error instanceof TypeError ? "kyarn serve does not answer" : error.message;
    say("#outcome", `The kill of ${name} failed: ${cause}`, true);
  }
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
  else if (target.id === "live") {
    localStorage.live = String(localStorage.live === "false");
    showLive();
  } else if (target.dataset.kill) kill(target.dataset);
  else if (target.matches("main a") && target.pathname === location.pathname) {
    // Sorting, paging and folding stay on the page, so that the focus does too.
    event.preventDefault();
    history.pushState(null, "", target.href);
    const list = target.closest(".pager")?.closest(".card");
    followAddress().then(() => list?.scrollIntoView());
  }
});

document.addEventListener("input", ({ target }) => {
  if (!target.closest(".search")) return;
  // The rest comes from the address, since the form may be that of an earlier one.
  const address = new URL(location.href);
  address.searchParams.delete("page");
  if (target.value) address.searchParams.set(target.name, target.value);
  else address.searchParams.delete(target.name);
  history[target.id === "search" ? "replaceState" : "pushState"](null, "", address);
  followAddress();
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") document.activeElement.blur();
  if (event.target.matches("input, select") || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "/" && find("#search")) {
    event.preventDefault();
    find("#search").focus();
  } else if (event.key === "j" || event.key === "k") stepRow(event.key === "j" ? 1 : -1);
  else find(`[data-key="${CSS.escape(event.key)}"]`)?.click();
});

addEventListener("popstate", () => find("[data-still]") || followAddress());
addEventListener("pageshow", (event) => {
  showLive();
  setFilters();
  if (event.persisted && !find("[data-still]")) followAddress();
});
addEventListener("DOMContentLoaded", () => {
  showLive();
  setTimeout(keepRefreshing, REFRESH_MILLIS);
});
