// The edge table. Users' text enters the page through textContent alone.
const PAGE_ROWS = 15;
const byId = (id) => document.getElementById(id);
const count = (number, noun = "") =>
  `${number.toLocaleString("en")} ${noun}${noun && number !== 1 ? "s" : ""}`.trim();

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const nameOrder = new Intl.Collator("en", { numeric: true }).compare;
const alphabetical = [];
[...data.genes.keys()]
  .sort((one, other) => nameOrder(data.genes[one], data.genes[other]))
  .forEach((gene, place) => (alphabetical[gene] = place));
const geneColumn = (name, genes) => ({
  name,
  isText: true,
  cell: (edge) => element("button", { className: "gene", textContent: data.genes[genes[edge]] }),
  compare: (one, other) => alphabetical[genes[one]] - alphabetical[genes[other]],
});
const numberColumn = (name, values, format) => ({
  name,
  cell: (edge) => format(values[edge]),
  compare: (one, other) => values[one] - values[other],
});
const DECIMALS = { pidc: 5, z: 1, posterior: 4 };
function formatted(name, value) {
  if (name in DECIMALS) return value.toFixed(DECIMALS[name]);
  if (name === "q_value" && value < 1e-37) return "< 1e-37"; // the end of float32
  if (value === 0) return "0";
  return Math.abs(value) < 1e-3 ? value.toExponential(1) : String(Number(value.toPrecision(4)));
}
const scoreColumn = ([name, values]) => numberColumn(name, values, (value) => formatted(name, value));
const columns = [
  geneColumn("gene a", data.a),
  geneColumn("gene b", data.b),
  ...Object.entries(data.scores).map(scoreColumn),
  numberColumn("sign", data.sign, (sign) => ["−", "0", "+"][sign + 1]),
];
const table = { rows: [], page: 0, direction: -1, column: columns.find(({ name }) => name === data.score) };

function listEdges(edges) {
  // Edges are numbered best first, which settles ties.
  const order = (one, other) => table.direction * (table.column.compare(one, other) || other - one);
  table.rows = [...edges].sort(order);
  for (const column of columns) {
    const direction = table.direction > 0 ? "ascending" : "descending";
    column.heading.setAttribute("aria-sort", column === table.column ? direction : "none");
  }
  showPage(0);
}

function showPage(page) {
  table.page = page;
  const first = page * PAGE_ROWS;
  const rows = table.rows.slice(first, first + PAGE_ROWS);
  const cells = (edge) =>
    columns.map((column) => element("td", { className: column.heading.className }, column.cell(edge)));
  byId("table").tBodies[0].replaceChildren(...rows.map((edge) => element("tr", {}, ...cells(edge))));
  byId("page").textContent = rows.length
    ? `${count(first + 1)}–${count(first + rows.length)} of ${count(table.rows.length)}`
    : "No edges";
  byId("previous").disabled = page === 0;
  byId("next").disabled = first + PAGE_ROWS >= table.rows.length;
}

for (const column of columns) {
  const onclick = () => {
    table.direction = column === table.column ? -table.direction : column.isText ? 1 : -1;
    table.column = column;
    listEdges(table.rows);
  };
  const button = element("button", { textContent: column.name });
  column.heading = element("th", { className: column.isText ? "text" : "", onclick }, button);
  byId("table").tHead.rows[0].append(column.heading);
}
byId("previous").onclick = () => showPage(table.page - 1);
byId("next").onclick = () => showPage(table.page + 1);
