// The library's routing rule, for a row of values from `readValue`, keyed by column position.

const LEAF = 0, CUT = 1, MULTIWAY = 2, FRACTIONAL = -1, STOPS = -1, UNDECLARED = -1;
const nodes = model.nodes;
const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);
const isLeaf = (node) => nodes.test[node] === LEAF;
const columnAt = (node) => model.columns[nodes.feature[node]];

function childrenOf(node) {
  return Array.from({ length: nodes.n_children[node] }, (_, branch) => nodes.first_child[node] + branch);
}

// The child that a known value takes; undefined if the row stops here.
function childFor(node, value) {
  const first = nodes.first_child[node], column = columnAt(node), members = nodes.members[node];
  if (column.values.length && value === UNDECLARED) {
    return nodes.unseen_branch[node] === STOPS ? undefined : first + nodes.unseen_branch[node];
  }
  if (nodes.test[node] === MULTIWAY) return childrenOf(node).find((child) => nodes.category[child] === value);
  if (members) return members.includes(value) ? first : first + 1;
  return value <= thresholdAt(node) ? first : first + 1;
}

function thresholdAt(node) {
  return (["number", "ordinal"].includes(columnAt(node).kind) ? Number : BigInt)(nodes.threshold[node]);
}

function route(row) {
  const visits = new Map([[0, 1]]), ends = [];
  const probabilities = model.classes.map(() => 0);
  for (const [node, share] of visits) {  // A Map also yields the entries added meanwhile.
    const value = isLeaf(node) ? undefined : row[nodes.feature[node]];
    if (value === null && nodes.missing_branch[node] === FRACTIONAL) {
      const children = childrenOf(node), total = sum(children.map((child) => nodes.weight[child]));
      for (const child of children) visits.set(child, share * (nodes.weight[child] / total));
      continue;
    }
    const child = value === undefined ? undefined
      : value === null ? nodes.first_child[node] + nodes.missing_branch[node] : childFor(node, value);
    if (child !== undefined) {
      visits.set(child, share);
      continue;
    }
    ends.push(node);
    for (const [k, probability] of nodes.probabilities[node]) probabilities[k] += share * probability;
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
