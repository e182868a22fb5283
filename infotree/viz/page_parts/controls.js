// The mouse, the keyboard and the buttons; and the start.

const ZOOM_STEP = 1.25, PAN_STEP = 120;

function step(direction) {
  const column = shown.filter((node) => depths[node] === depths[selected]);
  select(column[column.indexOf(selected) + direction] ?? selected);
}

const KEYS = {
  ArrowUp: () => step(-1),
  ArrowDown: () => step(1),
  ArrowLeft: () => select(Math.max(parents[selected], 0)),
  ArrowRight: () => (isOpen(selected) ? select(nodes.first_child[selected]) : toggle(selected)),
  Enter: () => toggle(selected),
  " ": () => toggle(selected),
  Home: () => select(0),
  "+": () => surface.call(zoom.scaleBy, ZOOM_STEP),
  "=": () => surface.call(zoom.scaleBy, ZOOM_STEP),
  "-": () => surface.call(zoom.scaleBy, 1 / ZOOM_STEP),
  0: () => fit(),
};
const PANS = { ArrowUp: [0, 1], ArrowDown: [0, -1], ArrowLeft: [1, 0], ArrowRight: [-1, 0] };

view.onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || !(event.key in KEYS)) return;
  event.preventDefault();
  const pan = event.shiftKey && PANS[event.key];
  if (pan) look(camera.x + pan[0] * PAN_STEP, camera.y + pan[1] * PAN_STEP);
  else KEYS[event.key]();
};

function nearest({ clientX, clientY }) {
  const corner = view.getBoundingClientRect(), { x, y, k } = camera, kx = scaleOfX(k);
  const distance = (node) => Math.hypot(corner.x + x + (columns[depths[node]].left + columns[depths[node]].card / 2) * kx - clientX,
    corner.y + y + middleOf(node, -y / k, (view.clientHeight - y) / k) * k - clientY);
  return shown.reduce((best, node) => (distance(node) < distance(best) ? node : best));
}

view.onclick = (event) => {
  const box = event.target.closest(".item");
  if (box) (event.target.closest(".toggle") ? toggle : select)(Number(box.dataset.node));
  else if (camera.k < FAR) select(nearest(event));
  else return;
  byId("details").scrollIntoView({ block: "nearest" });
};

function startAfresh() {
  byId("search").value = "";
  search();
  firstView();
  if (model.row) fillForm(model.row);
}

byId("zoom-in").onclick = KEYS["+"];
byId("zoom-out").onclick = KEYS["-"];
byId("fit").onclick = KEYS[0];
byId("unfold-all").onclick = () => unfoldOnly(readingOrder.filter((node) => !isLeaf(node)));
byId("fold-all").onclick = () => unfoldOnly([]);
byId("first-view").onclick = startAfresh;

drawOverview();
fillForm(null);
startAfresh();
// Going Back, a browser may refill the fields after the script has run, and fire no event for it.
window.onpageshow = () => setTimeout(() => {
  if (Object.entries(fields).some(([feature, input]) => input.value !== answered[feature])) tryRow();
});
let roomBefore = view.clientWidth;
new ResizeObserver(() => {
  if (!view.clientWidth) return;  // In print.
  if (!roomBefore) {  // Opened in a hidden frame, where nothing could be measured.
    measured.clear();
    fillForm(null);
    startAfresh();
  } else if (view.clientWidth === roomBefore) paint();
  else fit(LEGIBLE);
  roomBefore = view.clientWidth;
}).observe(view);
