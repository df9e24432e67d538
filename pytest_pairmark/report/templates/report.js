"use strict";
const main = document.querySelector("main");
const overview = document.querySelector("#overview");
const form = document.querySelector(".filter");

// The report reads without this script, so the controls that need it start hidden.
for (const control of document.querySelectorAll("button[hidden], form[hidden]")) control.hidden = false;

function adler32(text) {
  let [low, high] = [1, 0];
  for (const byte of new TextEncoder().encode(text)) {
    low = (low + byte) % 65521;
    high = (high + low) % 65521;
  }
  return high * 65536 + low;
}

// A page cannot ask whether a file exists. Its links to the run's files are relative, so it goes by its own folder.
function showStoredLinksIfInPlace() {
  const folders = decodeURIComponent(location.pathname).split("/").slice(0, -1);
  const here = [folders.at(-1), String(adler32(folders.join("/")))];
  if (main.dataset.homes?.split("/").some((home) => here.includes(home))) document.body.classList.add("in-place");
  else for (const link of document.querySelectorAll("a.stored")) link.remove();
}

async function savePng(button) {
  const svg = button.closest("section").querySelector("svg");
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(svg))}`;
  await image.decode();
  const canvas = document.createElement("canvas");
  canvas.width = svg.viewBox.baseVal.width;
  canvas.height = svg.viewBox.baseVal.height;
  canvas.getContext("2d").drawImage(image, 0, 0);
  const name = button.dataset.save.replace(/[^\p{L}\p{N}]+/gu, "-").slice(0, 60);
  const download = document.createElement("a");
  download.href = canvas.toDataURL();
  download.download = `pairmark-${name}.png`;
  download.click();
}

async function copy(button) {
  const command = button.previousElementSibling;
  getSelection().selectAllChildren(command);
  try {
    await navigator.clipboard.writeText(command.textContent);
    button.textContent = "Copied";
  } catch {
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

// The address of the task's race that fits the filter best, or null if the task does not fit.
// With repeats, one solved attempt is enough for the first agent, and one failed attempt for the second.
function fittingRace(row, { words, outcome, solver, misser }) {
  const text = row.textContent.toLowerCase();
  if (!words.toLowerCase().split(/\s+/).every((word) => text.includes(word))) return null;
  const races = (cell, selector) => [...cell.querySelectorAll(selector)].map((link) => link.hash);
  const conditions = [
    misser && races(row.cells[misser], ".mark.not_solved"),
    solver && races(row.cells[solver], ".mark.solved"),
    races(row, outcome ? `[data-outcome="${outcome}"]` : "[data-outcome]"),
  ].filter(Boolean);
  const [candidates] = conditions;
  if (conditions.some((each) => each.length === 0)) return null;
  return candidates.find((race) => conditions.every((each) => each.includes(race))) ?? candidates[0];
}

function filter() {
  const wanted = Object.fromEntries(new FormData(form));
  const rows = [...document.querySelectorAll(".grid tbody tr")];
  for (const row of rows) {
    const race = fittingRace(row, wanted);
    row.hidden = !race;
    if (race) row.querySelector("th a").setAttribute("href", race);
  }
  const shown = rows.filter((row) => !row.hidden).length;
  form.querySelector("output").value = shown < rows.length ? `${shown} of ${rows.length} tasks` : "";
}

// The overview is hidden while a race is shown, so the browser cannot return to the reader's place by itself.
let leftOverviewAt = null; // its address and scroll position

function leaveOverview() {
  leftOverviewAt = { hash: location.hash || "#overview", y: scrollY };
  for (const link of document.querySelectorAll("[data-back]")) link.hash = leftOverviewAt.hash;
}

function returnToOverview() {
  if (!leftOverviewAt || overview.offsetParent === null) return;
  scrollTo(0, leftOverviewAt.y);
  leftOverviewAt = null;
}

addEventListener("click", ({ target }) => {
  if (target.matches("[data-save]")) savePng(target);
  if (target.matches("[data-copy]")) copy(target);
  if (target.closest('#overview a[href^="#r"]')) leaveOverview();
});
addEventListener("hashchange", returnToOverview);
if (form) {
  form.addEventListener("input", filter);
  form.addEventListener("submit", (event) => event.preventDefault());
  addEventListener("pageshow", filter); // a browser may fill the form in again after a reload
}
showStoredLinksIfInPlace();
