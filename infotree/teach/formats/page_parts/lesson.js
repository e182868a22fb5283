// Shows one slide at a time. A node with candidates has two steps: the question, then the answer.
const byId = (id) => document.getElementById(id);
const slides = [...document.querySelectorAll(".slide")];
const stepsOf = (slide) => (slide.matches(".asks") ? [`ask-${slide.dataset.node}`, slide.id] : [slide.id]);
const steps = slides.filter((slide) => !slide.matches(".summary")).flatMap(stepsOf);
const picks = new Map(); // What the class last chose at each question, and its gain.
let place = 0, slide, asking;

function show() {
  const wanted = location.hash.slice(1);
  const found = slides.find((each) => stepsOf(each).includes(wanted));
  const step = found ? wanted : steps[0];
  slide?.classList.remove("current");
  slide = found ?? slides[0];
  slide.classList.add("current");
  document.body.classList.toggle("asking", (asking = step !== slide.id));
  const inOrder = steps.includes(step);
  if (inOrder) place = steps.indexOf(step);
  byId("place").value = inOrder ? `${place + 1} of ${steps.length}` : "";
  byId("back").disabled = inOrder && place === 0;
  byId("next").disabled = inOrder && place === steps.length - 1;
  byId("next").textContent = asking ? "Answer →" : "Next →";
  showTree();
  showRows();
  if (slide.querySelector(".picker")) {
    const buttons = [...slide.querySelectorAll(".picker button")], mine = picks.get(slide);
    slide.querySelector(".your-pick").textContent = mine ? `Your pick was ${mine.name}, with ${mine.gain}.` : "";
    pick(asking ? mine?.index : buttons.findIndex((button) => "made" in button.dataset));
  }
  slide.querySelector(".work").scrollTop = 0;
  scrollTo(0, 0);
}

function showTree() {
  const { node, about } = slide.dataset;
  if (slide.id === "end") return drawTree(byId("final") ?? byId("grown"), {});
  if (node) return drawTree(byId("grown"), { current: node, isOpen: (id) => id < +node + !asking });
  const past = slides.slice(0, slides.indexOf(slide) + 1);
  const cut = new Set(past.flatMap((each) => each.dataset.removes?.split(" ") ?? []));
  drawTree(byId("grown"), { current: about, cut });
}

// Sorts the rows by a picked column, and rules a line where each branch starts.
function showRows({ column, places, missing } = {}, cut) {
  const table = slide.querySelector(".rows table");
  if (!table) return;
  table.inOrder ??= [...table.tBodies[0].rows];
  const order = [...table.inOrder.keys()].sort((a, b) => (places ? places[a] - places[b] : 0));
  const branch = (i) => (cut === undefined || places[i] === missing ? places[i] : places[i] > cut);
  table.tBodies[0].append(...order.map((i) => table.inOrder[i]));
  for (const [at, i] of order.entries()) {
    table.inOrder[i].classList.toggle("starts", Boolean(places && at && branch(i) !== branch(order[at - 1])));
  }
  for (const { cells } of table.rows) {
    cells[1].classList.add("class");
    const colour = classes.find(([name]) => name === cells[1].textContent) ?? classes.at(-1);
    cells[1].style.setProperty("--colour", colour[1]);
    for (const cell of cells) cell.classList.toggle("picked", cell.cellIndex === column);
  }
  const head = table.rows[0].cells[column], frame = slide.querySelector(".rows");
  frame.scrollLeft = head ? head.offsetLeft + head.offsetWidth - frame.clientWidth : 0;
}

function pick(index) {
  const buttons = slide.querySelectorAll(".picker button"), trials = slide.querySelectorAll(".trial");
  for (const [i, trial] of trials.entries()) {
    trial.classList.toggle("picked", i === index);
    buttons[i].ariaPressed = i === index;
    trial.figures ??= JSON.parse(trial.querySelector("script").textContent);
    buttons[i].lastChild.textContent = (asking && trial.tried?.gain) || trial.figures.gain;
  }
  const trial = trials[index];
  if (!trial) return;
  const { figures } = trial;
  const tried = (cut, name, gain) => {
    showRows(figures, cut);
    if (!asking) return;
    picks.set(slide, { index, name, gain });
    trial.tried = { cut, gain };
    buttons[index].classList.add("seen");
    buttons[index].lastChild.textContent = gain;
  };
  if (!figures.piles) return tried(undefined, figures.name, figures.gain);
  trial.cutter ??= trial.insertBefore(makeCutter(figures, tried), trial.querySelector(".arithmetic"));
  trial.cutter.moveTo(asking ? (trial.tried?.cut ?? 0) : figures.best);
}

function move(by) {
  // From a node outside the order, either way returns to the place that was left.
  const step = steps[slide.matches(".summary") ? place : place + by];
  if (!step) return;
  location.replace(`#${step}`);
  show();
}

const KEYS = { ArrowRight: 1, PageDown: 1, ArrowLeft: -1, PageUp: -1 };
addEventListener("keydown", (event) => {
  const slider = event.target.type === "range" && event.key.startsWith("Arrow");
  if (!(event.key in KEYS) || slider || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  move(KEYS[event.key]);
});
addEventListener("click", ({ target }) => {
  const button = target.closest(".picker button");
  if (button) pick([...button.parentElement.querySelectorAll("button")].indexOf(button));
  if (target.closest("a")?.hash === location.hash) show();
});
byId("back").onclick = () => move(-1);
byId("next").onclick = () => move(1);
byId("to-map").onclick = () => byId("map").scrollIntoView();
addEventListener("hashchange", show);
addEventListener("resize", showTree);
show();
