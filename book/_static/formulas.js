// MathJax breaks formulas into lines. It is served from _vendor, and reads this when it starts.
{
  const NUMBER = /\d[\d.]*\s*\\(?:cdot|times)\s*10\^(?:\{[^}]*\}|\d)/g;
  const ALIGNED = /\\(?:begin|end)\{(?:aligned|split|equation\*)\}|(?<!\\)&/g;
  const OTHER_COLUMNS = /\\begin\{(?!aligned|split|equation\*)/;
  // A wide space, with any words that it sets off, such as "subject to". Not the one before ∎.
  const CLAUSE = /\\qquad(?!\s*(?:∎|\\blacksquare|\\text))|\\q?quad\s*(\\text\{[^}]*\})(\s*\\q?quad)?/g;

  function withBreaks(tex, displayed) {
    tex = tex.replace(NUMBER, "{$&}"); // Braces keep a thing in one piece.
    if (!displayed) return tex.length < 30 ? `{${tex}}` : tex;
    if (innerWidth > 600) return tex; // The rest is for phones.
    // A tag would take its own width from both margins, so it follows the formula instead.
    tex = tex.replace(/\\tag\{([^}]*)\}/g, "\\hspace{1.5em}\\text{($1)}");
    if (tex.length < 60 || OTHER_COLUMNS.test(tex)) return tex;
    // Aligned columns would each be squeezed. Each row and clause gets the full width.
    return tex
      .replace(ALIGNED, "")
      .replace(CLAUSE, (_, words = "", space) => `\\break ${words}${space ? "\\;\\;" : ""}`);
  }

  function prepare({ math }) {
    math.written ??= math.math; // A formula is read again when the width changes.
    math.math = withBreaks(math.written, math.display);
  }

  // A break between f and (x), or between two factors, is the last resort.
  function keepProducts({ data }) {
    data.root.walkTree((node) => {
      const opens = node.isKind("mo") && /^[([{]$/.test(node.getText());
      const thin = node.isKind("mspace") && parseFloat(node.attributes.get("width")) < 0.2;
      if ((opens || thin) && node.attributes.get("linebreak") === "auto") {
        node.attributes.set("linebreak", "badbreak");
      }
    });
  }

  window.MathJax = {
    loader: { load: ["input/tex", "output/chtml", "a11y/assistive-mml"] },
    output: {
      font: "mathjax-tex",
      fontPath: "[mathjax]/font",
      displayOverflow: "linebreak",
      linebreaks: { lineleading: 0.4 },
    },
    tex: { preFilters: [prepare], postFilters: [keepProducts] },
    options: { processHtmlClass: "tex2jax_process|mathjax_process|math|output_area" },
    startup: {
      ready() {
        delete MathJax.config.options.menuOptions; // Set by assistive-mml, for a menu not loaded.
        MathJax.startup.defaultReady();
      },
    },
  };
}
