// The selected box's rule and counts, and the list of leaves.

const FIRST_LISTED = 10, MORE_LISTED = 100;
const order = { by: byId("rated").value === "" ? "rows" : "rate", direction: -1 };
let nListed = allLeaves.length > 2 * FIRST_LISTED ? FIRST_LISTED : allLeaves.length;

function costNote(prediction, pairs) {
  const chosen = pairs.find((pair) => pair[0] === prediction)?.[1] ?? 0;
  return model.costs && pairs.some((pair) => pair[1] > chosen + model.epsilon) ? say("cheapest") : "";
}

function describe(node) {
  const leaf = isLeaf(node), counts = new Map(nodes.counts[node].map(([k, ...amounts]) => [k, amounts]));
  const none = nodes.counts[node][0].slice(1).map(() => "0");
  const listed = new Set([...counts.keys(), nodes.prediction[node], ...(model.classes.length === 2 ? [0, 1] : [])]);
  const rows = commonestFirst([...listed].map((k) => [k, chance(node, k)])).map(([k, share]) => make("tr", {},
    make("td", {}, inRiskView ? "" : swatch(model.colours[k]), words(model.classes[k])),
    ...[percent(share), ...(counts.get(k) ?? none)].map((text) => make("td", {}, text))));
  const blanks = { name: nameOf(node), rate: percent(chance(node, model.positive)), positive: model.rateNames[model.positive] };
  byId("role").replaceChildren(words(say(!leaf ? "question" : inRiskView ? "rated-leaf" : "leaf", blanks)));
  byId("rule").replaceChildren(say(node ? "comes-here" : "starts-here"), " ", rule(node, say("and")));
  byId("counts").replaceChildren(...rows);
  byId("cost-note").textContent = leaf ? costNote(nodes.prediction[node], nodes.probabilities[node]) : "";
  byId("facts").textContent = say(leaf ? "leaf-facts" : "question-facts", { node, size: nodes.size[node], gain: nodes.gain[node] });
  byId("details").scrollTop = 0;
  for (const entry of byId("list").querySelectorAll("button")) entry.setAttribute("aria-current", entry.value === String(node));
}

function listLeaves() {
  const rated = byId("rated").value, classAt = (leaf) => (rated === "" ? nodes.prediction[leaf] : Number(rated));
  const rates = new Map(allLeaves.map((leaf) => [leaf, chance(leaf, classAt(leaf))]));
  const key = { rate: (leaf) => rates.get(leaf), rows: (leaf) => nodes.rows[leaf] }[order.by];
  const sorted = [...allLeaves].sort((a, b) => order.direction * (key(a) - key(b)) || nodes.rows[b] - nodes.rows[a]);
  const highest = allLeaves.reduce((most, leaf) => Math.max(most, rates.get(leaf)), model.epsilon);
  byId("list").replaceChildren(...sorted.slice(0, nListed).map((leaf) => {
    const k = classAt(leaf), colour = k === model.positive ? colourOf(leaf) : model.colours[k];
    return make("li", {}, make("button", { value: leaf, "aria-current": leaf === selected },
      make("span", { class: "figures" },
        make("span", {}, make("b", {}, percent(rates.get(leaf))), " ", words(model.rateNames[k])),
        bar([[colour, rates.get(leaf) / highest]]),
        make("span", { class: "quiet" }, nodes.size[leaf])),
      rule(leaf)));
  }));
  byId("more").hidden = nListed >= sorted.length;
  byId("more").textContent = say("more", { listed: counted(nListed), all: counted(sorted.length) });
  for (const by of ["rate", "rows"]) {
    byId(`by-${by}`).setAttribute("aria-pressed", by === order.by);
    byId(`by-${by}`).dataset.arrow = by !== order.by ? "" : order.direction < 0 ? " ↓" : " ↑";
  }
}

function sortLeaves(by, direction = by === order.by ? -order.direction : -1) {
  Object.assign(order, { by, direction });
  listLeaves();
}

byId("by-rate").onclick = () => sortLeaves("rate");
byId("by-rows").onclick = () => sortLeaves("rows");
byId("rated").onchange = () => sortLeaves("rate", -1);
byId("more").onclick = () => {
  nListed += MORE_LISTED;
  listLeaves();
};
byId("list").onclick = (event) => {
  const entry = event.target.closest("button");
  if (!entry) return;
  seek(Number(entry.value));
  for (const id of ["stage", "details"]) byId(id).scrollIntoView({ block: "nearest" });
};
