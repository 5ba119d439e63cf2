// What a reader would see wrong with the page, at its present width.
() => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const box = (e) => e.getBoundingClientRect();
  const seen = (e) => e.checkVisibility() && !e.closest("mjx-assistive-mml, .stacked > thead");
  const clips = (e) => getComputedStyle(e).overflowX !== "visible";
  const around = (e) => (!e.parentElement.closest("article") ? [] : [e.parentElement, ...around(e.parentElement)]);
  const outside = (e, frame, slack) =>
    box(e).right > box(frame).right + slack || box(e).left < box(frame).left - slack;
  const sticksOut = (e) => box(e).width && outside(e, e.closest("article"), 12);
  // Out of sight, whether or not a scroll bar leads to it.
  const cut = (e) => box(e).width && seen(e) &&
    around(e).some((frame) => (clips(frame) || frame.tagName === "ARTICLE") && outside(e, frame, 2));
  const tex = (e) => e.closest("mjx-container").querySelector("[data-latex]")?.dataset.latex;

  const prose = all("article :is(p, li, td, th)").map((e) => {
    const copy = e.cloneNode(true);
    copy.querySelectorAll("code, pre, .math").forEach((part) => part.remove());
    return copy.textContent;
  });

  // Digits within a word, such as a commit's hash, are no number.
  const number = /−?\b(?!\w*[a-z])\d([\d.,]|\s±\s\d|\s×\s10(?=[⁻⁰¹²³⁴-⁹])|[⁻⁰¹²³⁴-⁹%])+/g;
  const split = [];
  const walker = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
  for (let text; (text = walker.nextNode()); ) {
    if (text.parentElement.closest("pre, code, mjx-container")) continue;
    for (const found of text.data.matchAll(number)) {
      const range = new Range();
      range.setStart(text, found.index);
      range.setEnd(text, found.index + found[0].length);
      const lines = [...range.getClientRects()];
      if (lines.some((line) => line.top > lines[0].top + 5)) split.push(found[0]);
    }
  }

  return [...new Set([
    ...all("mjx-merror, [mathcolor=red]").map((e) => `TeX error: ${e.textContent}`),
    ...all(".math").filter((e) => !e.querySelector("mjx-container"))
      .map((e) => `raw: ${e.textContent}`),
    ...prose.filter((text) => /\\[a-z]{2,}|\$[a-z]/i.test(text)).map((text) => `stray TeX: ${text}`),
    ...all("img").filter((e) => !e.naturalWidth || !e.alt).map((e) => `image: ${e.src}`),
    ...all("article :is(mjx-c, mjx-utext):not(mjx-over *)").filter(cut).map((e) => `clipped formula: ${tex(e)}`),
    ...all("article :is(td, th)").filter((e) => cut(e) || (seen(e) && e.scrollWidth > e.clientWidth + 2))
      .map((e) => `hidden column: ${e.textContent}`),
    ...split.map((number) => `split number: ${number}`),
    ...all("article :not(mjx-container *)")
      .filter((e) => sticksOut(e) && seen(e) && !around(e).slice(0, -1).some(clips))
      .map((e) => `overflow: ${e.outerHTML.slice(0, 80)}`),
    ...(document.documentElement.scrollWidth > innerWidth ? ["the page scrolls sideways"] : []),
  ])];
}
