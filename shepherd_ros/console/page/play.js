import { axes } from "./chart.js";
import { $, clock, make, say } from "./dom.js";
import { Link } from "./link.js";
import { BLUE, FieldMap, INK, ORANGE } from "./map.js";

const FRAME = 100; // ms
const DOUBLE_CLICK = 1000; // ms
const MEASURES = {
  Penned: (score) => `${score.penned} of ${score.total}`,
  Lost: (score) => String(score.lost),
  Time: (score) => clock(score.time_s),
  "Time running": (score) => `${(100 * score.running_fraction).toFixed(1)}%`,
  "Closest approach": (score) => `${score.min_distance_m?.toFixed(1) ?? "–"} m`,
};
const map = new FieldMap($("map"), 0.06);
const link = new Link(show);
const form = $("setup");
let frames = { before: null, now: null, at: 0 };
let pointer, scoresShown, setOut;
let changedAt = -Infinity;

const anySeed = () => Math.floor(Math.random() * 10000);
const fields = () => [...form.elements].filter((field) => field.name);
const valueOf = (field) => (field.type === "checkbox" ? field.checked : field.name === "breed" ? field.value : Number(field.value));
const chosen = () => Object.fromEntries(fields().map((field) => [field.name, valueOf(field)]));

function fill(setup) {
  for (const field of fields()) field[field.type === "checkbox" ? "checked" : "value"] = setup[field.name];
  $("sliders").hidden = setup.breed !== "custom";
}

/** All that sets it apart but its seed. Two that read alike are alike. */
function settingsOf({ breed, separation, alignment, cohesion, count, fenced }) {
  const kind = breed === "custom" ? `custom (${[separation, alignment, cohesion].join(", ")})` : breed;
  return `${count} ${kind}${fenced ? "" : ", no fence"}`;
}
const flockOf = (setup) => `${settingsOf(setup)}, seed ${setup.seed}`;

function start(player) {
  if (!form.reportValidity()) return;
  form.seed.value ||= anySeed();
  link.order("start", { player, setup: chosen() });
  [pointer, map.cross] = [undefined, undefined];
  $("map").focus({ preventScroll: true });
  scrollTo(0, 0);
}

/** These buttons take each other's place, so the second of two clicks would undo the first. */
function onPress(id, act) {
  $(id).onclick = ({ detail, timeStamp }) => {
    if (detail > 1 && timeStamp - changedAt < DOUBLE_CLICK) return $("map").focus({ preventScroll: true });
    changedAt = timeStamp;
    act();
  };
}

onPress("start", () => start("you"));
onPress("watch", () => start("planner"));
onPress("finish", () => link.order("finish"));
$("pace").onchange = () => link.order("pace", { times: $("pace").value });
$("another").onclick = () => ((form.seed.value = anySeed()), form.oninput());
form.onsubmit = (event) => event.preventDefault();
form.oninput = () => {
  $("sliders").hidden = form.breed.value !== "custom";
  if (link.parts.now) show(link.parts);
};
$("map").onpointerdown = $("map").onpointermove = (event) => {
  if (map.scale) [pointer, map.cross] = [map.placeOf(event), undefined];
};
$("map").onkeydown = (event) => {
  if (frames.now && map.moveCross(event, frames.now.dog.slice(0, 2))) pointer = map.cross = withinField(map.cross);
};

function withinField(place) {
  const ends = (axis) => link.parts.scenery.boundary.map((corner) => corner[axis]);
  return place.map((value, axis) => Math.min(Math.max(...ends(axis)) - 1, Math.max(Math.min(...ends(axis)) + 1, value)));
}

setInterval(() => {
  const { state, player } = link.parts.now ?? {};
  if (pointer && link.live && state === "playing" && player === "you") link.tell("steer", { to: pointer });
  pointer = undefined;
}, FRAME / 2);

