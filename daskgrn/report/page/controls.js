// The slider, the search and the legend, which choose what the picture and the table show.
const MOST_GROUPS = 40;
const total = data.a.length;
const ranking = data.scores[data.score];
// `kept` counts edges from the best down. `gene` or `group` narrows the view.
const state = { kept: data.passing, gene: null, group: null };
const colouring = () => data.colourings[byId("colouring").value];

// The slider is logarithmic in the number of edges, since scores crowd at their ceiling.
const keptAt = (position) => Math.round((total + 1) ** (1 - position / 1000) - 1);
const positionOf = (kept) => 1000 * (1 - Math.log(kept + 1) / Math.log(total + 1));
const weakestKept = () => (state.kept ? formatted(data.score, ranking[state.kept - 1]) : "");

function inView(edges) {
  const [{ a, b }, { gene, group }, { ofGene }] = [data, state, colouring()];
  if (gene !== null) return edges.filter((edge) => a[edge] === gene || b[edge] === gene);
  if (group === null) return edges;
  return edges.filter((edge) => ofGene[a[edge]] === group && ofGene[b[edge]] === group);
}

function update({ refit = false } = {}) {
  const passing = Array.from({ length: state.kept }, (_, edge) => edge);
  const edges = inView(passing);
  const isNarrowed = state.gene !== null || state.group !== null;
  const drawn = draw(edges, state, colouring(), refit || isNarrowed || !drawnGenes.length);
  listEdges(edges);
  showLegend(degreesOf(passing));

  let status = `${count(edges.length, "edge")} among ${count(degreesOf(edges).size, "gene")}`;
  if (state.gene !== null) status = `${data.genes[state.gene]}: ${count(edges.length, "edge")}`;
  if (state.group !== null) status = `${colouring().names[state.group]}: ${status}`;
  if (data.score === "posterior" && ranking[state.kept - 1] > 0.9999) {
    // The posterior no longer tells edges apart here, but the statistic behind it does.
    const least = data.scores[data.statistic].subarray(0, state.kept).reduce((a, b) => Math.min(a, b));
    status += ` at ${data.statistic} ≥ ${formatted(data.statistic, least)}`;
  }
  if (drawn < edges.length) {
    status += `. The picture shows the ${count(drawnGenes.length)} strongest genes and ${count(drawn)} of the edges`;
  }
  if (!edges.length && state.kept < total) status += ". Move the slider left for weaker ones";
  byId("status").textContent = `${status}.`;
}

function showLegend(degrees) {
  const { names, colours, ofGene } = colouring();
  const members = names.map(() => []);
  for (const [gene] of [...degrees].sort((one, other) => other[1] - one[1])) {
    members[ofGene[gene]]?.push(data.genes[gene]);
  }
  const entry = (group) => {
    const onclick = () => show(null, state.group === group ? null : group);
    const button = element(
      "button",
      { onclick, ariaPressed: state.group === group },
      element("i", { style: `background: ${colours[group]}` }),
      `${names[group]} (${count(members[group].length)})`,
      element("small", { textContent: members[group].slice(0, 6).join(", ") }),
    );
    return element("li", {}, button);
  };
  const present = [...names.keys()].filter((group) => members[group].length);
  byId("legend").replaceChildren(...present.slice(0, MOST_GROUPS).map(entry));
}

function show(gene, group = null) {
  Object.assign(state, { gene, group });
  byId("search").value = gene === null ? "" : data.genes[gene];
  update({ refit: true });
}

// Exact case first, since Mt1 and MT1 may both be genes.
function find(names, text) {
  const exact = names.indexOf(text);
  return exact >= 0 ? exact : names.findIndex((name) => name.toLowerCase() === text.toLowerCase());
}

function search() {
  const text = byId("search").value.trim();
  const gene = [find(data.genes, text), find(data.ids, text)].find((found) => found >= 0) ?? null;
  const similar = data.genes.filter((name) => name.toLowerCase().startsWith(text.toLowerCase()));
  const options = text && gene === null ? similar.sort(nameOrder).slice(0, 12) : [];
  byId("suggestions").replaceChildren(...options.map((value) => element("option", { value })));
  if (!text || gene !== null) {
    Object.assign(state, { gene: text ? gene : null, group: null });
    update({ refit: true });
  } else if (find(data.otherGenes, text) >= 0) {
    byId("status").textContent = `${text} is in the run, but has no edge strong enough for this report.`;
  } else {
    byId("status").textContent = `No gene is called ${text}.${options.length ? ` Try ${options[0]}.` : ""}`;
  }
}

function reset() {
  state.kept = data.passing;
  byId("slider").value = positionOf(state.kept);
  byId("threshold").value = data.threshold ?? weakestKept();
  show(null);
}

byId("colouring").append(
  ...Object.keys(data.colourings).reverse().map((name) => element("option", { textContent: name })),
);
byId("colouring").onchange = () => show(state.gene);
byId("search").oninput = search;
byId("reset").onclick = reset;
byId("slider").oninput = () => {
  state.kept = keptAt(byId("slider").valueAsNumber);
  byId("threshold").value = weakestKept();
  update();
};
byId("threshold").oninput = () => {
  const least = byId("threshold").valueAsNumber;
  if (Number.isNaN(least)) return;
  state.kept = ranking.filter((value) => value >= Math.fround(least)).length;
  byId("slider").value = positionOf(state.kept);
  update();
  if (state.kept === total) byId("status").append(" The report holds no weaker edges.");
};
picture.on("click", ({ nodes }) => nodes.length && show(nodes[0]));
document.addEventListener("click", ({ target }) => {
  if (!target.matches("button.gene")) return;
  show(data.genes.indexOf(target.textContent));
  byId("explore").scrollIntoView({ behavior: "smooth" });
});
reset();
