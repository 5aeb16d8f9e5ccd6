// The list of cases, one page at a time. Every change goes through `show`, and so into the address.

const PAGE_SIZE = 25;
const CHANGE_MARKS = { regressed: ["bad", "▼"], improved: ["good", "▲"] };

class CaseList {
  constructor(section, index) {
    this.section = section;
    this.index = index;
    this.count = section.querySelector("#case-count");
    const form = section.querySelector("form");
    this.controls = buildFilters(form);
    form.addEventListener("submit", (event) => event.preventDefault());
    form.addEventListener("input", (event) => this.choose(event.target.name, event.target.value));
    // Enter, or leaving the box, ends a search.
    form.addEventListener("change", () => (this.typing = null));
    document.addEventListener("click", (event) => this.follow(event));
    window.addEventListener("popstate", () => this.revisit());
    // How far the page was scrolled when each entry of the history was left.
    this.scrolled = new Map();
  }

  /** Shows what the address names, after loading the page, Back or Forward. */
  async revisit() {
    this.scrolled.set(this.entry, scrollY);
    const { hash } = location;
    const place = placeAt(hash);
    if (place.filters.get("text")) await loadReplies(this.index);
    if (hash !== location.hash) return;
    const hadFocus = this.section.contains(document.activeElement);
    const top = history.state ? this.scrolled.get(history.state) : undefined;
    this.show(place);
    if (top === undefined) return this.arrive();
    scrollTo(0, top);
    const opened = place.section === "cases" ? [...this.section.querySelectorAll(".case[open]")] : [];
    if (opened.length && !opened.some(isOnScreen)) this.arrive();
    else if (hadFocus && !this.section.contains(document.activeElement)) this.count.focus({ preventScroll: true });
  }

