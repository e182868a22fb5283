// A threshold that is dragged along a column's rows. Every cut's figures come with the page.
const FEWEST_ROWS_HIGH = 4;

function makeCutter({ piles, labels, names, sides, sums, gains, hint }, onMove) {
  const cutter = document.getElementById("cutter").content.firstElementChild.cloneNode(true);
  const [strip, marker, slider] = [".strip", ".marker", "input"].map((s) => cutter.querySelector(s));
  const tallest = Math.max(FEWEST_ROWS_HIGH, ...piles.map((pile) => pile.reduce((a, b) => a + b)));
  const letters = Math.max(...labels.map((label) => label.length)) + 1;
  const every = Math.ceil((piles.length * letters) / (innerWidth < 900 ? 44 : 70));
  for (const [place, weights] of piles.entries()) {
    const pile = strip.appendChild(Object.assign(document.createElement("div"), { className: "pile" }));
    for (const [k, weight] of weights.entries()) {
      const part = weight && pile.appendChild(document.createElement("i"));
      if (part) Object.assign(part.style, { height: `${(100 * weight) / tallest}%`, background: classes[k][1] });
    }
    if (place % every === every >> 1) pile.appendChild(document.createElement("small")).textContent = labels[place];
  }
  cutter.querySelector(".hint").textContent = hint;
  slider.max = gains.length - 1;
  slider.style.width = `calc(${100 - 200 / piles.length}% + 16px)`; // The thumb stays under the marker.

  cutter.moveTo = (place) => {
    slider.value = place;
    const at = +slider.value;
    marker.style.left = `${(100 * (at + 1)) / piles.length}%`;
    slider.setAttribute("aria-valuetext", names[0][at]);
    for (const [side, line] of cutter.querySelectorAll(".sides p").entries()) {
      const counts = sides[side][at].flatMap((weight, k) => (weight ? `${classes[k][0]}: ${weight}` : []));
      line.textContent = `${names[side][at]}\n${counts.join(", ")}`;
    }
    cutter.querySelector("output").value = sums[at];
    onMove(at, names[0][at], gains[at]);
  };
  slider.oninput = () => cutter.moveTo(slider.value);
  slider.onpointerup = () => setTimeout(() => slider.blur()); // Gives the arrow keys back to the lesson.
  strip.onpointerdown = strip.onpointermove = (event) => {
    if (!event.buttons) return;
    strip.setPointerCapture(event.pointerId);
    const { left, width } = strip.getBoundingClientRect();
    cutter.moveTo(Math.round(((event.clientX - left) / width) * piles.length) - 1);
  };
  return cutter;
}
