// Which cases are listed, and the form that chooses them.

// Letters that Unicode does not take apart into a plain one and an accent.
const PLAIN_LETTERS = { ø: "o", ł: "l", đ: "d", ð: "d", ħ: "h", ı: "i", ß: "ss", æ: "ae", œ: "oe", þ: "th", "’": "'" };

function searchable(text) {
  const bare = text.normalize("NFKD").toLowerCase().replace(/[\u0300-\u036f]/g, "");
  return bare.replace(/[øłđðħıßæœþ’]/g, (letter) => PLAIN_LETTERS[letter]);
}

function valuesOf(kind, facet) {
  return [kind[facet] ?? []].flat();
}

/** The matching cases, and for each facet how many cases each of its values would leave. */
function select(index, filters) {
  const words = searchable(filters.get("text")).split(/\s+/).filter(Boolean);
  const found = words.length ? index.cases.filter((item) => holdsAll(item, words)) : index.cases;
  const perKind = index.kinds.map(() => 0);
  for (const item of found) perKind[item.kind]++;
  const active = [...FACETS.keys()].filter((facet) => filters.get(facet));
  const against = index.kinds.map((kind) => active.filter((facet) => !valuesOf(kind, facet).includes(filters.get(facet))));
  const counts = new Map();
  for (const [facet, { by_link }] of FACETS) {
    const tally = new Map();
    counts.set(facet, tally);
    // A breakdown may have thousands of groups, which its hidden menu need not list.
    if (by_link && !filters.get(facet)) continue;
    index.kinds.forEach((kind, at) => {
      const count = against[at].every((other) => other === facet) ? perKind[at] : 0;
      for (const value of valuesOf(kind, facet)) tally.set(value, (tally.get(value) ?? 0) + count);
    });
  }
  return { cases: found.filter((item) => !against[item.kind].length), counts };
}

function holdsAll(item, words) {
  item.searched ??= searchable(`${item.id}\n${item.title}\n${item.explanation}\n${item.replies}`);
  return words.every((word) => item.searched.includes(word));
}

/** The form's controls, by the names of their filters. */
function buildFilters(form) {
  const controls = new Map([["text", h("input", { name: "text", type: "search", placeholder: "in ids, questions, replies and grades" })]]);
  for (const name of FACETS.keys()) controls.set(name, h("select", { name }));
  const labels = [...controls].map(([name, control]) => h(name === "text" ? "label.search" : "label", FACETS.get(name)?.title ?? "Search", control));
  form.append(...labels);
  return controls;
}

function showFilters(controls, filters, counts) {
  if (controls.get("text").value !== filters.get("text")) controls.get("text").value = filters.get("text");
  for (const [facet, { labels, by_link }] of FACETS) {
    const [menu, chosen, tally, names] = [controls.get(facet), filters.get(facet), counts.get(facet), new Map(Object.entries(labels))];
    const offered = [...new Set([...names.keys(), ...tally.keys(), chosen])].filter((value) => tally.get(value) || (value && value === chosen));
    menu.replaceChildren(
      h("option", { value: "" }, "All"),
      ...offered.map((value) => h("option", { value }, `${names.get(value) ?? value} (${number(tally.get(value) ?? 0)})`)),
    );
    menu.value = chosen;
    menu.classList.toggle("active", Boolean(chosen));
    menu.parentElement.hidden = (by_link || !tally.size) && !chosen && menu !== document.activeElement;
  }
}
