// Finding the questions about a column, the branches that a value takes, and the leaves of a class.

let matches = [], place = 0;

function matching(wanted) {
  const holds = (text) => text.normalize("NFKC").toLowerCase().includes(wanted);
  const hits = new Set(readingOrder.filter((node) => holds(nameOf(node))));
  for (const [feature, column] of Object.entries(model.columns)) {
    const asks = (node) => nodes.feature[node] === Number(feature);
    if (!column.values.length) {
      for (const node of readingOrder) if (node && asks(parents[node]) && holds(wordsOf(node).label)) hits.add(node);
      continue;
    }
    // A label may not name every value that takes its branch, so the values are sent down the tree.
    const arriving = [[...column.values.keys()].filter((code) => holds(column.values[code]))];
    for (const node of readingOrder) {
      if (!arriving[node]?.length) continue;
      const taken = asks(node) && branchesTaken(node, arriving[node]);
      for (const child of childrenOf(node)) {
        arriving[child] = taken ? taken(child) : arriving[node];
        if (taken && arriving[child].length) hits.add(child);
      }
    }
  }
  return [...hits].sort((a, b) => a - b);
}

// Returns a function that gives those of some category codes that go to a child of the node.
function branchesTaken(node, codes) {
  if (nodes.test[node] !== MULTIWAY) return (child) => codes.filter((code) => childFor(node, code) === child);
  const all = new Set(codes);
  return (child) => [nodes.category[child]].filter((code) => all.has(code));
}

function search() {
  const text = byId("search").value.trim().normalize("NFKC").toLowerCase();
  matches = text ? matching(text) : [];
  found = new Set(matches);
  goToMatch(0);
}

function goToMatch(wanted) {
  place = matches.length && (wanted + matches.length) % matches.length;
  byId("matches").textContent = matches.length ? say("match", { place: counted(place + 1), all: counted(matches.length) })
    : byId("search").value.trim() && say("no-match");
  byId("previous").disabled = byId("next").disabled = !matches.length;
  if (matches.length) return seek(matches[place]);
  sought.clear();
  rearrange();
  fit(LEGIBLE);
}

byId("search").oninput = search;
byId("search").onkeydown = (event) => event.key !== "Enter" || goToMatch(place + (event.shiftKey ? -1 : 1));
byId("next").onclick = () => goToMatch(place + 1);
byId("previous").onclick = () => goToMatch(place - 1);
