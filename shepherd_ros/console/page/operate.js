import { lineChart } from "./chart.js";
import { $, ask, clock, make, offer, say } from "./dom.js";
import { handle } from "./hand.js";
import { Link } from "./link.js";
import { BLUE, FieldMap, INK, RED, robotColour } from "./map.js";
import { OLD, showRobots } from "./robots.js";
import { Sketch } from "./sketch.js";

const HOME = { pen: "Penned", move: "Through", drive: "At the goal", hold: "Held", gather: "Gathered", shed: "Shed" };
const DONE = { drive: "The flock has arrived", hold: "The flock is held" };
const SETTLING = 1000; // ms after an e-stop is released, before Start may be pressed
const map = new FieldMap($("map"));
const link = new Link(show);
const redraw = () => link.parts.now && show(link.parts);
const sketch = new Sketch(map, redraw);
let zoning = false;
let latchedAt = -Infinity;

function begin(zone) {
  zoning = zone;
  sketch.clear();
}

/** Nothing moves for a tap alone, which may have been a sleeve. */
async function send() {
  const answer = await (zoning ? sketch.send(link, "fence_off") : sketch.send(link, "task", { name: "drive" }));
  if (answer && !answer.refused) begin(false);
}

handle(map, (place) => sketch.add(place), redraw);
for (const name of ["start", "pause", "estop", "clear_estop"]) $(name).onclick = () => link.order(name);
// At the press and not the release, which a finger that slips never makes.
$("estop").onpointerdown = () => link.order("estop");
addEventListener("keydown", ({ key, repeat }) => key === "Escape" && !repeat && link.order("estop"));
$("send").onclick = send;
$("zone").onclick = () => zoning || begin(true);
$("cancel").onclick = () => begin(false);
$("reopen").onclick = async () => {
  const [{ points }, name] = [link.parts.scenery.zones[$("zones").value], $("zones").selectedOptions[0].text];
  if (await ask(`Let the robots into ${name}?`, `Remove ${name}`)) link.order("reopen", { points });
};
for (const button of document.querySelectorAll("[data-task]")) {
  const name = button.dataset.task;
  button.onclick = () => {
    if (name !== "drive") link.order("task", { name, count: name === "shed" ? $("shed-count").value : 1 });
    else if (zoning) begin(false);
    else if (sketch.points.length) send();
  };
}

function show(parts) {
  const { scenery, chart, now: { flock, robots, verdict } } = parts;
  if (parts.picture && !map.picture) map.setPicture(parts.picture, redraw);
  const age = flock ? flock.age + link.age : 0;
  const old = age > OLD || !link.live;
  for (const id of ["map", "counts", "flock"]) $(id).classList.toggle("old", old);
  say($("age"), old && flock ? `${Math.round(age)} s old` : "");
  say($("world"), scenery.real ? "Real robots" : "Simulation");
  say($("title"), scenery.title);
  say($("home-name"), scenery.task === "move" && scenery.moves_to ? `In ${scenery.moves_to}` : HOME[scenery.task]);
  say($("total"), scenery.total ?? "?");
  say($("ending"), [flock && ending(flock, scenery), verdict && `By the simulator: ${verdict}`].filter(Boolean).join("\n"));
  const troubled = robots.find(({ problems }) => problems.length);
  say($("warning"), troubled ? `${troubled.name}: ${troubled.problems[0]}` : "");
  showControls(scenery, robots);
  if (flock) showFlock(flock, chart);
  showRobots(parts, link);
  drawMap(scenery, flock, robots);
}

function ending({ done, gave_up, home: [count, low, high], left_behind }, { task, total }) {
  const counted = `${count}${low < high ? ` (${low} to ${high})` : ""}${total && task !== "shed" ? ` of ${total}` : ""} counted`;
  const left = left_behind.length ? `, and ${left_behind.length} left behind` : "";
  return done ? `${DONE[task] ?? "The job is finished"}: ${counted}${left}.` : gave_up ? `It has given up: ${counted}${left}.` : "";
}

