// The search page. ENTRIES is from searchindex.js; Stemmer and stopwords from language_data.js.
(() => {
  const FORMULA = /(\\\(.*?\\\))/;
  const WORD = /([\p{L}\p{N}]+)/u;
  const GREEK = { α: "alpha", β: "beta", γ: "gamma", δ: "delta", ε: "epsilon", η: "eta", θ: "theta",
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

  function indexed() {
    const index = new MiniSearch({ fields: Object.keys(BOOST), tokenize: terms, processTerm: (term) => term });
    index.addAll(ENTRIES.map((entry, id) => ({
      id,
      title: entry.title,
      chapter: entry.name ? undefined : entry.chapter,
      name: entry.name?.replace("bandit_lib.", ""),
      terms: entry.terms.join(", "),
      text: entry.sentences.map(({ text }) => text).join(" "),
    })));
    return index;
  }

  // A chapter explains what the guide uses, and what an appendix only lists.
  const weight = (id) => ({ guide: 0.8, appendix: 0.4 })[ENTRIES[id].page.split("/")[0]] ?? 1;

  // Pages, best first, each as a list of its matches.
  function rank(query) {
    const index = indexed(), options = { boost: BOOST, boostDocument: weight };
    let hits = index.search(query, options);
    if (!hits.length) hits = index.search(query, { ...options, prefix: true, fuzzy: 0.2 });
    const pages = new Map();
    for (const hit of hits.filter(({ score }) => score > hits[0].score / 20)) {
      const entry = ENTRIES[hit.id];
      pages.set(entry.page, [...(pages.get(entry.page) ?? []), { ...hit, ...entry, found: hit.terms }]);
    }
    // A page that returns to a subject is about it.
    const total = (page) => page.reduce((sum, { score }, i) => sum + score / (i + 1), 0);
    const ranked = [...pages.values()].sort((a, b) => total(b) - total(a));

    // A name in the API, typed exactly, comes first. If it is also a word, it is among the first three.
    const typed = query.trim().replace(/^bl\.|\(\)$/g, "");
    const named = ENTRIES.filter(({ name }) => `.${name ?? ""}`.endsWith(`.${typed}`))
      .sort((a, b) => a.name.split(".").length - b.name.split(".").length)[0];
    if (named) {
      const place = ranked.findIndex(([{ page }]) => page === named.page);
      const others = place < 0 ? [] : ranked.splice(place, 1)[0].filter(({ name }) => name !== named.name);
      const latest = /[._]/.test(typed) ? 0 : 2;
      ranked.splice(place < 0 ? latest : Math.min(place, latest), 0, [{ ...named, found: terms(typed) }, ...others]);
    }
    return ranked;
  }

  // The sentence that has most of the query, and those after it if it is short.
  function excerpt({ sentences, found, anchor }) {
    const worth = ({ text }) => {
      const own = new Set(terms(text)), words = text.split(FORMULA).filter((_, i) => i % 2 === 0).join("");
      const whole = /[.?!]$/.test(text) && words.split(" ").length > 5;
      return found.filter((term) => own.has(term)).length + (whole ? 0.4 : 0) + (words.length > 0.7 * text.length ? 0.2 : 0);
    };
    const worths = sentences.map(worth), best = worths.indexOf(Math.max(...worths));
    if (best < 0) return { text: "", anchor };
    let { text } = sentences[best];
    for (const next of sentences.slice(best + 1)) {
      if (text.length > EXCERPT || !/[.?!]$/.test(text) || !/[.?!]$/.test(next.text)) break;
      text += ` ${next.text}`;
    }
    // What stops short leads into a displayed formula or a list.
    return { text: /[.?!∎]$/.test(text) || text.includes(" – ") ? text : `${text} …`, anchor: sentences[best].anchor };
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
      element("h2", {}, link({ ...first, heading: title })),
      element("p", { className: "excerpt" }, ...marked(first.text, first.found)),
      element("p", { className: "also" }, ...also));
  }

  addEventListener("DOMContentLoaded", async () => {
    const query = new URLSearchParams(location.search).get("q") ?? "";
    for (const box of document.querySelectorAll("input[name=q]")) box.value = query;
    if (!query.trim()) return;
    const pages = rank(query), count = pages.length;
    const summary = count > MOST_PAGES ? `The best ${MOST_PAGES} of ${count} pages.`
      : ["No page matches. Try fewer or other words.", "One page matches."][count] ?? `${count} pages match.`;
    const list = element("ol", {}, ...pages.slice(0, MOST_PAGES).map(result));
    document.getElementById("search-results").append(element("p", { role: "status" }, summary), list);
    // If MathJax has yet to start, it will find these formulas when it does.
    await window.MathJax?.startup?.promise;
    window.MathJax?.typesetPromise?.([list]);
  });
})();
