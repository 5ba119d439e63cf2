// The page's violations of WCAG 2.1 AA, as axe-core finds them, in light and then in dark.
async () => {
  // axe's time grows with the elements. Formulas are hidden from it anyway, and a token of code
  // has the colours of every other token of its class.
  for (const formula of document.querySelectorAll("mjx-math")) formula.replaceChildren();
  const kinds = new Set();
  for (const token of document.querySelectorAll("pre > span")) {
    const kind = `${token.className} ${token.closest("[class^=highlight-]")?.className}`;
    if (kinds.has(kind)) token.remove();
    kinds.add(kind);
  }
  // A link into the API highlights its signature.
  location.hash = document.querySelector("dt[id]:has(.default_value)")?.id ?? "";
  const found = [];
  const rules = {
    light: ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"],
    dark: ["color-contrast", "link-in-text-block"],
  };
  for (const [theme, runOnly] of Object.entries(rules)) {
    document.documentElement.dataset.theme = theme;
    for (const fade of document.getAnimations()) fade.cancel();
    const { violations } = await axe.run({ runOnly, preload: false, resultTypes: ["violations"] });
    for (const { id, nodes } of violations) {
      found.push(...nodes.map((node) => `${theme} ${id} ${node.target} ${node.html}`));
    }
  }
  return found;
}
