
// pytest-html keeps its sorting in the address with pushState, which traps the Back button, and
// it unescapes the address first, which throws in a folder whose name is not ASCII.
history.pushState = (_state, _title, address) => {
  const [search] = /\?(?:sort|visible)=[^#]*/.exec(address) ?? [""];
  if (search !== "?sort=original" || location.search) rememberAddress(search + location.hash);
};
