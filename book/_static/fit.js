// Fits formulas, tables and numbers to the width of the page.
{
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];

  // "0.5174 ± 0.0031" and "6.1 × 10⁻⁸" stay on one line.
  function joinNumbers(article) {
    const number = /([−+]?\d[\d.,]*%?(?:(?: ± | × (?=10[⁻⁰¹²³⁴-⁹]))[\d.,∞⁻⁰¹²³⁴-⁹%]+)+)/;
    const walker = document.createTreeWalker(article, NodeFilter.SHOW_TEXT);
    const texts = [];
    while (walker.nextNode()) texts.push(walker.currentNode);
    for (const text of texts) {
      if (!number.test(text.data) || text.parentElement.closest("pre, .math, script")) continue;
      const whole = (textContent) =>
        Object.assign(document.createElement("span"), { className: "whole-number", textContent });
      text.replaceWith(...text.data.split(number).map((part, i) => (i % 2 ? whole(part) : part)));
    }
  }

  // Each cell gets a copy of its column's heading, which shows while the table is stacked.
  function label(table) {
    const rows = all("tbody > tr", table);
    all("thead > tr:first-child > *", table).forEach((first, column) => {
      // Pandas puts the name of the index in a second row.
      const heading = first.textContent ? first : table.tHead.lastElementChild.cells[column];
      const cells = rows.flatMap((row) => row.cells[column] ?? []);
      const wordy = cells.some(isWordy);
      for (const cell of cells) {
        cell.classList.toggle("wordy", wordy);
        if (!cell.textContent.trim()) continue;
        const name = Object.assign(document.createElement("div"), { className: "column-name" });
        name.ariaHidden = "true"; // A screen reader still has the table's head.
        name.inert = true;
        name.innerHTML = heading.innerHTML;
        cell.prepend(name);
      }
    });
  }

  const isWordy = (cell) => cell.textContent.length > 45;

  // A table becomes a stack of rows if it is too wide, or would squeeze prose into thin columns.
  function fitTables() {
    const tables = all("article table:has(> thead)");
    for (const table of tables) table.classList.remove("stacked");
    const cramped = tables.filter((table) => {
      const room = table.parentElement.clientWidth;
      const thin = room / table.rows[0].cells.length < 130 && room < 560;
      const wordy = () => table.querySelector(".wordy") || all("td", table).some(isWordy);
      return room && (table.scrollWidth > room + 1 || (thin && wordy()));
    });
    for (const table of cramped) {
      if (!table.querySelector(".column-name")) label(table);
      table.classList.add("stacked");
    }
  }

  async function fitFormulas(again) {
    const page = MathJax.startup?.document;
    if (!page) return;
    const displayed = [...page.math].filter((formula) => formula.display);
    if (again) {
      // MathJax breaks a formula for the width that it finds, and only once.
      const unread = MathJax._.core.MathItem.STATE.COMPILED - 1;
      for (const part of [...displayed, page]) part.state(unread, part !== page);
      await page.renderPromise();
    }
    // It sometimes leaves a line too long, and does better if it is offered less room.
    for (let tries = 0; tries < 4; tries++) {
      const cut = displayed.filter(({ typesetRoot: e }) => e.scrollWidth > e.clientWidth + 1);
      for (const formula of cut) {
        formula.metrics.containerWidth *= 0.93;
        formula.rerender(page);
      }
    }
  }

  let width;
  async function fit() {
    if (width === innerWidth) return; // A phone's address bar changes only the height.
    const again = Boolean(width);
    width = innerWidth;
    await fitFormulas(again);
    fitTables();
  }

  // The browser scrolls to a link's target, or to where the reader was, before the page is fitted.
  // So it is done again, unless the reader has moved since.
  let moved = false;
  for (const type of ["wheel", "touchmove", "keydown", "pointerdown"]) {
    addEventListener(type, () => (moved = true), { passive: true });
  }
  addEventListener("pagehide", () => sessionStorage.setItem(location.pathname, scrollY));
  function scrollAgain() {
    if (moved) return;
    const returning = performance.getEntriesByType("navigation")[0].type !== "navigate";
    const top = sessionStorage.getItem(location.pathname);
    if (returning && top) scrollTo({ top, behavior: "instant" });
    else document.getElementById(location.hash.slice(1))?.scrollIntoView({ behavior: "instant" });
  }

  addEventListener("DOMContentLoaded", () => all("article").forEach(joinNumbers));
  // Settles when the page has been fitted to its latest width.
  window.fitted = new Promise((loaded) => addEventListener("load", loaded))
    .then(() => MathJax.startup?.promise)
    .then(() => document.fonts.ready)
    .then(fit)
    .then(scrollAgain);
  addEventListener("resize", () => (window.fitted = window.fitted.then(fit)));
}
