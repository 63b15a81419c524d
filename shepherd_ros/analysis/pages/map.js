const FILLS = { field: "#f1f6e6", home: "#e3d6a8", obstacle: "#52795a", water: "#78afdc", power_line: "#c81e1e" };
const HUES = ["#1f5a85", "#6fb1dc", "#1b9e77", "#9bd3a5", "#7570b3", "#e6ab02", "#a6761d", "#999"];
const PLAY_TIME = 20; // s for the whole of it, unless real time is quicker
const slider = document.getElementById("time"), button = document.getElementById("play");
const figures = document.querySelectorAll("figure");
const duration = Math.max(...maps.map((map) => map.frames.at(-1).t));
const timeOf = (t) => `${(t / unitSeconds).toFixed(1)} ${unit}`;
const pairs = (flat) => Array.from({ length: flat.length / 2 }, (_, i) => flat.slice(2 * i, 2 * i + 2));

for (const map of maps) {
  const places = map.frames.flatMap((f) => [...pairs(f.hull), ...Object.values(f.workers)]);
  places.push(...map.areas.filter(([name]) => name === "home").flatMap(([, flat]) => pairs(flat)));
  places.push(...map.left_behind, ...(map.gate ? [map.gate] : []));
  const ends = (axis) => [Math.min, Math.max].map((pick) => places.reduce((a, p) => pick(a, p[axis]), places[0][axis]));
  map.extent = [ends(0), ends(1)];
  if (map.picture) map.image = Object.assign(new Image(), { onload: show, src: `data:image/jpeg;base64,${map.picture.jpeg}` });
  map.names = [...new Set(map.frames.flatMap((f) => Object.keys(f.workers)))];
}

function draw(map, figure, t) {
  const canvas = figure.querySelector("canvas"), width = canvas.clientWidth, height = Math.round(0.56 * width);
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d"), [[x0, x1], [y0, y1]] = map.extent;
  const scale = 0.88 * Math.min(width / (x1 - x0 + 2), height / (y1 - y0 + 2));
  const down = map.units === "px" ? 1 : -1;
  const at = ([x, y]) => [width / 2 + scale * (x - (x0 + x1) / 2), height / 2 + down * scale * (y - (y0 + y1) / 2)];
  const trace = (points) => { pen.beginPath(); points.forEach((p) => pen.lineTo(...at(p))); };
  /** Broken at each gap, and wherever `placeIn` has none. */
  const trail = (frames, placeIn) => {
    pen.beginPath();
    frames.forEach((f, i) => {
      const joined = i && frames[i - 1].spell === f.spell && placeIn(frames[i - 1]);
      if (placeIn(f)) pen[joined ? "lineTo" : "moveTo"](...at(placeIn(f)));
    });
  };
  const stroke = (colour, thickness, dashes = []) => {
    Object.assign(pen, { strokeStyle: colour, lineWidth: thickness });
    pen.setLineDash(dashes);
    pen.stroke();
  };
  const fill = (colour) => { pen.fillStyle = colour; pen.fill(); };
  const dot = (place, radius) => { pen.beginPath(); pen.arc(...at(place), radius, 0, 2 * Math.PI); };
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "13px system-ui, sans-serif";

  if (map.image?.complete) {
    const [[west, south], [east, north]] = [map.picture.low, map.picture.high].map(at);
    pen.globalAlpha = 0.6; // paled, so that dark marks show on it
    pen.drawImage(map.image, west, north, east - west, south - north);
  }
  for (const [name, flat] of map.areas) { trace(pairs(flat)); if (!map.image || name !== "field") fill(FILLS[name]); }
  pen.globalAlpha = 1;
  const ends = pairs(map.walls);
  for (let i = 0; i < ends.length; i += 2) { trace(ends.slice(i, i + 2)); stroke("#543c28", 2); }
  const past = map.frames.filter((f) => f.t <= t + 1e-6), frame = past.at(-1);
  const next = map.frames[past.length], ended = !next && t > frame.t + 0.002 * duration;
  const inGap = next && next.spell !== frame.spell && t > frame.t + 1e-6;
  figure.classList.toggle("idle", Boolean(ended || inGap));
  trail(past, (f) => f.centroid.length && f.centroid);
  stroke("#555", 1, [4, 3]);
  trace(pairs(frame.hull));
  pen.closePath();
  fill("#1f5a8518");
  stroke("#1f5a85", 1);
  const radius = map.units === "px" ? 3 : Math.min(6, Math.max(2, 0.35 * scale));
  for (const place of pairs(frame.remembered)) { dot(place, radius); stroke("#777", 1); }
  for (const place of pairs(frame.seen)) { dot(place, radius); fill("#222"); }
  for (const place of next ? [] : map.left_behind) { dot(place, radius + 4); stroke("#c22", 1.5); }
  if (map.gate) {
    const [x, y] = map.gate, arm = 6 / scale;
    for (const way of [1, -1]) { trace([[x - arm, y - way * arm], [x + arm, y + way * arm]]); stroke("#c22", 2); }
  }
  const lines = [`${frame.count[0]} in view` + (frame.count[1] > frame.count[0] ? `, of ${frame.count[1]} known` : "")];
  if (frame.when) lines[0] = `${frame.when}: ${lines[0]}`;
  if (inGap) lines.unshift("A gap: nothing is known of this time. Before it:");
  if (ended) lines.unshift(`It ended at ${timeOf(frame.t)}. At the last:`);
  map.names.forEach((name, index) => {
    const colour = colours[(index + 1) % colours.length];
    trail(past, (f) => Object.hasOwn(f.workers, name) && f.workers[name]);
    stroke(colour, 1.5);
    if (!Object.hasOwn(frame.workers, name)) return;
    const worker = frame.workers[name], [x, y] = at(worker);
    dot(worker, 5);
    fill(colour);
    pen.fillText(name, x + 8, y - 6);
    if (worker[2]) lines.push(`${name}: ${worker[2]}`);
  });
  const bar = 10 ** Math.floor(Math.log10(width / 3 / scale));
  pen.fillStyle = "#222";
  pen.fillRect(12, height - 12, bar * scale, 2);
  pen.fillText(`${bar} ${map.units}`, 12, height - 18);
  figure.querySelector("figcaption").textContent = lines.join("\n");
}

