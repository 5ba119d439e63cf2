// The search page. ENTRIES is from searchindex.js; Stemmer and stopwords from language_data.js.
const Search = (() => {
  const FORMULA = /(\\\(.*?\\\))/;
  const WORD = /([\p{L}\p{N}]+)/u;
  const QUESTION = /^\s*(what (is|are)|how (do i|to)) (an? |the )?/i;
  const GREEK = { __proto__: null, α: "alpha", β: "beta", γ: "gamma", δ: "delta", ε: "epsilon", η: "eta", θ: "theta",
    λ: "lambda", μ: "mu", π: "pi", ρ: "rho", σ: "sigma", τ: "tau", φ: "phi", ψ: "psi" };
  const BOOST = { chapter: 2, title: 3, name: 3, terms: 3, text: 1 };
  const MOST_PAGES = 20, MOST_PER_PAGE = 3, EXCERPT = 110;

  const stems = new Map();
  function stem(word) {
    if (!stems.has(word)) {
      const plain = word.toLowerCase().normalize("NFD").replace(/\p{M}/gu, "");
      stems.set(word, GREEK[plain] ?? new Stemmer().stemWord(plain.replace(/iz(?=[eai])/, "is")));
    }
    return stems.get(word);
  }

  // Each pair of neighbours is a term too. So KL-UCB, KL UCB and klucb meet, and a phrase counts
  // for more than its words. Of the formulas, only a lone Greek letter is a word.
  function terms(text) {
    const prose = text.replace(/\\\(\\(?:var)?([a-z]+)\\\)/gi, "$1").replace(/\\\(.*?\\\)|['’]s\b/g, " ");
    const words = prose.match(/[\p{L}\p{N}]+/gu) ?? [];
    const pairs = words.slice(1).map((word, i) => stem(words[i]) + stem(word));
    return [...words.filter((word) => !stopwords.includes(word.toLowerCase())).map(stem), ...pairs];
  }

  let index;
  function indexed() {
    const index = new MiniSearch({ fields: Object.keys(BOOST), tokenize: terms, processTerm: (term) => term });
    index.addAll(ENTRIES.map((entry, id) => ({
      id,
      title: entry.title,
      chapter: entry.name ? undefined : entry.chapter,
      name: entry.name?.replace("bandit_lib.", ""),
      terms: entry.terms.join(", "),
      text: entry.paragraphs.flatMap(({ sentences }) => sentences).join(" "),
    })));
    return index;
  }

  // A chapter's body explains what its ending mentions, the guide uses, and an appendix lists.
  function weight(id) {
    const { page, title } = ENTRIES[id];
    return ["Exercises", "Sources"].includes(title) ? 0.5 : { guide: 0.8, appendix: 0.4 }[page.split("/")[0]] ?? 1;
  }

  // Pages, best first, each as a list of its matches.
  function rank(query) {
    index ??= indexed();
    const options = { boost: BOOST, boostDocument: weight };
    // A word that is nowhere in the book may be misspelt.
    const fuzzy = (term) => !index.search(term, { tokenize: (one) => [one] }).length && 0.2;
    let hits = index.search(query, { ...options, fuzzy });
    if (!hits.length) hits = index.search(query, { ...options, prefix: true, fuzzy: 0.2 });
    const pages = new Map();
    for (const hit of hits.filter(({ score }) => score > hits[0].score / 20)) {
      const entry = ENTRIES[hit.id];
      pages.set(entry.page, [...(pages.get(entry.page) ?? []), { ...hit, ...entry, found: hit.terms }]);
    }
    // A page that returns to a subject is about it.
    const total = (page) => page.reduce((sum, { score }, i) => sum + score / (i + 1), 0);
    const ranked = [...pages.values()].sort((a, b) => total(b) - total(a));

    // A name in the API comes first if it is typed as code. A class or a function that is named
    // in words is among the first three.
    const typed = query.trim().replace(/^bl\.|\(\)$|[-– ]/g, ""), isCode = /[._]/.test(typed);
    const named = ENTRIES.filter(({ name }) => name && `.${name}`.endsWith(`.${typed}`) && (isCode || !/\.[A-Z]\w*\./.test(name)))
      .sort((a, b) => a.name.split(".").length - b.name.split(".").length)[0];
    if (named) {
      const place = ranked.findIndex(([{ page }]) => page === named.page);
      const others = place < 0 ? [] : ranked.splice(place, 1)[0].filter(({ name }) => name !== named.name);
      const latest = isCode ? 0 : 2;
      ranked.splice(place < 0 ? latest : Math.min(place, latest), 0, [{ ...named, found: terms(typed) }, ...others]);
    }
    return ranked;
  }

  // The passage that opens with most of the query. Among those, the one that reads best.
  function excerpt({ paragraphs, found, anchor, title = "", terms: defined }) {
    const count = (text) => new Set(terms(text).filter((term) => found.includes(term))).size;
    const definitions = defined.filter(count);
    let best = { worth: -1, text: "", anchor };
    // `code` counts a paragraph's letters that are set as code.
    for (const paragraph of paragraphs.filter(({ code, sentences }) => code < sentences.join(" ").length / 2)) {
      paragraph.sentences.forEach((first, i) => {
        const text = paragraph.sentences.slice(i).reduce((text, next) => (text.length < EXCERPT ? `${text} ${next}` : text));
        const letters = text.split(FORMULA).filter((_, j) => j % 2 === 0).join("").length;
        const stops = /[.?!∎]$/.test(text);
        // A section's opening is about its title, even if it does not repeat it.
        const opening = paragraph === paragraphs[0] && i === 0 ? count(title) - 0.2 : 0;
        const worth = Math.max(count(first), opening) + 0.3 * stops + 0.4 * Math.min(letters / 80, 1)
          + 0.3 * definitions.some((term) => first.includes(term)) - 0.25 * (paragraph.code > 0);
        // Unless it is a table's row, what stops short leads into a displayed formula or a list.
        const shown = stops || text.includes(" – ") ? text : `${text} …`;
        if (worth > best.worth) best = { worth, anchor: paragraph.anchor, text: shown };
      });
    }
    return best;
  }

  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  // Text, with its formulas ready for MathJax and the words that were found marked.
  function marked(text, found = []) {
    return text.split(FORMULA).flatMap((part, i) => {
      if (i % 2) return element("span", { className: "math" }, part);
      const pieces = part.split(WORD), key = (j) => (pieces[j] ? stem(pieces[j]) : " ");
      const isFound = (j) => [key(j), key(j - 2) + key(j), key(j) + key(j + 2)].some((term) => found.includes(term));
      return pieces.map((piece, j) => (j % 2 && isFound(j) ? element("mark", {}, piece) : piece));
    });
  }

  function result(matches) {
    const [first, ...others] = matches.slice(0, MOST_PER_PAGE).map((match) => {
      const { text, anchor } = excerpt(match), heading = match.name ?? match.title;
      return { ...match, text, heading, href: `${match.page}.html#${anchor}` };
    });
    const link = ({ href, heading }) => element("a", { href }, ...marked(heading));
    const title = first.name || first.heading === first.chapter ? first.heading : `${first.chapter} › ${first.heading}`;
    const also = others.flatMap((other, i) => [i ? " · " : "Also: ", link(other)]);
    return element("li", {},
      element("p", { className: "heading" }, link({ ...first, heading: title })),
      element("p", { className: "excerpt" }, ...marked(first.text, first.found)),
      element("p", { className: "also" }, ...also));
  }

  async function performSearch(query) {
    const pages = rank(query.replace(QUESTION, "")), count = pages.length;
    const summary = count > MOST_PAGES ? `The best ${MOST_PAGES} of ${count} pages.`
      : ["No page matches. Try other words.", "One page matches."][count] ?? `${count} pages match.`;
    const list = element("ol", {}, ...pages.slice(0, MOST_PAGES).map(result));
    document.getElementById("search-results").replaceChildren(element("p", { role: "status" }, summary), list);
    // If MathJax has yet to start, it will find these formulas when it does.
    await window.MathJax?.startup?.promise;
    await window.MathJax?.typesetPromise?.([list]);
  }

  addEventListener("DOMContentLoaded", () => {
    const query = new URLSearchParams(location.search).get("q") ?? "";
    for (const box of document.querySelectorAll("input[name=q]")) box.value = query;
    if (query.trim()) performSearch(query);
  });
  return { performSearch };
})();
