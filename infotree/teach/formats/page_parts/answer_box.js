// Marks an answer by the scheme that Python wrote into the page; see exercises/schemes.py.
for (const form of document.querySelectorAll("form.answer-box")) {
  const { scheme, number, tests } = JSON.parse(form.querySelector("script").textContent);
  const wrong = (message) => ({ correct: false, message });
  const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

  function field(parent, name, words) {
    const input = words
      ? element("select")
      : element("input", { size: 9, autocomplete: "off" });
    if (words) input.append(new Option("Choose…", ""), ...words.map(([w]) => new Option(w, w)));
    parent.appendChild(element("label", { textContent: `${name} ` })).append(input);
    return input;
  }

  function mark({ words, windows, otherwise }, text) {
    if (!text.trim()) return wrong("Give an answer first.");
    if (words) return words.find(([word]) => word === text)[1];
    const parts = text.trim().toLowerCase().replaceAll(",", ".").match(number);
    if (!parts) return wrong("Write a number, such as 0.247.");
    const [, sign, digits, power = "", below = 1, unit] = parts;
    const given = (sign.replace("−", "-") + digits + power) / below / (unit === "%" ? 100 : 1);
    return windows.find(([value, within]) => Math.abs(given - value) <= within)?.[2] ?? otherwise;
  }

  // Choosing a test opens a node for each of its branches.
  function treeNode(parent, name) {
    const node = { choice: field(parent, name, scheme.choice.words) };
    const below = parent.appendChild(element("div", { className: "branches" }));
    node.choice.onchange = () => {
      const [, values = [], numeric] = tests.find(([word]) => word === node.choice.value) ?? [];
      below.replaceChildren();
      node.cut = numeric && field(below, "Threshold:");
      node.branches = new Map(values.map((value) => [value, treeNode(below, `${value}:`)]));
    };
    return node;
  }

  function markTree(root) {
    const pending = [[scheme, root]];
    let verdict;
    for (const [right, mine] of pending) {
      if (!mine.choice.value) return wrong(`${right.where}, choose a test or a class.`);
      verdict = mark(right.choice, mine.choice.value);
      if (verdict.correct && right.cut) verdict = mark(right.cut, mine.cut.value);
      if (!verdict.correct) break;
      pending.push(...right.branches.map(([value, child]) => [child, mine.branches.get(value)]));
    }
    return verdict;
  }

  const fields = form.querySelector(".fields");
  const output = form.querySelector("output");
  const answer = scheme.choice ? treeNode(fields, "Root:") : field(fields, "Answer:", scheme.words);
  form.oninput = () => (output.value = "");
  form.onsubmit = (event) => {
    event.preventDefault();
    const verdict = scheme.choice ? markTree(answer) : mark(scheme, answer.value);
    output.value = verdict.message;
    output.className = verdict.correct ? "right" : "wrong";
  };
}
