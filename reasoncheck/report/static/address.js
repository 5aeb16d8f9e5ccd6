// The address holds all that the list shows, as in #cases?status=missed&page=2&case=ID. Links to the
// page's other sections keep that part, so that the address and the list are never out of step.

// pytest_html.js takes pushState away from pytest-html's script.
const pushAddress = history.pushState.bind(history);

function placeAt(hash) {
  const [, section, query] = /^#?([^?]*)\??([^]*)$/.exec(hash);
  const given = new URLSearchParams(query);
  const filters = [...FACETS.keys(), "text"].map((name) => [name, given.get(name) ?? ""]);
  const page = Math.max(parseInt(given.get("page")) || 1, 1);
  return { section, filters: new Map(filters), page, open: given.getAll("case") };
}

function addressOf({ section, filters = [], page = 1, open = [] }) {
  const parts = [...filters, ["page", page > 1 && page], ...open.map((name) => ["case", name])];
  const query = String(new URLSearchParams(parts.filter(([, value]) => value)));
  return `#${section}${query && "?"}${query}`;
}

/** Each entry of the history has a name for its state. Gives that of the entry that is now current. */
function rememberAddress(address, asNewEntry = false) {
  const name = String(Math.random());
  try {
    if (asNewEntry && address !== location.hash) pushAddress(name, "", address);
    else history.replaceState(history.state ?? name, "", address);
    // The list is drawn again after Back, so only it can know where to scroll.
    history.scrollRestoration = "manual";
  } catch {
    // A sandboxed frame, as CI viewers use, may not change its address. The list still works.
  }
  return history.state;
}
