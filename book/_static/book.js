// A slider swaps its figure's picture for another that the build drew.
document.addEventListener("input", ({ target }) => {
  if (!target.dataset.frames) return;
  const shown = JSON.parse(target.dataset.values)[target.value];
  const picture = document.querySelector(`#${target.dataset.figure} img`);
  picture.src = picture.closest("a").href = `${target.dataset.frames}${target.value}.svg`;
  target.closest("label").querySelector("output").textContent = shown;
  target.setAttribute("aria-valuetext", shown);
});

// A link to a figure's cell unfolds the cell.
function unfoldLinkedCell() {
  if (!location.hash.startsWith("#cell-")) return;
  const cell = document.getElementById(location.hash.slice(1))?.nextElementSibling;
  cell?.querySelector("details.hide")?.setAttribute("open", "");
}
addEventListener("hashchange", unfoldLinkedCell);
addEventListener("DOMContentLoaded", unfoldLinkedCell);
