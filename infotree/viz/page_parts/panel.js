// The legend, the selected node's rule and counts, and the form for trying a row.

const LISTED_CLASSES = 10, LISTED_PROBABILITIES = 4, OPENED_PATHS = 8;
const fields = {};

function describe(node) {
  const conditions = new Map();
  for (let at = node; at > 0; at = parents[at]) {
    const feature = nodes.feature[parents[at]];
    if (!conditions.has(feature)) conditions.set(feature, nodes.condition[at]);
  }
  const counts = commonestFirst(nodes.counts[node]), leaf = nodes.test[node] === LEAF;
  const rows = counts.slice(0, LISTED_CLASSES).map(([k, weight]) => make("tr", {},
    make("td", {}, swatch(k), model.classes[k]), make("td", {}, amount(weight)), make("td", {}, percent(weight / weights[node]))));
  const title = leaf ? `Predicts ${model.classes[nodes.prediction[node]]}` : `Asks ${model.columns[nodes.feature[node]].name}`;
  byId("details").replaceChildren(
    make("h2", {}, title, make("span", { class: "quiet" }, `#${node}`)),
    node ? "Rows come here if" : "Every row starts here.",
    make("ul", {}, ...[...conditions.values()].reverse().map((text) => make("li", {}, text))),
    make("p", { class: "quiet" }, `In training: ${support(weights[node])}`, leaf ? "" : `; gain ${nodes.gain[node].toFixed(3)} bits`),
    make("table", {}, ...rows),
    counts.length > LISTED_CLASSES ? `and ${counts.length - LISTED_CLASSES} more classes` : "");
}

function field(column) {
  if (!(column.kind in EXAMPLES)) {
    const choices = make("select", {}, new Option("(missing)", ""));
    column.values.forEach((value, code) => choices.add(new Option(value || '""', code)));
    choices.add(new Option("(any other value)", UNDECLARED));
    return choices;
  }
  return make("input", { placeholder: "(missing)", title: `Such as ${EXAMPLES[column.kind]}`, autocomplete: "off" });
}

function answer({ ends, probabilities, prediction }) {
  const leading = commonestFirst(probabilities.entries()).filter((pair) => pair[1] > 0);
  const stop = model.columns[nodes.feature[ends[0]]];
  const note = ends.length > 1 ? `Missing values share the row among ${COUNT.format(ends.length)} paths.`
    : stop ? `No training row here had this ${stop.name}, so the row stops at that question.` : "";
  return [
    "Predicted: ", make("strong", { id: "prediction" }, model.classes[prediction]),
    bar(leading),
    make("div", {}, leading.slice(0, LISTED_PROBABILITIES).map(([k, p]) => `${model.classes[k]} ${percent(p)}`).join(", ")),
    make("div", { class: "quiet" }, note),
  ];
}

function tryRow() {
  const row = {};
  let complaint = null;
  for (const [feature, input] of Object.entries(fields)) {
    const column = model.columns[feature];
    row[feature] = readValue(column, input.value);
    input.setAttribute("aria-invalid", row[feature] === undefined);
    if (row[feature] === undefined) {
      complaint ??= `Write ${column.name} like ${EXAMPLES[column.kind]}${column.zone ? "+01:00" : ""}, or leave it empty.`;
    }
  }
  if (complaint) return forget(complaint);
  const result = route(row);
  visits = result.visits;
  byId("answer").replaceChildren(...answer(result));
  // Until the row is complete, follow it only as far as the first question that it cannot answer.
  const few = result.ends.length <= OPENED_PATHS;
  let target = result.ends[0];
  for (let at = target; at > 0 && !few; at = parents[at]) if (visits.get(at) < 1) target = parents[at];
  for (const node of few ? result.ends : [target]) openAbove(node);
  arrange();
  selected = target;
  describe(target);
  fit(LEGIBLE);
}

function forget(message = "Fill in values to see the row's path and its class.") {
  visits = null;
  byId("answer").replaceChildren(make("span", { class: "quiet" }, message));
  paint();
}

const uncoloured = [...model.colours.keys()].filter((k) => model.colours[k] === model.otherColour);
model.classes.forEach((name, k) => uncoloured.includes(k) || byId("legend").append(make("span", {}, swatch(k), name)));
if (uncoloured.length) {
  const name = uncoloured.length > 1 ? `${uncoloured.length} other classes` : model.classes[uncoloured[0]];
  byId("legend").append(make("span", {}, swatch(uncoloured[0]), name));
}
for (const feature of new Set(nodes.feature.filter((each) => each >= 0))) {
  fields[feature] = field(model.columns[feature]);
  fields[feature].id = `column-${feature}`;
  fields[feature].value = model.row?.[feature] ?? "";
  byId("row").append(make("label", {}, make("span", {}, model.columns[feature].name), fields[feature]));
}
byId("row").oninput = tryRow;
byId("clear").onclick = () => {
  for (const input of Object.values(fields)) {
    input.value = "";
    input.removeAttribute("aria-invalid");
  }
  forget();
};

arrange();
describe(selected);
forget();
if (model.row) tryRow();
else fit(LEGIBLE);
