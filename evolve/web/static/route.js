// The address says all that the page shows: #/RUN/VIEW/NAME...?KEY=VALUE

export function route() {
  const [path, search] = location.hash.replace(/^#\/?/, "").split("?");
  const [run, view = "overview", ...names] = path.split("/").filter(Boolean);
  return { run, view, names, query: Object.fromEntries(new URLSearchParams(search)) };
}

/** This address with other values in its query. Empty ones are left out. */
export function withQuery(changes) {
  const entries = Object.entries({ ...route().query, ...changes }).filter(([, value]) => value);
  return `${location.hash.split("?")[0] || "#/"}${entries.length ? `?${new URLSearchParams(entries)}` : ""}`;
}
