// Where the data comes from: the server, or what a report holds.

const embedded = JSON.parse(document.getElementById("data").textContent);
export const isReport = embedded !== null;
export const PAGE = 50;

/** The token leaves the address at once, so that a copied link does not carry it. */
export function takeToken() {
  const token = location.hash.match(/^#token=([\w-]+)$/)?.[1];
  if (!token || isReport) return;
  localStorage.setItem("token", token);
  history.replaceState(null, "", "#/");
}

export async function load(path, search) {
  if (!isReport)
    return ask(search ? `${path}?${new URLSearchParams({ ...search, rows: PAGE })}` : path);
  const [run, view, name] = path.split("/");
  if (view === "programs" || view === "samples") return find(run, view, search);
  const id = embedded[`${run}/status`]?.[name]?.id; // of the seed or the best
  const data = embedded[id ? `${run}/${view}/${id}` : path];
  if (data) return data;
  throw new Error(
    `This report does not hold ${name ? `${view} ${name}` : `run ${run}`}. \`evolve ui\` shows all there is.`,
  );
}

export const send = (path, details) => ask(path, { method: "POST", body: JSON.stringify(details) });

async function ask(path, options) {
  const headers = { Authorization: `Bearer ${localStorage.getItem("token")}` };
  const response = await fetch(`api/${path}`, { headers, ...options }).catch(() => {
    throw new Error("The dashboard's server does not answer. Start `evolve ui` again.");
  });
  const data = await response
    .json()
    .catch(() => ({ error: `The server answers ${response.status}.` }));
  if (!response.ok) throw new Error(data.error);
  return data;
}

function find(run, view, { text = "", outcome, operator, island, order = "best", page = 1 }) {
  const { total, ...held } = embedded[`${run}/${view}`];
  const all = held.rows ?? (held[order] ?? held.best).map((id) => embedded[`${run}/program/${id}`]);
  const rows = all.filter(
    (row) =>
      (!outcome || [row.status, row.outcome, row.banned && "banned"].includes(outcome)) &&
      (!operator || row.operator === operator) &&
      (!island || row.island === Number(island)) &&
      (!text || textOf(row).toLowerCase().includes(text.toLowerCase())),
  );
  return {
    rows: rows.slice((page - 1) * PAGE, page * PAGE),
    count: rows.length,
    missing: total - all.length,
  };
}

export const lineText = (line) => line.map(([, text]) => text).join("");
const textOf = (row) =>
  [row.feedback, ...(row.files ?? []).flatMap((file) => file.lines.map(lineText))].join("\n");
