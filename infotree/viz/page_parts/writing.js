// Elements and wording. The model's text only ever enters the page as text nodes and attributes.

const byId = (id) => document.getElementById(id);
const COUNT = new Intl.NumberFormat("en-US");
const FRACTION = new Intl.NumberFormat("en-US", { minimumFractionDigits: 1, maximumFractionDigits: 1 });

function make(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function percent(share) {
  const whole = Math.round(100 * share);
  if (whole === 0 && share > 1e-12) return "<1%";
  return whole === 100 && share < 1 - 1e-12 ? ">99%" : `${whole}%`;
}

function amount(weight) {
  if (Math.abs(weight - Math.round(weight)) < model.epsilon) return COUNT.format(Math.round(weight));
  return weight < 0.95 ? weight.toPrecision(2) : FRACTION.format(weight);
}

function support(...amounts) {
  const text = amounts.map(amount).join(" of ");
  return model.weighted ? `weight ${text}` : `${text} ${amounts.at(-1) === 1 ? "row" : "rows"}`;
}

function swatch(k) {
  return make("span", { class: "swatch", style: `background: ${model.colours[k]}` });
}

function commonestFirst(pairs) {
  return [...pairs].sort((a, b) => b[1] - a[1]);
}

function bar(pairs) {
  const total = sum(pairs.map((pair) => pair[1])), shares = new Map();
  for (const [k, weight] of pairs) {
    shares.set(model.colours[k], (shares.get(model.colours[k]) ?? 0) + weight / total);
  }
  const parts = [...shares].map(([colour, share]) => make("span", { style: `width: ${100 * share}%; background: ${colour}` }));
  return make("div", { class: "bar" }, ...parts);
}
