// The part of the tree that is on the screen. Only the boxes in view exist as elements, so that size
// does not slow it; from far away they are plain patches of colour.

const MARGIN = narrow ? 8 : 14, FAR = 0.4, LEGIBLE = narrow ? 0.66 : 0.75, ROOMY = 1.15, LARGEST = 3;
const view = byId("view"), surface = d3.select(view), items = new Map();
let camera = d3.zoomIdentity, moving = false, selected = model.start, found = new Set();

const scaleAcross = () => (view.clientWidth - 2 * MARGIN) / worldWidth;
const scaleToFit = () => Math.min(scaleAcross(), (view.clientHeight - 2 * MARGIN) / bands[0], ROOMY);
// A tall tree stops shrinking sideways once its width fits, or it would end as a sliver.
const scaleOfX = (k) => Math.max(k, Math.min(scaleAcross(), FAR));

// However the tree is dragged, some of its boxes stay in view.
function constrain({ x, y, k }) {
  const { clientWidth: width, clientHeight: height } = view, kx = scaleOfX(k);
  const hold = (offset, length, room) => clamp(offset, Math.min(length, room / 2) - length, room - Math.min(length, room / 2));
  y = hold(y, bands[0] * k, height);
  const middle = crossing(Math.min((height / 4 - y) / k, bands[0] - 1), Math.max((3 * height / 4 - y) / k, 1));
  const reach = middle.reduce((most, node) => Math.max(most, columns[depths[node]].right), 0);
  x = kx > k ? (width - worldWidth * kx) / 2 : hold(x, reach * k, width);
  return d3.zoomIdentity.translate(x, y).scale(k);
}

const zoom = d3.zoom().constrain(constrain).clickDistance(4)
  .on("start", () => { moving = true; })
  .on("zoom", ({ transform }) => { camera = transform; paint(); })
  .on("end", () => { moving = false; paint(); });
surface.call(zoom).on("dblclick.zoom", null);

function look(x, y, k = camera.k) {
  zoom.scaleExtent([Math.min(scaleToFit(), FAR), LARGEST]);
  surface.call(zoom.transform, constrain({ x, y, k }));
}

function treeItem(node) {
  const element = item(node);
  const states = {
    id: `node-${node}`, role: "treeitem", "data-node": node, "aria-level": depths[node] + 1,
    "aria-setsize": node ? nodes.n_children[parents[node]] : 1,
    "aria-posinset": node ? node - nodes.first_child[parents[node]] + 1 : 1,
  };
  for (const [name, value] of Object.entries(states)) element.setAttribute(name, value);
  element.classList.toggle("found", found.has(node));
  return withToggle(element, node);
}

function withToggle(element, node) {
  if (isLeaf(node)) return element;
  element.setAttribute("aria-expanded", isOpen(node));
  element.append(make("span", { class: "toggle" }, isOpen(node) ? "−" : `+${nodes.leaves[node]}`));
  return element;
}

function paint() {
  const { x, y, k } = camera, far = k < FAR;
  const top = -y / k, bottom = (view.clientHeight - y) / k, yOf = (node) => middleOf(node, top, bottom);
  const level = crossing(top, bottom);
  const near = far ? [] : level.filter((node) =>
    columns[depths[node] + 1]?.left * k + x > 0 || columns[depths[node]].right * k + x > -TOGGLE_WIDTH * k)
    .filter((node) => !node || columns[depths[node] - 1].right * k + x < view.clientWidth);
  paintEdges(near, yOf);
  paintBoxes(new Set(far ? [] : [...near, selected]), yOf);
  byId("far").replaceChildren(...(far ? patches(level, yOf) : []));
  byId("far").style.translate = `${x}px ${y}px`;
  byId("world").style.transform = `translate(${x}px, ${y}px) scale(${k})`;
  view.setAttribute("aria-activedescendant", `node-${selected}`);
  view.classList.toggle("tracing", visits !== null);
  frameOverview(level);
}

function paintEdges(near, yOf) {
  const chosen = new Set([selected, ...ancestors(selected)]);
  const lookOf = (node) => (visits?.has(node) ? "lit" : !visits && chosen.has(node) ? "chosen" : "");
  // Of the branches that only pass through the view, the outer ones cover all the others.
  const passing = near.filter(isOpen).flatMap((node) =>
    childrenOf(node).filter((child, i) => !i || child === lastChild(node) || lookOf(child)));
  const drawn = [...new Set([...near, ...passing])].filter(Boolean).sort((a, b) => lookOf(a).length - lookOf(b).length);
  byId("edges").replaceChildren(...drawn.map((node) => edge(node, yOf, lookOf(node))));
}

