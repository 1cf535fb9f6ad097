// Offers, for the selected instances, the actions that all of them allow.

/** @returns {HTMLInputElement[]} */
const boxes = () => [...document.querySelectorAll("#rows input[name=instance]")];

export const selected = () => boxes().filter(box => box.checked);

export function showSelection() {
  const bar = document.getElementById("bulk"), all = document.getElementById("select-all"), chosen = selected();
  if (!bar) return;
  bar.hidden = chosen.length === 0;
  for (const button of bar.querySelectorAll("button")) {
    button.hidden = !chosen.every(box => box.dataset.allowed.split(" ").includes(button.dataset.needs));
  }
  const label = `${chosen.length} selected` + (bar.querySelector("button:not([hidden])") ? "" : "; no action suits them all");
  if (bar.firstElementChild.textContent !== label) bar.firstElementChild.textContent = label;
  if (all) {
    all.checked = chosen.length > 0 && chosen.length === boxes().length;
    all.indeterminate = chosen.length > 0 && !all.checked;
  }
}

/** @param {boolean} checked */
export function selectAll(checked) {
  for (const box of boxes()) box.checked = checked;
  showSelection();
}

addEventListener("change", ({ target }) => target.id === "select-all" ? selectAll(target.checked) : showSelection());
