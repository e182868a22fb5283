// Which questions are unfolded, and where their boxes go: a column for each depth, and for each node
// a band that holds it and everything unfolded below it.

const narrow = matchMedia("(max-width: 499px)").matches;
document.body.classList.toggle("narrow", narrow);
const GAP = 12, ELBOW = 30, TOGGLE_WIDTH = narrow ? 0 : 90;
// What the reader unfolded, and what is open only while a typed case, or a box sought, needs it.
const opened = new Set(), traced = new Set(), sought = new Set();
const isOpen = (node) => opened.has(node) || traced.has(node) || sought.has(node);
const lastChild = (node) => nodes.first_child[node] + nodes.n_children[node] - 1;

const sizes = [], measured = new Map();
const [tops, bands, middles] = [0, 0, 0].map(() => new Float64Array(parents.length));
let shown = [], columns = [], worldWidth = 0;

// Boxes that differ only in their digits are the same size, so few need the browser's measuring.
function measure(unmeasured) {
  const keys = unmeasured.map((node) => [isLeaf(node), visits?.get(node) < 1, wordsOf(node).label, nameOf(node), nodes.support[node],
    percent(chance(node, model.positive ?? nodes.prediction[node]))].join().replace(/\d/g, "0"));
  const samples = new Map();
  keys.forEach((key, i) => measured.has(key) || samples.has(key) || samples.set(key, item(unmeasured[i])));
  for (const sample of samples.values()) byId("ruler").append(sample);
  for (const [key, sample] of samples) {
    const [label, card] = [...sample.children].map((part) => part.offsetWidth + 1);
    measured.set(key, { label, card, height: sample.offsetHeight + GAP });
  }
  byId("ruler").replaceChildren();
  keys.forEach((key, i) => { sizes[unmeasured[i]] = measured.get(key); });
}

// The nodes in reading order, from the root down through those that pass a test.
function walk(descends, passes = () => true) {
  const met = [];
  for (const pending = [0]; pending.length; ) {
    const node = pending.pop();
    met.push(node);
    if (descends(node)) for (const child of childrenOf(node).reverse()) if (passes(child)) pending.push(child);
  }
  return met;
}

function arrange() {
  shown = walk(isOpen);
  measure(shown.filter((node) => !sizes[node]));
  columns = [];
  for (const node of shown) {
    const column = (columns[depths[node]] ??= { label: 0, card: 0 });
    for (const part of ["label", "card"]) column[part] = Math.max(column[part], sizes[node][part]);
  }
  let x = 0;
  for (const column of columns) {
    column.left = x ? x + ELBOW + column.label : 0;
    x = column.right = column.left + column.card;
  }
  worldWidth = x + TOGGLE_WIDTH * shown.some((node) => !isLeaf(node) && !isOpen(node));

  const upwards = [...shown].reverse();
  const below = (node) => (isOpen(node) ? sum(childrenOf(node).map((child) => bands[child])) : 0);
  for (const node of upwards) bands[node] = Math.max(sizes[node].height, below(node));
  for (const node of shown.filter(isOpen)) {
    let top = tops[node] + (bands[node] - below(node)) / 2;
    for (const child of childrenOf(node)) [tops[child], top] = [top, top + bands[child]];
  }
  for (const node of upwards) {
    middles[node] = isOpen(node) ? (middles[nodes.first_child[node]] + middles[lastChild(node)]) / 2 : tops[node];
    middles[node] = middleOf(node);
  }
}

// The nodes whose bands cross the heights from `top` to `bottom`.
function crossing(top, bottom) {
  return walk(isOpen, (node) => tops[node] <= bottom && tops[node] + bands[node] >= top);
}

// A question slides along its band to stay between `top` and `bottom`, beside the answers on show.
function middleOf(node, top = -Infinity, bottom = Infinity) {
  const half = sizes[node].height / 2;
  return clamp(clamp(middles[node], top + half, bottom - half), tops[node] + half, tops[node] + bands[node] - half);
}

function placed(element, node, y) {
  const { left, card } = columns[depths[node]];
  element.style = `left: ${left}px; top: ${y}px; --card: ${card}px`;
  return element;
}

function elbow(node, yOf, xScale = 1) {
  const from = columns[depths[node] - 1].right, to = columns[depths[node]].left;
  return `M${from * xScale} ${yOf(parents[node])}H${(from + ELBOW - 6) * xScale}V${yOf(node)}H${to * xScale}`;
}

function edge(node, yOf, look = "") {
  return path({ d: elbow(node, yOf), class: look, "stroke-width": 1.5 + 8 * nodes.weight[node] / nodes.weight[0] });
}