function paintBoxes(wanted, yOf) {
  for (const [node, element] of items) {
    element.hidden = !wanted.has(node);
    // A touch would be lost with the element on which it began.
    if (element.hidden && !moving) items.delete(node) && element.remove();
  }
  for (const node of wanted) {
    if (!items.has(node)) items.set(node, byId("cards").appendChild(treeItem(node)));
    placed(items.get(node), node, yOf(node)).setAttribute("aria-selected", node === selected);
  }
}

function patches(level, yOf) {
  const { k } = camera, kx = scaleOfX(k), screenY = (node) => yOf(node) * k;
  const patch = (node, colour, least) => {
    const { left, card } = columns[depths[node]], height = Math.max((sizes[node].height - GAP) * k, least);
    return [colour, left * kx, screenY(node) - height / 2, Math.max(card * kx, least), height];
  };
  const marked = level.filter((node) => node === selected || visits?.has(node) || found.has(node));
  return [
    path({ class: "lines", d: level.filter(Boolean).map((node) => elbow(node, screenY, kx)).join("") }),
    ...rectangles(level.map((node) => patch(node, colourOf(node), 2))),
    ...rectangles(marked.map((node) => patch(node, "var(--accent)", 5))),
  ];
}

// Lays the tree out afresh, after a change in what is unfolded or lit.
function rearrange() {
  selected = ancestors(selected).findLast((node) => !isOpen(node)) ?? selected;
  arrange();
  items.clear();
  byId("cards").replaceChildren();
  describe(selected);
}

// Shows everything unfolded or, if that would be smaller than `smallest`, what is around the selected box.
function fit(smallest = 0) {
  const { clientWidth: width, clientHeight: height } = view, k = Math.max(scaleToFit(), smallest);
  const { right } = columns[depths[selected]], beyond = columns[depths[selected] + 1]?.right ?? right + TOGGLE_WIDTH;
  const spareWidth = width - worldWidth * k, spareHeight = height - bands[0] * k;
  const x = spareWidth >= MARGIN ? spareWidth / 2 : Math.min(MARGIN, width - MARGIN - (isLeaf(selected) ? right : beyond) * k);
  const y = spareHeight >= 0 ? spareHeight / 2 : clamp(height / 2 - middles[selected] * k, spareHeight - MARGIN, MARGIN);
  look(x, y, k);
  if (smallest) bringIntoView(selected);
}

function bringIntoView(node) {
  const nudge = (start, end, room) => Math.max(MARGIN - start, Math.min(0, room - MARGIN - end));
  const { x, y, k } = camera, { left, right } = columns[depths[node]], half = sizes[node].height / 2;
  const middle = middleOf(node, -y / k, (view.clientHeight - y) / k);
  const end = right + (isLeaf(node) || isOpen(node) ? 0 : TOGGLE_WIDTH);
  const start = Math.min(left, Math.max(0, left - sizes[node].label, right - (view.clientWidth - 2 * MARGIN) / k));
  look(x + nudge(x + start * k, x + end * k, view.clientWidth),
    y + nudge(y + (middle - half) * k, y + (middle + half) * k, view.clientHeight));
}

function select(node) {
  selected = node;
  describe(node);
  if (camera.k < FAR) fit(LEGIBLE);
  else bringIntoView(node);
}

// Goes to a box from the list, the search or the overview, unfolding the way there for the time being.
function seek(node) {
  sought.clear();
  for (const above of ancestors(node)) sought.add(above);
  selected = node;
  rearrange();
  fit(LEGIBLE);
}

// Folds or unfolds, leaving the box where it is on the screen.
function toggle(node) {
  if (isLeaf(node)) return;
  const { x, y, k } = camera, before = middleOf(node, -y / k, (view.clientHeight - y) / k);
  if (isOpen(node)) for (const open of [opened, traced, sought]) open.delete(node);
  else for (const each of [node, ...ancestors(node)]) opened.add(each);
  selected = node;
  rearrange();
  look(x, y + (before - middles[node]) * k);
  if (isOpen(node)) for (const child of [lastChild(node), nodes.first_child[node]]) bringIntoView(child);
  else bringIntoView(node);
}

function unfoldOnly(questions) {
  for (const open of [opened, traced, sought]) open.clear();
  for (const node of questions) opened.add(node);
  rearrange();
  fit(LEGIBLE);
}

function firstView() {
  selected = model.start;
  unfoldOnly(model.opened);
  for (const node of model.spare) {
    if (!opened.has(parents[node])) continue;
    opened.add(node);
    arrange();
    if (scaleToFit() < LEGIBLE) opened.delete(node);
  }
  unfoldOnly([...opened]);
}
