// The tree so far: part of a whole tree's list, as a diagram if there is room.
const panel = document.querySelector("#so-far .tree");
const WORD_EMS = 0.62, NARROWEST_EMS = 5.2, WIDEST_EMS = 9;

// `isOpen` says whether a node's test is known yet, and `cut` holds the tests pruned so far.
function drawTree(source, { current, isOpen = () => true, cut }) {
  const shown = new Map();
  for (const item of source.querySelectorAll(".item")) {
    const { node, parent, remover } = item.dataset;
    if (parent !== "-1" && !(shown.has(parent) && isOpen(+parent))) continue;
    const copy = item.cloneNode(true);
    if (item.hash && !isOpen(+node)) {
      copy.classList.add("pending");
      copy.querySelector("b").textContent = "?";
      if (document.getElementById(`node-${node}`).matches(".asks")) copy.hash = `ask-${node}`;
    }
    copy.classList.toggle("removed", [remover, item.hash ? node : parent].some((id) => cut?.has(id)));
    if (node === current) copy.setAttribute("aria-current", "step");
    shown.set(node, { copy, parent: shown.get(parent), children: [], leaves: 0 });
    shown.get(parent)?.children.push(shown.get(node));
  }
  const nodes = [...shown.values()];
  for (const node of nodes.toReversed()) {
    node.leaves ||= 1;
    if (node.parent) node.parent.leaves += node.leaves;
  }
  const em = parseFloat(getComputedStyle(panel.parentElement).fontSize) * 0.92;
  const room = panel.parentElement.clientWidth / em / nodes[0].leaves;
  const fits = nodes.every(({ copy, leaves }) => {
    const words = `${copy.querySelector(".edge").lastChild.data ?? ""} ${copy.querySelector("b").textContent}`;
    const longest = Math.max(...words.split(/[ -]/).map((word) => word.length));
    return Math.max(longest * WORD_EMS + 1.3, NARROWEST_EMS) <= Math.min(room, WIDEST_EMS) * leaves;
  });
  let column = 1;
  for (const node of nodes) {
    const { copy, parent, children, leaves } = node;
    node.row = (parent?.row ?? 0) + 1;
    copy.style.gridArea = `${node.row} / ${column} / auto / span ${leaves}`;
    copy.classList.toggle("forks", children.length > 0);
    copy.classList.toggle("first", !parent || parent.children[0] === node);
    copy.classList.toggle("last", !parent || parent.children.at(-1) === node);
    if (!children.length) column += 1;
  }
  panel.className = `tree ${fits ? "diagram" : "outline"}`;
  panel.replaceChildren(...nodes.map(({ copy }) => copy));
  const here = shown.get(current)?.copy, frame = panel.parentElement;
  frame.scrollTop = here ? here.offsetTop + here.offsetHeight / 2 - frame.clientHeight / 2 : 0;
}
