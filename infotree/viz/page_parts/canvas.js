// The tree as an outline: a column for each depth and a row for each end of a branch. Only the
// boxes in view exist as elements, so that size does not slow it.

const LABEL_WIDTH = nodes.label.every((label) => label.length <= 8) ? 84 : 124;
const NAMES = [...model.classes.map((name) => `${name} 100%`), ...Object.values(model.columns).map((column) => column.name)];
const CARD_WIDTH = Math.min(NAMES.reduce((most, name) => Math.max(most, 8 * name.length + 30), 160), 220);
const ITEM_WIDTH = LABEL_WIDTH + CARD_WIDTH;
const COLUMN = ITEM_WIDTH + 32, ROW = 74, ITEM_HEIGHT = 64, TOGGLE_WIDTH = 100, LARGEST_DROP = 2 * ROW;
const MARGIN = 20, SMALLEST = 0.2, LEGIBLE = 0.75, LARGEST = 3, ZOOM_STEP = 1.25, PAN_STEP = 120, DRAG = 4;
const view = byId("view");
view.style.setProperty("--label", `${LABEL_WIDTH}px`);
view.style.setProperty("--card", `${CARD_WIDTH}px`);
const parents = [-1], depths = [0];
nodes.test.forEach((_, node) => {
  for (const child of childrenOf(node)) [parents[child], depths[child]] = [node, depths[node] + 1];
});

const opened = new Set(model.opened);
const camera = { x: 0, y: 0, scale: 1 };
const tops = new Float64Array(parents.length);
let shown = [], selected = model.start, visits = null, frame = 0;

const left = (node) => depths[node] * COLUMN;
const lastChild = (node) => nodes.first_child[node] + nodes.n_children[node] - 1;

function arrange() {
  shown = [];
  let rows = 0;
  for (const pending = [0]; pending.length; ) {
    const node = pending.pop();
    shown.push(node);
    if (opened.has(node)) for (const child of childrenOf(node).reverse()) pending.push(child);
    else tops[node] = ROW * rows++;
  }
  for (const node of [...shown].reverse()) {
    if (!opened.has(node)) continue;
    // Halfway down a tall subtree, a question would be far from every other box.
    const first = tops[nodes.first_child[node]];
    tops[node] = first + Math.min((tops[lastChild(node)] - first) / 2, LARGEST_DROP);
  }
}

function item(node) {
  const leaf = nodes.test[node] === LEAF, k = nodes.prediction[node], share = visits?.get(node);
  const right = nodes.counts[node].find((pair) => pair[0] === k)?.[1] ?? 0;
  const name = leaf ? model.classes[k] : model.columns[nodes.feature[node]].name;
  const part = share < 1 ? make("b", {}, `${percent(share)} of the row`) : "";
  const label = node ? make("div", { class: "label", title: nodes.label[node] }, make("span", {}, nodes.label[node]), part) : "";
  const card = make("div", { class: "card", title: name, style: leaf ? `--colour: ${model.colours[k]}` : "" },
    make("div", { class: "title" }, make("b", {}, name), leaf ? make("span", {}, percent(right / weights[node])) : ""),
    bar(nodes.counts[node]),
    make("div", { class: "quiet" }, leaf ? support(right, weights[node]) : support(weights[node])));
  const element = make("div", {
    id: `node-${node}`, class: share === undefined ? "item" : "item lit", role: "treeitem", "data-node": node,
    "aria-level": depths[node] + 1, "aria-selected": node === selected,
    "aria-setsize": node ? nodes.n_children[parents[node]] : 1,
    "aria-posinset": node ? node - nodes.first_child[parents[node]] + 1 : 1,
    style: `transform: translate(${left(node)}px, ${tops[node]}px)`,
  }, make("div", { class: "way" }, label), card);
  if (!leaf) {
    element.setAttribute("aria-expanded", opened.has(node));
    element.append(make("span", { class: "toggle" }, opened.has(node) ? "−" : `+${COUNT.format(nodes.leaves[node])} leaves`));
  }
  return element;
}

function edge(node) {
  const path = document.createElementNS(byId("edges").namespaceURI, "path"), parent = parents[node];
  const from = tops[parent] + ITEM_HEIGHT / 2, to = tops[node] + ITEM_HEIGHT / 2;
  path.setAttribute("d", `M${left(parent) + ITEM_WIDTH} ${from}H${left(node) - 10}V${to}H${left(node) + LABEL_WIDTH}`);
  path.setAttribute("stroke-width", 1.5 + 9 * weights[node] / weights[0]);
  path.classList.toggle("lit", Boolean(visits?.has(node)));
  return path;
}

function paint() {
  const { x, y, scale } = camera;
  const top = -y / scale - ROW, bottom = (view.clientHeight - y) / scale;
  const start = -x / scale - 2 * COLUMN, end = (view.clientWidth - x) / scale + COLUMN;
  const across = shown.filter((node) => left(node) > start && left(node) < end);
  const inView = (node) => tops[node] > top && tops[node] < bottom;
  // Of the edges that only pass through the view, the outer siblings' cover all the others.
  const passes = (node) => Math.min(tops[node], tops[parents[node]]) < bottom && Math.max(tops[node], tops[parents[node]]) > top
    && (node === nodes.first_child[parents[node]] || node === lastChild(parents[node]) || visits?.has(node));
  const edges = across.filter((node) => node && (inView(node) || passes(node))).map(edge);
  const lit = (path) => path.classList.contains("lit");
  byId("edges").replaceChildren(...edges.sort((a, b) => lit(a) - lit(b)));
  const boxes = across.filter(inView);
  byId("cards").replaceChildren(...(boxes.includes(selected) ? boxes : [...boxes, selected]).map(item));
  byId("world").style.transform = `translate(${x}px, ${y}px) scale(${scale})`;
  view.setAttribute("aria-activedescendant", `node-${selected}`);
  view.classList.toggle("tracing", visits !== null);
}

