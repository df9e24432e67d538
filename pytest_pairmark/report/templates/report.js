"use strict";
// The report reads without this script, so the controls that need it start hidden.
for (const control of document.querySelectorAll("button[hidden], form[hidden]")) control.hidden = false;

async function savePng(button) {
  const svg = new XMLSerializer().serializeToString(button.closest("section").querySelector("svg"));
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(svg)}`;
  await image.decode();
  const canvas = Object.assign(document.createElement("canvas"), { width: 1200, height: 630 });
  canvas.getContext("2d").drawImage(image, 0, 0);
  const name = button.dataset.save.replace(/[^\p{L}\p{N}]+/gu, "-").slice(0, 60);
  Object.assign(document.createElement("a"), { href: canvas.toDataURL(), download: `pairmark-${name}.png` }).click();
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

function filter(form) {
  const words = form.elements.words.value.toLowerCase().split(/\s+/);
  const outcome = form.elements.outcome.value;
  const rows = [...document.querySelectorAll(".grid tbody tr")];
  for (const row of rows) {
    const text = row.textContent.toLowerCase();
    const fits = !outcome || row.querySelector(`[data-outcome="${outcome}"]`);
    row.hidden = !(fits && words.every((word) => text.includes(word)));
  }
  form.querySelector("output").value = `${rows.filter((row) => !row.hidden).length} of ${rows.length} tasks`;
}

addEventListener("click", ({ target }) => {
  if (target.matches("[data-save]")) savePng(target);
  if (target.matches("[data-copy]")) copy(target);
});
addEventListener("input", ({ target }) => filter(target.form));
addEventListener("submit", (event) => event.preventDefault());
