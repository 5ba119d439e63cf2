// A slider swaps its figure's picture and downloads for others that the build drew.
document.addEventListener("input", ({ target }) => {
  if (!target.dataset.frames) return;
  const shown = JSON.parse(target.dataset.values)[target.value];
  const picture = document.querySelector(`#${target.dataset.figure} img`);
  const frame = `${target.dataset.frames}${target.value}`;
  picture.src = picture.closest("a").href = `${frame}.svg`;
  // The CSV file holds every frame.
  for (const link of target.closest(".figure-tools").querySelectorAll("a[download]")) {
    const ending = link.href.split(".").pop();
    if (ending !== "csv") link.href = `${frame}.${ending}`;
  }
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