function show({ now, scores, scenery }) {
  if (now !== frames.now) {
    const follows = now.time_s > frames.now?.time_s && now.total === frames.now.total;
    frames = { before: follows ? frames.now : now, now, at: performance.now() };
  }
  // A lost connection sends the same again, which must not undo what is being typed.
  if (setOut !== flockOf(scenery.setup) || now.state === "playing") fill(scenery.setup);
  setOut = flockOf(scenery.setup);
  for (const field of form.elements) field.disabled = now.state === "playing";
  say($("limit"), `Time, of ${clock(scenery.time_limit)}`);
  for (const key of ["penned", "lost", "total"]) say($(key), now[key]);
  say($("clock"), clock(now.time_s));
  say($("hint"), hint(now, form.seed.value !== "" && flockOf(chosen()) === setOut));
  say($("finish"), now.player === "you" ? "Give up" : "Stop");
  $("finish").hidden = now.state !== "playing";
  $("watch").hidden = $("start").hidden = now.state === "playing";
  if (document.activeElement !== $("pace")) $("pace").value = now.pace;
  for (const id of ["map", "counts"]) $(id).classList.toggle("old", !link.live);
  chartScores(scores.filter((score) => settingsOf(score.setup) === settingsOf(scenery.setup)));
  if (scoresShown?.[0] !== scores || scoresShown[1] !== scenery) listScores(scores, scenery.setup);
  scoresShown = [scores, scenery];
}

function hint({ state, player, success, penned, total, time_s, doing, ending, counts }, sameFlock) {
  const steering = "The dog runs to your pointer or finger, or to the cross that the arrow keys move.";
  if (state === "ready") return `Press Start. ${steering}`;
  if (state === "playing") return player === "you" ? `Keep behind them, and come on gently. ${steering}` : `The planner: ${doing}`;
  const outcome = success ? `All ${total} penned in ${clock(time_s)}.` : `${penned} of ${total} penned: ${ending}.`;
  const next = !sameFlock ? "The settings have changed, so the next game has another flock." : player === "you" ? "Now watch the planner try the same flock." : "";
  return [player === "planner" && "The planner:", outcome, !counts && "This game is not kept.", next].filter(Boolean).join(" ");
}

function listScores(scores, setup) {
  const row = (heading, cells) => make("tr", [make("th", heading), ...cells.map((cell) => make("td", cell))]);
  const same = scores.filter((score) => flockOf(score.setup) === flockOf(setup));
  say($("flock"), flockOf(setup));
  const pair = ["you", "planner"].map((player) => same.findLast((score) => score.player === player));
  $("comparison").hidden = !same.length;
  $("compared").replaceChildren(
    ...Object.entries(MEASURES).map(([name, of]) => row(name, pair.map((score) => (score ? of(score) : "–")))),
  );
  const cells = (score) => [flockOf(score.setup), ...["Penned", "Lost", "Time"].map((name) => MEASURES[name](score))];
  $("scores").replaceChildren(...scores.slice(-10).reverse().map((score) => row(score.player, cells(score))));
}

function chartScores(scores) {
  const points = scores.map((score, index) => [index + 1, score.time_s]);
  const { context, at } = axes($("history"), points, (game) => `game ${game}`);
  scores.forEach(({ player, success }, index) => {
    const [x, y] = at(points[index]);
    const colour = player === "you" ? ORANGE : BLUE;
    Object.assign(context, { strokeStyle: colour, fillStyle: success ? colour : "#fff", lineWidth: 2 }).beginPath();
    if (player === "you") context.arc(x, y, 4.5, 0, 2 * Math.PI);
    else context.rect(x - 4, y - 4, 8, 8);
    context.fill();
    context.stroke();
  });
}

function drawField() {
  requestAnimationFrame(drawField);
  const { before, now, at } = frames;
  const share = Math.min(1, (performance.now() - at) / FRAME);
  if (!now) return;
  const between = (from, [x, y, yaw]) => [from[0] + share * (x - from[0]), from[1] + share * (y - from[1]), yaw];
  const { scenery } = link.parts;
  map.drawGround(scenery);
  map.label(scenery.pen[1], "pen", INK, 6);
  const animals = now.animals.map((animal, index) => between(before.animals[index], animal));
  const size = Math.max(2.6, 0.45 * map.scale);
  const heads = animals.map(([x, y, yaw]) => [x + (size / map.scale) * Math.cos(yaw), y + (size / map.scale) * Math.sin(yaw)]);
  map.discs(animals, size, { fill: "#fff", line: INK, width: 1.2 });
  map.discs(heads, size / 2, { fill: INK });
  const dog = between(before.dog, now.dog);
  map.robot(dog, now.state === "playing" ? now.aim : null, now.player === "you" ? ORANGE : BLUE);
  map.label(dog, now.player);
}
drawField();
