// The tree as it is printed: what is unfolded as a diagram, and the whole as an outline that can
// run over pages, unless the diagram has it all.

const PAPER_WIDTH = 680, PAPER_HEIGHT = 620, SMALLEST_PRINT = 0.4, DEEPEST_INDENT = 24;

function diagram(scale) {
  const edges = byId("edges").cloneNode();
  edges.removeAttribute("id");
  edges.append(...shown.slice(1).map((node) => edge(node, middleOf, visits?.has(node) ? "lit" : "")));
  const boxes = shown.map((node) => placed(withToggle(item(node), node), node, middles[node]));
  return make("div", { class: "diagram", style: `width: ${worldWidth}px; height: ${bands[0]}px; zoom: ${scale}` }, edges, ...boxes);
}

function outlineLine(node) {
  const k = model.positive ?? nodes.prediction[node], depth = depths[node];
  const branch = node ? say("if", { name: nameOf(parents[node]), label: wordsOf(node).label }) : say("starts-here");
  const outcome = isLeaf(node) ? [" → ", make("b", {}, nameOf(node))] : [];
  return make("div", { class: "line" },
    make("span", { style: `padding-left: ${10 * Math.min(depth, DEEPEST_INDENT)}px` }, make("small", {}, depth || ""), " ", words(branch), ...outcome),
    inRiskView ? bar([[colourOf(node), 1]]) : classBar(nodes.probabilities[node]),
    make("span", {}, `${percent(chance(node, k))} `, words(model.rateNames[k])),
    make("span", {}, nodes.size[node]));
}

function preparePaper() {
  const scale = Math.min(PAPER_WIDTH / worldWidth, PAPER_HEIGHT / bands[0], 1), drawn = scale >= SMALLEST_PRINT;
  byId("paper").replaceChildren(drawn ? diagram(scale) : "");
  byId("outline").hidden = drawn && shown.length === parents.length;
  byId("lines").replaceChildren();
  if (!byId("outline").hidden) for (const node of readingOrder) byId("lines").append(outlineLine(node));
}

window.onbeforeprint = preparePaper;
window.onafterprint = () => ["paper", "lines"].forEach((id) => byId(id).replaceChildren());
matchMedia("print").onchange = ({ matches }) => matches && preparePaper();
