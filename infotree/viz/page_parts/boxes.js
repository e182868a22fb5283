// What is written on each box and branch, and the rule that leads to it.

const parents = [-1], depths = [0];
nodes.test.forEach((_, node) => {
  for (const child of childrenOf(node)) [parents[child], depths[child]] = [node, depths[node] + 1];
});

// The columns whose thresholds are shown in full, because a typed value falls within their rounding.
const unrounded = new Set();
let visits = null;  // How much of the typed case comes to each node.

function wordsOf(node) {
  const [label, condition] = (unrounded.has(nodes.feature[parents[node]]) && nodes.exact[node]) || nodes.words[node];
  return { label, condition };
}

function ancestors(node) {
  const above = [];
  for (let at = parents[node]; at >= 0; at = parents[at]) above.push(at);
  return above;
}

// The conditions on the way to a node, one for each column, in the order first asked.
function rule(node, joint = " ") {
  const lastAsked = new Map([...ancestors(node).reverse(), node].slice(1).map((at) => [nodes.feature[parents[at]], at]));
  return make("span", { class: "rule" }, ...[...lastAsked.values()].flatMap((at) => [joint, words(wordsOf(at).condition)]).slice(1));
}

const nameOf = (node) => (isLeaf(node) ? model.classes[nodes.prediction[node]] : columnAt(node).name);
const answersDiffer = new Set(nodes.prediction.filter((_, node) => isLeaf(node))).size > 1;

function card(node) {
  const leaf = isLeaf(node), name = words(nameOf(node), "b");
  const notes = nodes.support[node].map((line) => make("div", { class: "note" }, line));
  if (!leaf && !/[?？؟]$/.test(nameOf(node))) name.classList.add("asked");
  if (!inRiskView) {
    const share = leaf ? [" ", percent(chance(node, nodes.prediction[node]))] : [];
    return make("div", { class: "card", style: leaf ? `--colour: ${colourOf(node)}` : "" },
      make("div", { class: "title" }, name, ...share), classBar(nodes.probabilities[node]), ...notes);
  }
  const fill = colourOf(node);
  return make("div", { class: "card rated", style: `--fill: ${fill}; --on-fill: ${model.inks[fill]}` },
    make("div", { class: "rate" }, make("b", {}, percent(chance(node, model.positive))), " ", words(model.rateNames[model.positive])),
    ...notes,
    leaf && answersDiffer ? make("div", { class: "note" }, words(say("predicts", { name: nameOf(node) }))) : "",
    bar([[fill, 1]]),
    leaf ? "" : make("div", { class: "title" }, name));  // Last, or the rate would seem to be its answer.
}

// A box with the label of the branch that leads to it.
function item(node) {
  const share = visits?.get(node);
  const part = share < 1 ? make("b", {}, say("part", { share: percent(share) })) : "";
  const label = node ? make("div", { class: "label" }, words(wordsOf(node).label), part) : "";
  const classes = ["item", isLeaf(node) ? "leaf" : "question", share === undefined ? "" : "lit"];
  return make("div", { class: classes.join(" ") }, make("div", { class: "way" }, label), card(node));
}
