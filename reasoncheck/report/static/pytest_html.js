
// pytest-html keeps its sorting in the address with pushState, which traps the Back button, and
// it unescapes the address first, which throws in a folder whose name is not ASCII.
history.pushState = (_state, _title, address) => {
  const [search] = /\?(?:sort|visible)=[^#]*/.exec(address) ?? [""];
  if (search !== "?sort=original" || location.search) rememberAddress(search + location.hash);
};

// It also needs sessionStorage, which a sandboxed frame may not even read.
try {
  sessionStorage.length;
} catch {
  const kept = new Map();
  const getItem = (key) => kept.get(key) ?? null;
  const setItem = (key, value) => kept.set(key, String(value));
  Object.defineProperty(window, "sessionStorage", { value: { getItem, setItem } });
}
