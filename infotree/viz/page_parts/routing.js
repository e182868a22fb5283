// The library's routing rule, for a row of values from `readValue`, keyed by column position.

const LEAF = 0, CUT = 1, MULTIWAY = 2, FRACTIONAL = -1, UNDECLARED = -1;
const nodes = model.nodes;
const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);
const weights = nodes.counts.map((pairs) => sum(pairs.map((pair) => pair[1])));

function childrenOf(node) {
  return Array.from({ length: nodes.n_children[node] }, (_, branch) => nodes.first_child[node] + branch);
}

// The child that a known value takes; undefined if the row stops here.
function childFor(node, value) {
  const first = nodes.first_child[node];
  const column = model.columns[nodes.feature[node]];
  const members = nodes.members[node];
  if (members?.length === 0) return first + 1;
  if (column.values.length && value === UNDECLARED) return undefined;
  if (nodes.test[node] === MULTIWAY) return childrenOf(node).find((child) => nodes.category[child] === value);
  if (members) return members.includes(value) ? first : first + 1;
  const threshold = column.kind === "number" || column.kind === "ordinal" ? Number : BigInt;
  return value <= threshold(nodes.threshold[node]) ? first : first + 1;
}

function route(row) {
  const visits = new Map([[0, 1]]), ends = [];
  const probabilities = model.classes.map(() => 0);
  for (const [node, share] of visits) {  // A Map also yields the entries added meanwhile.
    const value = nodes.test[node] === LEAF ? undefined : row[nodes.feature[node]];
    if (value === null && nodes.missing_branch[node] === FRACTIONAL) {
      const children = childrenOf(node), total = sum(children.map((child) => weights[child]));
      for (const child of children) visits.set(child, share * (weights[child] / total));
      continue;
    }
    const child = value === undefined ? undefined
      : value === null ? nodes.first_child[node] + nodes.missing_branch[node] : childFor(node, value);
    if (child !== undefined) {
      visits.set(child, share);
      continue;
    }
    ends.push(node);
    const total = nodes.estimates ? 1 : weights[node];
    for (const [k, amount] of (nodes.estimates ?? nodes.counts)[node]) probabilities[k] += share * (amount / total);
  }
  ends.sort((a, b) => visits.get(b) - visits.get(a));
  return { visits, ends, probabilities, prediction: decide(probabilities) };
}

function decide(probabilities) {
  const scores = model.costs
    ? probabilities.map((_, guess) => -sum(probabilities.map((p, truth) => p * model.costs[truth][guess])))
    : probabilities;
  return scores.reduce((best, score, k) => (score > scores[best] + model.epsilon ? k : best), 0);
}
