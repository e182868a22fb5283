// The form for trying a case.

const LISTED_PROBABILITIES = 4, LISTED_COLUMNS = 3, OPENED_PATHS = 8;
const NARROW_FIELD = 18;  // The most that fits half a row, in bytes, since wide letters take more.
const fields = {}, answered = {};

function field(column) {
  if (!column.values.length) return make("input", { placeholder: say("empty"), autocomplete: "off" });
  const choices = make("select", { autocomplete: "off" }, new Option(say("empty"), ""));
  column.values.forEach((value, code) => choices.add(new Option(value, code)));
  choices.add(new Option(say("other-value"), UNDECLARED));
  return choices;
}

function answer(row, { visits, ends, probabilities, prediction }) {
  const leading = commonestFirst(probabilities.entries()).filter(([k, p]) => p > 0 || k === model.positive);
  const listed = leading.filter(([k], rank) => rank < LISTED_PROBABILITIES || k === prediction || k === model.positive);
  const asked = [...new Set([...visits.keys()].filter((node) => !isLeaf(node)).map((node) => nodes.feature[node]))];
  const about = (sentence, test) => {
    const names = asked.filter((j) => test(row[j], model.columns[j])).map((j) => model.columns[j].name);
    const rest = names.splice(LISTED_COLUMNS).length;
    return names.length && say(sentence, { names: names.join(", ") + (rest ? say("and-more", { rest }) : "") });
  };
  const notes = [
    costNote(prediction, leading),
    about("left-empty", (value) => value === null),
    about("new-value", (value, column) => column.values.length && value === UNDECLARED),
    ends.length > 1 ? say("shared", { paths: counted(ends.length) }) : !isLeaf(ends[0]) && say("stops", { name: nameOf(ends[0]) }),
  ];
  return [
    make("div", {}, say("predicted"), " ", make("strong", { id: "prediction" }, model.classes[prediction])),
    inRiskView ? "" : classBar(leading),
    make("div", {}, listed.map(([k, p]) => `${model.classes[k]} ${percent(p)}`).join(", ")),
    make("div", { class: "quiet" }, notes.filter(Boolean).join(" ")),
  ];
}

// Brings the answer and the lit path into line with the form.
function tryRow(evenIfEmpty = false) {
  const row = {};
  let complaint = null;
  for (const [feature, input] of Object.entries(fields)) {
    const { name, kind } = model.columns[feature];
    answered[feature] = input.value;
    row[feature] = readValue(model.columns[feature], input.value);
    input.setAttribute("aria-invalid", row[feature] === undefined);
    if (row[feature] === undefined) complaint ??= say("unread", { name, example: EXAMPLES[kind] });
  }
  const typed = evenIfEmpty || Object.values(fields).some((input) => input.value.trim());
  const result = typed && !complaint ? route(row) : null;
  byId("answer").replaceChildren(...(result ? answer(row, result) : [make("span", { class: "quiet" }, complaint ?? say("untried"))]));
  visits = result?.visits ?? null;
  for (const set of [traced, sought, unrounded]) set.clear();
  if (result) trace(row, result);
  sizes.length = 0;  // The case changes some labels.
  rearrange();
  listLeaves();
  fit(LEGIBLE);
}

function trace(row, { visits, ends }) {
  for (const node of visits.keys()) {
    const value = row[nodes.feature[node]];
    if (!(node in nodes.rounded) || value === null) continue;
    const seemsBelow = value <= readValue(columnAt(node), nodes.rounded[node]);
    if (seemsBelow !== value <= thresholdAt(node)) unrounded.add(nodes.feature[node]);
  }
  // Until the case is complete, follow it only as far as the first question that it cannot answer.
  const few = ends.length <= OPENED_PATHS;
  selected = few ? ends[0] : ancestors(ends[0]).find((node) => visits.get(node) === 1);
  for (const end of few ? ends : [selected]) for (const node of ancestors(end)) traced.add(node);
}

function fillForm(row) {
  for (const [feature, input] of Object.entries(fields)) input.value = row?.[feature] ?? "";
  tryRow(row !== null);
}

for (const feature of new Set(nodes.feature.filter((each) => each >= 0))) {
  const column = model.columns[feature], id = `column-${feature}`;
  const wide = [column.name, ...column.values].some((text) => new Blob([text]).size > NARROW_FIELD);
  fields[feature] = Object.assign(field(column), { id });
  byId("row").append(make("div", wide ? { class: "wide" } : {}, make("label", { for: id }, words(column.name)), fields[feature]));
}
byId("row").oninput = () => tryRow();
byId("clear").onclick = () => fillForm(null);
