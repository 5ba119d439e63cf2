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
  const { figure } = target.dataset;
  target.closest(".figure-tools").querySelector(`a[href$='#${figure}']`).href = `?frame=${target.value}#${figure}`;
});

// A link to a slider's figure opens at the frame that it names.
addEventListener("DOMContentLoaded", () => {
  const frame = new URLSearchParams(location.search).get("frame");
  const slider = document.querySelector(`input[data-figure="${CSS.escape(location.hash.slice(1))}"]`);
  if (frame === null || !slider) return;
  slider.value = frame;
  slider.dispatchEvent(new Event("input", { bubbles: true }));
});

// A statement or figure keeps its anchor when it moves to another page. The build lists their pages
// in anchors.js, which calls goToMoved. It is a script, since a page opened from a file cannot fetch.
function findLostAnchor() {
  const anchor = location.hash.slice(1);
  if (!anchor || document.getElementById(anchor)) return;
  if (anchor.startsWith("claim-") && document.getElementById("claims")) return location.replace("#claims");
  const root = document.documentElement.dataset.content_root;
  window.goToMoved = (pages) => {
    if (Object.hasOwn(pages, anchor)) location.replace(root + pages[anchor] + location.search + location.hash);
  };
  document.head.append(Object.assign(document.createElement("script"), { src: `${root}anchors.js` }));
}
addEventListener("hashchange", findLostAnchor);
addEventListener("DOMContentLoaded", findLostAnchor);

// A link to a figure's cell unfolds the cell.
function unfoldLinkedCell() {
  if (!location.hash.startsWith("#cell-")) return;
  const cell = document.getElementById(location.hash.slice(1))?.nextElementSibling;
  cell?.querySelector("details.hide")?.setAttribute("open", "");
}
addEventListener("hashchange", unfoldLinkedCell);
addEventListener("DOMContentLoaded", unfoldLinkedCell);

// A figure opens over the page, wide enough to read. Enter on its link is a click too.
document.addEventListener("click", (event) => {
  const picture = event.target.closest("a.image-reference[href$='.svg']")?.querySelector("img");
  if (!picture || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const dialog = document.createElement("dialog");
  dialog.className = "enlarged";
  dialog.ariaLabel = "Enlarged figure";
  dialog.innerHTML = '<button>Close</button><div tabindex="0" autofocus><img></div>';
  Object.assign(dialog.querySelector("img"), { src: picture.src, alt: picture.alt });
  dialog.addEventListener("click", () => dialog.close());
  // Sphinx's own handler of Escape would keep the dialog open.
  dialog.addEventListener("keydown", (key) => key.stopPropagation());
  dialog.addEventListener("close", () => dialog.remove());
  document.body.appendChild(dialog).showModal();
});

// The theme would leave its drawer open over the section that was picked.
document.addEventListener("click", ({ target }) => {
  target.closest("dialog[id$='sidebar-modal'] a[href^='#']")?.closest("dialog").close();
}, true);

// The theme gives no name to the arrow that unfolds a page's sub-pages.
addEventListener("DOMContentLoaded", () => {
  for (const arrow of document.querySelectorAll(".has-children > details > summary")) {
    arrow.ariaLabel = `Pages under ${arrow.closest("li").querySelector("a").textContent}`;
  }
});
