// The whole tree in a strip, folded or not, with a frame around the leaves that are on the screen.

const readingOrder = walk(() => true);
const allLeaves = readingOrder.filter(isLeaf);
// Each node's leaves are allLeaves[firstLeaf] and the nLeaves − 1 after it.
const firstLeaf = [], nLeaves = nodes.test.map((_, node) => Number(isLeaf(node)));
allLeaves.forEach((leaf, place) => { firstLeaf[leaf] = place; });
for (let node = parents.length - 1; node > 0; node--) {
  nLeaves[parents[node]] += nLeaves[node];
  firstLeaf[parents[node]] = firstLeaf[node];
}

function drawOverview() {
  const width = depths.at(-1) + 1, strip = byId("whole");
  strip.setAttribute("viewBox", `0 0 ${width} ${allLeaves.length}`);
  strip.replaceChildren(...rectangles(readingOrder.map((node) =>
    [colourOf(node), depths[node], firstLeaf[node], isLeaf(node) ? width - depths[node] : 1, nLeaves[node]])));
  strip.onpointerdown = strip.onpointermove = (event) => {
    if (event.buttons !== 1) return;
    const { top, height } = strip.getBoundingClientRect();
    const leaf = allLeaves[clamp(Math.floor((event.y - top) / height * allLeaves.length), 0, allLeaves.length - 1)];
    if (leaf !== selected) seek(leaf);
  };
}

function frameOverview(level) {
  const ends = level.filter((node) => !isOpen(node)), first = ends[0] ?? 0, last = ends.at(-1) ?? 0;
  const share = (leaves) => `${100 * leaves / allLeaves.length}%`;
  byId("frame").style = `top: ${share(firstLeaf[first])}; height: ${share(firstLeaf[last] + nLeaves[last] - firstLeaf[first])}`;
  byId("here").style.top = share(firstLeaf[selected] + nLeaves[selected] / 2);
}