function pan(dx, dy) {
  camera.x += dx;
  camera.y += dy;
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(paint);
}

function zoom(factor, x = view.clientWidth / 2, y = view.clientHeight / 2) {
  const change = Math.min(Math.max(camera.scale * factor, SMALLEST), LARGEST) / camera.scale;
  camera.scale *= change;
  pan((camera.x - x) * (change - 1), (camera.y - y) * (change - 1));
}

function bringIntoView(node) {
  const nudge = (start, length, room) => Math.max(MARGIN - start, Math.min(0, room - MARGIN - start - length));
  const { x, y, scale } = camera;
  camera.x += nudge(x + left(node) * scale, (ITEM_WIDTH + TOGGLE_WIDTH) * scale, view.clientWidth);
  camera.y += nudge(y + tops[node] * scale, ITEM_HEIGHT * scale, view.clientHeight);
}

function fit(smallest) {
  const width = shown.reduce((most, node) => Math.max(most, left(node)), 0) + ITEM_WIDTH + TOGGLE_WIDTH - LABEL_WIDTH;
  const height = tops[shown.at(-1)] + ITEM_HEIGHT;
  const whole = Math.min((view.clientWidth - 2 * MARGIN) / width, (view.clientHeight - 2 * MARGIN) / height, 1.2);
  camera.scale = Math.max(whole, smallest);
  camera.x = Math.max((view.clientWidth - width * camera.scale) / 2, MARGIN) - LABEL_WIDTH * camera.scale;
  camera.y = (view.clientHeight - height * camera.scale) / 2;
  if (whole < smallest) {
    camera.y = Math.min(view.clientHeight / 2 - tops[selected] * camera.scale, Math.max(camera.y, MARGIN));
    if (selected) bringIntoView(selected);
  }
  paint();
}

function select(node) {
  selected = node;
  describe(node);
  bringIntoView(node);
  paint();
}

// Folds or unfolds, leaving the box where it is on the screen.
function toggle(node) {
  if (nodes.test[node] === LEAF) return;
  const before = tops[node];
  if (!opened.delete(node)) opened.add(node);
  arrange();
  camera.y += (before - tops[node]) * camera.scale;
  if (opened.has(node)) for (const child of [lastChild(node), nodes.first_child[node]]) bringIntoView(child);
  select(node);
}

function openAbove(node) {
  for (let above = parents[node]; above >= 0; above = parents[above]) opened.add(above);
}

function step(direction) {
  const column = shown.filter((node) => depths[node] === depths[selected]);
  select(column[column.indexOf(selected) + direction] ?? selected);
}

const KEYS = {
  ArrowUp: () => step(-1),
  ArrowDown: () => step(1),
  ArrowLeft: () => select(Math.max(parents[selected], 0)),
  ArrowRight: () => (opened.has(selected) ? select(nodes.first_child[selected]) : toggle(selected)),
  Enter: () => toggle(selected),
  " ": () => toggle(selected),
  Home: () => select(0),
  "+": () => zoom(ZOOM_STEP),
  "=": () => zoom(ZOOM_STEP),
  "-": () => zoom(1 / ZOOM_STEP),
  0: () => fit(SMALLEST),
};
const PANS = { ArrowUp: [0, PAN_STEP], ArrowDown: [0, -PAN_STEP], ArrowLeft: [PAN_STEP, 0], ArrowRight: [-PAN_STEP, 0] };

view.onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || !(event.key in KEYS)) return;
  event.preventDefault();
  if (event.shiftKey && event.key in PANS) pan(...PANS[event.key]);
  else KEYS[event.key]();
};

view.onpointerdown = (down) => {
  if (down.button !== 0) return;
  const box = down.target.closest(".item"), onToggle = down.target.closest(".toggle");
  let last = down, dragged = false;
  view.setPointerCapture(down.pointerId);
  view.onpointermove = (move) => {
    dragged ||= Math.hypot(move.x - down.x, move.y - down.y) > DRAG;
    if (!dragged || move.pointerId !== down.pointerId) return;
    pan(move.x - last.x, move.y - last.y);
    last = move;
  };
  view.onpointerup = view.onpointercancel = () => {
    view.onpointermove = view.onpointerup = view.onpointercancel = null;
    view.focus();
    if (box && !dragged) (onToggle ? toggle : select)(Number(box.dataset.node));
  };
};

view.addEventListener("wheel", (event) => {
  event.preventDefault();
  const corner = view.getBoundingClientRect();
  zoom(Math.exp(-event.deltaY / 500), event.x - corner.x, event.y - corner.y);
}, { passive: false });

byId("zoom-in").onclick = KEYS["+"];
byId("zoom-out").onclick = KEYS["-"];
byId("fit").onclick = KEYS[0];
byId("unfold-all").onclick = () => {
  nodes.test.forEach((test, node) => test === LEAF || opened.add(node));
  arrange();
  fit(LEGIBLE);
};
byId("fold-all").onclick = () => {
  opened.clear();
  arrange();
  select(0);
  fit(LEGIBLE);
};
window.onresize = paint;