  /** A link to a section alone leaves the list as it is. */
  follow(event) {
    const hash = event.target.closest("a[href^='#']")?.getAttribute("href");
    if (!hash || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    const place = placeAt(hash);
    this.show(hash.includes("?") ? place : { ...this.place, section: place.section }, true);
    this.arrive();
  }

  /** Take the eye and the keyboard to what the address names. */
  arrive() {
    const section = document.getElementById(this.place.section);
    if (!section) return;
    const opened = section.querySelector(".case[open]");
    const focused = opened?.firstChild ?? (section === this.section && this.filtered ? this.count : section);
    if (focused.tabIndex < 0) focused.tabIndex = -1;
    (opened ?? section).scrollIntoView();
    focused.focus({ preventScroll: true });
  }

  choose(name, value) {
    const filters = new Map([...this.place.filters, [name, value]]);
    // A search is one entry of the history, however many keys it takes. To rub it out starts the next.
    const last = this.place.filters.get("text");
    const erases = last.startsWith(value);
    const goesOn = name === "text" && this.typing && (value.startsWith(last) || (erases && this.typing === "erasing"));
    this.show({ section: "cases", filters, page: 1, open: [] }, !goesOn);
    if (name === "text") this.typing = erases ? "erasing" : "adding";
    if (filters.get("text") && !this.index.hasReplies) this.searchReplies();
  }

  async searchReplies() {
    if (this.section.hasAttribute("aria-busy")) return;
    this.section.setAttribute("aria-busy", "true");
    await loadReplies(this.index);
    const { typing } = this;
    this.show(this.place);
    this.typing = typing;
    this.section.removeAttribute("aria-busy");
  }

  /** An open case decides the page, and overrules filters that would hide it. */
  show({ section, filters, page, open }, asNewEntry = false) {
    if (asNewEntry) this.scrolled.set(this.entry, scrollY);
    const named = open.length ? this.index.cases.filter((item) => open.some((name) => this.namesOf(item).includes(name))) : [];
    let { cases, counts } = select(this.index, filters);
    if (named.length && !named.some((item) => cases.includes(item))) {
      ({ filters } = placeAt(""));
      ({ cases, counts } = select(this.index, filters));
    }
    const last = Math.max(Math.ceil(cases.length / PAGE_SIZE), 1);
    page = named.length ? Math.floor(cases.findIndex((item) => named.includes(item)) / PAGE_SIZE) + 1 : Math.min(page, last);
    const start = (page - 1) * PAGE_SIZE;
    const shown = cases.slice(start, start + PAGE_SIZE);
    this.place = { section, filters, page };
    this.filtered = [...filters.values()].some(Boolean);
    showFilters(this.controls, filters, counts);
    this.rows = new Map(shown.map((item) => [item, item.row ?? this.row(item)]));
    for (const [item, row] of this.rows) row.open = named.includes(item);
    const missing = open.length && !named.length ? [h("p.warning", `This report has no case ${open.join(", ")}.`)] : [];
    this.section.querySelector("#case-list").replaceChildren(...missing, ...this.rows.values());
    const range = last > 1 ? `${number(start + 1)}–${number(start + shown.length)} of ` : "";
    const waiting = filters.get("text") && !this.index.hasReplies ? " so far. The replies are still being searched." : "";
    const clear = h("button", { type: "button", click: () => this.clear() }, "Clear filters");
    this.count.replaceChildren(`${range}${number(cases.length)} ${cases.length === 1 ? "case" : "cases"}${waiting}`, this.filtered ? clear : "");
    this.section.querySelectorAll(".pages").forEach((pages) => this.paginate(pages, page, last));
    this.remember(asNewEntry);
  }

  remember(asNewEntry) {
    this.place.open = [...this.rows].filter(([, row]) => row.open).map(([item]) => this.nameOf(item));
    const address = addressOf(this.place);
    this.entry = rememberAddress(address === "#" ? location.href.split("#")[0] : address, asNewEntry);
    this.typing = null;
    for (const item of this.rows.keys()) item.link?.setAttribute("href", this.linkTo(item));
  }

  linkTo(item) {
    return addressOf({ section: "cases", filters: this.place.filters, open: [this.nameOf(item)] });
  }

  namesOf(item) {
    return [item.id, `${this.index.kinds[item.kind].check}/${item.id}`];
  }

  /** The id alone, unless another check has a case of that id too. */
  nameOf(item) {
    item.name ??= this.namesOf(item)[Number(this.index.cases.some((other) => other !== item && other.id === item.id))];
    return item.name;
  }

  clear() {
    this.show(placeAt("#cases"), true);
    this.controls.get("text").focus();
  }

  paginate(pages, page, last) {
    const targets = { First: 1, Previous: page - 1, Next: page + 1, Last: last };
    const buttons = Object.entries(targets).map(([name, target], at) => {
      const click = () => {
        this.show({ ...this.place, section: "cases", page: target, open: [] }, true);
        // From the foot of the list, reading goes on at its head. A disabled button loses the focus.
        const head = this.section.querySelector(".pages");
        head.children[head.children[at].disabled ? (at < 2 ? 2 : 1) : at].focus({ preventScroll: true });
        if (this.section.getBoundingClientRect().top < 0) this.section.scrollIntoView();
      };
      return h("button", { type: "button", click, disabled: target === page || target < 1 || target > last }, name);
    });
    pages.replaceChildren(...(last > 1 ? buttons : []));
  }

  row(item) {
    const kind = this.index.kinds[item.kind];
    const change = CHANGE_MARKS[kind.change];
    const summary = h(
      "summary",
      h("span.state", statusBadge(kind.status), change && badge(change[0], inWords(kind.change), change[1])),
      h("span.asked", h("b", item.title), h("span.note", item.explanation)),
      h("span.tags", h("span", kind.tags), item.id !== item.title && h("code", item.id)),
    );
    const row = h("details.case", { "data-check": kind.check, "data-id": item.id }, summary);
    const draw = async () => {
      // A case that was opened is kept as it is, so that the page has the same height after Back.
      item.row = row;
      item.link = h("a", { href: this.linkTo(item) }, "Link to this case");
      try {
        row.append(drawEvidence(await loadEvidence(this.index, item), kind, item.link));
      } catch (error) {
        row.append(h("p.warning", `This case cannot be drawn (${error}). Its record is in cases.jsonl.`));
        throw error;
      }
    };
    row.addEventListener("toggle", draw, { once: true });
    row.addEventListener("toggle", () => {
      if (!row.isConnected || row.open === this.place.open.includes(this.nameOf(item))) return;
      this.place.section = "cases";
      this.scrolled.set(this.entry, scrollY);
      this.remember(true);
    });
    return row;
  }
}

function isOnScreen(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 100 && top < innerHeight - 50;
}

async function startCaseList(section) {
  try {
    await new CaseList(section, await loadIndex()).revisit();
  } catch (error) {
    section.querySelector("#case-count").textContent = `The cases cannot be read (${error}). They are also in cases.jsonl.`;
    throw error;
  } finally {
    section.removeAttribute("aria-busy");
  }
}

document.querySelectorAll("#cases").forEach(startCaseList);