function showControls({ task, moves_to, zones }, robots) {
  const latched = robots.some((robot) => robot.latched);
  if (latched) latchedAt = performance.now();
  $("clear_estop").disabled = !latched;
  $("start").disabled = performance.now() - latchedAt < SETTLING;
  $("start").setAttribute("aria-pressed", robots.some((robot) => robot.place && !robot.paused));
  $("pause").setAttribute("aria-pressed", !latched && robots.some((robot) => robot.paused));
  say($("pen"), moves_to ? "Move" : "Pen");
  for (const button of document.querySelectorAll("[data-task]:not([data-task=planned])")) {
    button.setAttribute("aria-pressed", button.dataset.task === (task === "move" && moves_to ? "pen" : task));
  }
  offer($("zones"), zones.length ? zones.map((_, index) => `zone ${index + 1}`) : ["none"], zones.map((_, index) => index));
  $("zones").disabled = $("reopen").disabled = !zones.length;
  const placed = sketch.points.length;
  const hint = placed ? "Tap again to make that a waypoint." : "Tap the map where the flock should go.";
  say($("hint"), zoning ? "Tap each corner of the zone, in order." : hint);
  say($("send"), zoning ? "Keep robots out" : "Drive them there");
  $("send").disabled = placed < (zoning ? 3 : 1);
  $("cancel").disabled = !placed && !zoning;
  $("zone").setAttribute("aria-pressed", zoning);
}

function showFlock(flock, chart) {
  const [count, low, high] = flock.home;
  say($("home"), count);
  say($("bounds"), low < high ? `${low} to ${high}` : "");
  say($("missing"), flock.unfound ?? "?");
  $("left").hidden = !flock.left_behind.length;
  $("left-behind").replaceChildren(...flock.left_behind.map(([x, y, why]) => make("li", `At ${Math.round(x)}, ${Math.round(y)}: ${why}`)));
  say($("clock"), clock(flock.clock));
  const manner = flock.cohesion > 0.6 ? "as one body" : flock.cohesion > 0.3 ? "fairly well together" : "each for itself";
  const estimate = `Estimated: they give way at ${Math.round(flock.flight_distance)} m, and move ${manner}.`;
  if (flock.hull.length) say($("temperament"), estimate);
  [["area", "Hull area", "m²"], ["distance", "Distance to the goal", "m"]].forEach(([id, name, unit], index) => {
    const points = chart.map((row) => [row[0], row[index + 1]]);
    const last = points.at(-1)?.[1] ?? null;
    say($(`${id}-now`), last === null ? name : `${name}: ${Math.round(last)} ${unit}`);
    lineChart($(id), points, clock);
  });
}

function drawMap(scenery, flock, robots) {
  map.drawGround(scenery);
  map.drawHazards(scenery.hazards);
  for (const [place, name] of scenery.names) map.label(place, name, INK, 0);
  scenery.zones.forEach(({ middle }, index) => map.label(middle, `zone ${index + 1}`, INK, 0));
  const { goal, body } = scenery;
  if (goal) {
    const ahead = goal.via.slice(flock?.waypoints_passed ?? 0);
    map.discs([goal.centre], goal.radius * map.scale, { fill: "#cfe2f5", line: BLUE, width: 2 });
    map.shape([...ahead, goal.centre], { line: BLUE, width: 2, open: true });
    map.discs(ahead, 5, { fill: BLUE });
    ahead.forEach((place, index) => map.label(place, goal.via.length - ahead.length + index + 1, BLUE, 10));
    map.label(goal.centre, "goal", BLUE, goal.radius * map.scale + 5);
  }
  if (flock) {
    const radius = Math.max(2.5, 0.6 * body[1] * map.scale);
    map.shape(flock.hull, { fill: "#0b4f8a1c", line: BLUE });
    map.discs(flock.remembered, radius, { fill: "#fff", line: INK, width: 1 });
    map.discs(flock.seen, radius, { fill: INK });
    for (const place of flock.people) {
      map.marker(place, [[9, 0], [0, 9], [-9, 0], [0, -9]], { fill: "#ffd54a", line: INK, width: 2 });
      map.label(place, "person");
    }
    flock.left_behind.forEach(([x, y], index) => {
      map.badge([x, y], "×", RED, 8);
      map.label([x, y], `left ${index + 1}`, RED, 12, true);
    });
  }
  const placed = robots.map((robot, index) => ({ ...robot, index, colour: robot.age > OLD ? "#6b6b6b" : robotColour(index) })).filter(({ place }) => place);
  for (const { place, aim, age, stopped, index, colour } of placed) {
    map.robot(place, stopped || age > OLD ? null : aim, colour, robots.length > 1 && index + 1);
  }
  for (const { name, place, age, stopped, colour } of placed) {
    map.label(place, age > OLD ? `${name}, ${Math.round(age)} s ago` : stopped ? `${name}: stopped` : name, colour);
  }
  map.nameHazards(scenery.hazards);
  if (!zoning) map.discs(sketch.points.slice(-1), scenery.room * map.scale, { line: BLUE, width: 2, dash: [6, 5] });
  sketch.draw(!zoning);
  map.canvas.dataset.labels = JSON.stringify(map.labels);
}
