const player = document.getElementById("player");
const stages = document.querySelectorAll(".infotree-working figure");
const [back, next] = player.querySelectorAll("button");
let shown = 0;

function show(stage) {
  shown = stage;
  player.querySelector("figure").replaceWith(stages[stage].cloneNode(true));
  player.querySelector("output").value = `Step ${stage + 1} of ${stages.length}`;
  back.disabled = stage === 0;
  next.disabled = stage === stages.length - 1;
}

back.onclick = () => show(shown - 1);
next.onclick = () => show(shown + 1);
show(0);
document.querySelector("h1").after(player);
player.hidden = false;
