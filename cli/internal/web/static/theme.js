// This runs before the first paint, so that a chosen theme does not flash.
document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "auto";

addEventListener("DOMContentLoaded", () => {
  const root = document.documentElement, button = document.getElementById("theme");
  const label = () => { button.textContent = `Theme: ${root.dataset.theme}`; };
  label();
  button.addEventListener("click", () => {
    root.dataset.theme = { auto: "light", light: "dark" }[root.dataset.theme] ?? "auto";
    localStorage.setItem("theme", root.dataset.theme);
    label();
  });
});