function show() {
  const t = Number(slider.value);
  maps.forEach((map, index) => draw(map, figures[index], t));
  document.getElementById("clock").textContent = timeOf(t);
  document.querySelector(".cursor").style.setProperty("--now", t / (duration || 1));
}

function addLanes(map, lanes) {
  const hues = new Map();
  const halts = map.frames.flatMap((f) => Object.values(f.workers)).filter((worker) => worker[4]);
  const halted = new Set(halts.map((worker) => worker[3]));
  const hue = (what) => {
    if (halted.has(what)) return "#c22";
    if (!hues.has(what)) hues.set(what, HUES[hues.size % HUES.length]);
    return hues.get(what);
  };
  const add = (parent, tag, properties) => parent.appendChild(Object.assign(document.createElement(tag), properties));
  for (const name of map.names) {
    const doings = map.frames.map((f) => (Object.hasOwn(f.workers, name) ? f.workers[name][3] : ""));
    if (!doings.some(Boolean)) continue;
    const strip = add(add(lanes, "div", { className: "lane", textContent: name }), "div", { className: "strip" });
    for (let first = 0, next = 1; next < doings.length; next++) {
      if (doings[next] === doings[first] && next < doings.length - 1) continue;
      const width = `${(100 * (map.frames[next].t - map.frames[first].t)) / duration}%`;
      Object.assign(add(strip, "span", { title: doings[first] }).style, { width, background: doings[first] && hue(doings[first]) });
      first = next;
    }
  }
  for (const cell of document.querySelectorAll("[data-activity]")) {
    cell.prepend(add(cell, "span", { className: "swatch", style: `background: ${hue(cell.dataset.activity)}` }));
  }
}

let playing = null;
function toggle() {
  clearInterval(playing);
  if (!playing && Number(slider.value) >= duration - 1e-6) slider.value = 0;
  playing = playing ? null : setInterval(() => {
    slider.value = Number(slider.value) + Math.max(1, duration / PLAY_TIME) / 25;
    show();
    if (Number(slider.value) >= duration - 1e-6) toggle();
  }, 40);
  button.textContent = playing ? "Pause" : "Play";
}

slider.max = duration;
slider.oninput = window.onresize = show;
button.onclick = toggle;
if (document.getElementById("lanes")) addLanes(maps[0], document.getElementById("lanes"));
show();
