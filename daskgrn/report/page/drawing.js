// The network picture. Genes and edges are numbers: places in the lists of `data`.
const data = JSON.parse(document.getElementById("data").textContent, (_, value) => {
  if (!value?.bytes) return value;
  const text = atob(value.bytes);
  return new window[value.type](new Uint8Array(text.length).map((_, at) => text.charCodeAt(at)).buffer);
});
const MOST_LINES = 4000;
const MOST_PARTNERS = 120;
const MOST_MEMBERS = 200;
const SPACING = 60;

const picture = new vis.Network(document.getElementById("network"), {}, {
  physics: false,
  layout: { improvedLayout: false },
  nodes: { shape: "dot", borderWidth: 1 },
  edges: { smooth: false },
  interaction: { selectConnectedEdges: false, hideEdgesOnDrag: true, hideEdgesOnZoom: true },
});
let drawnGenes = [];

function degreesOf(edges) {
  const degrees = new Int32Array(data.genes.length);
  for (const edge of edges) {
    degrees[data.a[edge]]++;
    degrees[data.b[edge]]++;
  }
  return new Map([...degrees.entries()].filter(([, degree]) => degree));
}

// Of too many edges, keep every gene's best, then every gene's second best, and so on.
function thinned(edges) {
  if (edges.length <= MOST_LINES) return edges;
  const seen = new Int32Array(data.genes.length);
  const turns = [];
  for (const edge of edges) (turns[Math.min(seen[data.a[edge]]++, seen[data.b[edge]]++)] ??= []).push(edge);
  return turns.flat().slice(0, MOST_LINES);
}

// Rings around a gene, best partners innermost, with each group together.
function ringsAround(centre, edges, colouring) {
  const partners = edges.map((edge) => data.a[edge] + data.b[edge] - centre);
  const places = new Map([[centre, [0, 0]]]);
  for (let ring = 2; partners.length; ring++) {
    const members = partners.splice(0, 8 * ring);
    members.sort((one, other) => colouring.ofGene[one] - colouring.ofGene[other]);
    members.forEach((gene, place) => {
      const angle = (2 * Math.PI * (place + ring / 2)) / members.length;
      places.set(gene, [2 * ring * Math.sin(angle), -1.3 * ring * Math.cos(angle)]);
    });
  }
  return places;
}

// A disc of genes, from the centre outwards.
function sunflower(genes) {
  const place = (step) => [Math.cos, Math.sin].map((wave) => 0.7 * Math.sqrt(step) * wave(2.39996 * step));
  return new Map(genes.map((gene, step) => [gene, place(step + 0.5)]));
}

// The edges to draw, and the genes' places unless they are the stored ones. Genes are numbered by
// their best edge, and only the first so many have a stored place.
function arrange(edges, degrees, { gene, group }, colouring) {
  if (gene !== null) {
    const lines = edges.slice(0, MOST_PARTNERS);
    return [lines, ringsAround(gene, lines, colouring)];
  }
  const among = (isShown) => thinned(edges.filter((edge) => isShown(data.a[edge]) && isShown(data.b[edge])));
  const hasPlace = (gene) => gene < data.x.length;
  const genes = [...degrees.keys()];
  if (group === null || genes.every(hasPlace)) return [among(hasPlace), null];
  const places = sunflower(genes.sort((one, other) => degrees.get(other) - degrees.get(one)).slice(0, MOST_MEMBERS));
  return [among((gene) => places.has(gene)), places];
}

// Draws the edges of a view, and returns how many it drew.
function draw(edges, focus, colouring, refit) {
  const degrees = degreesOf(edges);
  const [lines, places] = arrange(edges, degrees, focus, colouring);
  const genes = [...(places ?? degreesOf(lines)).keys()];
  const most = Math.max(1, ...degrees.values());
  const colourOf = (gene) => colouring.colours[colouring.ofGene[gene]] ?? data.grey;
  const view = { position: picture.getViewPosition(), scale: picture.getScale() };

  // Names are offered room in this order: each group's hub, then by number of edges.
  genes.sort((one, other) => (degrees.get(other) ?? 0) - (degrees.get(one) ?? 0));
  const hubs = new Set(new Map(genes.map((gene) => [colourOf(gene), gene]).reverse()).values());
  drawnGenes = [...genes.filter((gene) => hubs.has(gene)), ...genes.filter((gene) => !hubs.has(gene))]
    .map((gene) => {
      const [x, y] = places ? places.get(gene) : [data.x[gene], data.y[gene]];
      const size = (genes.length > 200 ? 1.25 : 0.9) * (9 + 10 * Math.sqrt((degrees.get(gene) ?? 1) / most));
      const color = { background: colourOf(gene), border: "white", highlight: colourOf(gene) };
      return { id: gene, x: x * SPACING, y: y * SPACING, size, color };
    });
  const opacity = Math.min(0.7, 22 / Math.sqrt(lines.length));
  picture.setData({
    nodes: drawnGenes,
    edges: lines.map((edge) => {
      const [from, to] = [data.a[edge], data.b[edge]];
      const alike = colouring.ofGene[from] === colouring.ofGene[to];
      const color = { color: alike ? colourOf(from) : data.grey, opacity };
      return { id: edge, from, to, color, width: 1.5, dashes: data.sign[edge] < 0 };
    }),
  });
  if (refit) {
    picture.fit({ maxZoomLevel: 1.3 });
    picture.moveTo({ scale: picture.getScale() * 0.95 });
  } else {
    picture.moveTo(view);
  }
  return lines.length;
}

// The library's own labels shrink with the zoom and overlap. These keep their size, where they fit.
picture.on("afterDrawing", (canvas) => {
  const scale = picture.getScale();
  const height = 12 / scale;
  const frame = document.getElementById("network");
  const low = picture.DOMtoCanvas({ x: 0, y: 0 });
  const high = picture.DOMtoCanvas({ x: frame.clientWidth, y: frame.clientHeight });
  const positions = picture.getPositions();
  const air = scale < 0.3 ? 2.2 : 1;
  const named = [];
  Object.assign(canvas, {
    font: `${height}px system-ui, sans-serif`, textAlign: "center", textBaseline: "bottom",
    fillStyle: "#1f2933", strokeStyle: "white", lineWidth: 3 / scale, lineJoin: "round",
  });
  canvas.setLineDash([]);
  for (const { id, size } of drawnGenes) {
    if (!positions[id]) continue;
    const [x, y, name] = [positions[id].x, positions[id].y - size, data.genes[id]];
    if (x < low.x || x > high.x || y < low.y || y > high.y) continue;
    const reach = 0.31 * height * name.length * air;
    const covers = (other) =>
      Math.abs(other.x - x) < other.reach + reach && Math.abs(other.y - y) < height * air;
    if (named.some(covers)) continue;
    named.push({ x, y, reach });
    canvas.strokeText(name, x, y);
    canvas.fillText(name, x, y);
  }
});
