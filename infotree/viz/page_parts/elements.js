// Making elements. The model's text only ever enters the page as text nodes and attributes.

const byId = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const commonestFirst = (pairs) => [...pairs].sort((a, b) => b[1] - a[1]);
const chance = (node, k) => nodes.probabilities[node].find((pair) => pair[0] === k)?.[1] ?? 0;
const counted = (n) => n.toLocaleString("en-US");
const inRiskView = model.positive !== null;

function make(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function path(attributes) {
  const element = document.createElementNS(byId("edges").namespaceURI, "path");
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

// One path for each colour, from [colour, x, y, width, height]: thousands of boxes, and few elements.
function rectangles(boxes) {
  const outlines = new Map();
  for (const [fill, x, y, width, height] of boxes) {
    outlines.set(fill, `${outlines.get(fill) ?? ""}M${x} ${y}h${width}v${height}h${-width}z`);
  }
  return [...outlines].map(([fill, d]) => path({ d, style: `fill: ${fill}` }));
}

// Words stay whole, unless one is too long for any box.
function words(text, tag = "span") {
  return make(tag, /\S{41}/u.test(text) ? { class: "unspaced" } : {}, text);
}

// One of the page's sentences, with its {blanks} filled in.
function say(sentence, blanks = {}) {
  const wording = byId("sentences").content.getElementById(sentence).textContent;
  return wording.replace(/\{(\w+)\}/g, (_, blank) => blanks[blank]);
}

function percent(share) {
  const { whole, starts, texts } = model.percents, scaled = Math.round(share * whole);
  return texts[starts.findLastIndex((start) => start <= scaled)];
}

function colourOf(node) {
  return inRiskView ? model.fills[node] : isLeaf(node) ? model.colours[nodes.prediction[node]] : "var(--line)";
}

function swatch(colour) {
  return make("span", { class: "swatch", style: `background: ${colour}` });
}

// A bar of [colour, share] pairs.
function bar(parts) {
  const shares = new Map();
  for (const [colour, share] of parts) shares.set(colour, (shares.get(colour) ?? 0) + share);
  const spans = [...shares].map(([colour, share]) => make("span", { style: `width: ${100 * share}%; background: ${colour}` }));
  return make("span", { class: "bar" }, ...spans);
}

const classBar = (pairs) => bar(pairs.map(([k, share]) => [model.colours[k], share]));
