"use strict";

const COLOURS = [[110, 200, 250], [0, 178, 130], [214, 131, 177], [235, 235, 235], [240, 228, 66],
  [79, 150, 240], [225, 100, 30]];
const FOOD = [240, 165, 20], WALL = [112, 122, 140], LEVELS = [20, 65, 105, 145, 185, 220, 255];
const COMMANDS = { ArrowUp: "u", ArrowDown: "d", ArrowLeft: "l", ArrowRight: "r", " ": "/" };
const SWIPE_PIXELS = 24, HEARTBEAT_MS = 5000;
const element = (id) => document.getElementById(id);
const canvas = element("board");

// The session is in no link or element. The browser's storage keeps it, unless that is blocked, so
// that a player who reloads or reopens the page goes on.
let player = null, canComeBack = false;
let shown = null, pointedAt = null, swipeFrom = null;
let unsent = "", isSending = false, isClosing = false;

async function fetchJson(path, query = {}) {
  const options = { signal: AbortSignal.timeout(5000), keepalive: "session" in query };
  return (await fetch(`${path}?${new URLSearchParams(query)}`, options)).json();
}

// Past the palette, each new colour is the bright one that is least like any in use.
function colourOf({ colony }) {
  while (COLOURS.length <= colony) {
    const gap = ([r, g, b]) => Math.min(...[...COLOURS, FOOD, WALL].map(
      (it) => 2 * (r - it[0]) ** 2 + 4 * (g - it[1]) ** 2 + (b - it[2]) ** 2));
    const bright = LEVELS.flatMap((r) => LEVELS.flatMap((g) => LEVELS.map((b) => [r, g, b])))
      .filter(([r, g, b]) => 3 * r + 5 * g + 2 * b > 1250);
    const gaps = bright.map(gap);
    COLOURS.push(bright[gaps.indexOf(Math.max(...gaps))]);
  }
  return `rgb(${COLOURS[colony]})`;
}

function isMine(bot) {
  return bot.name === player?.user;
}

function drawBoard({ size: [height, width], walls, food, ranking }) {
  const scale = Math.ceil(1600 / Math.max(height, width));
  canvas.width = scale * width;
  canvas.height = scale * height;
  const pen = canvas.getContext("2d");
  const disc = ([row, column], radius, colour) => {
    pen.fillStyle = colour;
    pen.beginPath();
    pen.arc(column, row, radius, 0, 2 * Math.PI);
    pen.fill();
  };
  pen.fillStyle = "#1c222d";
  pen.fillRect(0, 0, canvas.width, canvas.height);
  pen.setTransform(scale, 0, 0, scale, scale / 2, scale / 2);
  pen.fillStyle = `rgb(${WALL})`;
  for (const [row, column] of walls) pen.fillRect(column - 0.46, row - 0.46, 0.92, 0.92);
  for (const cell of food) disc(cell, 0.22, `rgb(${FOOD})`);
  pen.lineCap = pen.lineJoin = "round";
  const line = (body, lineWidth, strokeStyle) => {
    Object.assign(pen, { lineWidth, strokeStyle }).beginPath();
    for (const [row, column] of body) pen.lineTo(column, row);
    pen.stroke();
  };
  // The player's own snakes and name lie on top, and the others are dimmed.
  const inOrder = [...ranking].sort((one, other) => isMine(one) - isMine(other));
  for (const bot of inOrder) {
    pen.globalAlpha = player && !isMine(bot) ? 0.6 : 1;
    for (const body of bot.snakes) {
      if (isMine(bot)) {
        disc(body[0], 1.6, "#ffffff40");
        disc(body[0], 0.7, "white");
        line(body, 1.1, "white");
      }
      line(body, 0.72, colourOf(bot));
      disc(body[0], 0.5, colourOf(bot));
      disc(body[0], 0.18, "#11151c");
    }
  }
  pen.resetTransform();
  drawNames(pen, scale, inOrder);
}

// Each colony's oldest snake carries its name, and so does any snake under the pointer.
function drawNames(pen, scale, ranking) {
  const within = (value, low, high) => Math.min(Math.max(value, low), high);
  const isPointedAt = ([row, column]) =>
    pointedAt && Math.hypot(row - pointedAt[0], column - pointedAt[1]) < 1 + 12 / zoom() / scale;
  Object.assign(pen, { globalAlpha: 1, textAlign: "center" });
  for (const bot of ranking) {
    const letters = (isMine(bot) ? 17 : 12) / zoom();
    const look = isMine(bot)
      ? { fillStyle: "#11151c", strokeStyle: "white", lineWidth: letters / 2 }
      : { fillStyle: colourOf(bot), strokeStyle: "#11151c", lineWidth: letters / 4 };
    Object.assign(pen, look, { font: `bold ${letters}px system-ui` });
    const half = (pen.measureText(bot.name).width + look.lineWidth) / 2;
    for (const [[row, column]] of bot.snakes.filter((it, age) => !age || it.some(isPointedAt))) {
      const x = within((column + 0.5) * scale, half, canvas.width - half);
      const above = row * scale - letters / 3 - look.lineWidth / 2;
      const y = above > letters ? above : (row + 1) * scale + letters;
      pen.strokeText(bot.name, x, y);
      pen.fillText(bot.name, x, y);
    }
  }
}

// The screen's pixels for one of the canvas's.
function zoom() {
  return Math.min(canvas.clientWidth / canvas.width, canvas.clientHeight / canvas.height);
}

function drawRanking(ranking) {
  const rows = ranking.map((bot) => {
    const row = document.createElement("tr");
    for (const text of [bot.name + (bot.house ? " (house)" : ""), bot.snakes.length, bot.cells]) {
      row.insertCell().textContent = text;
    }
    row.cells[0].style.color = colourOf(bot);
    row.classList.toggle("mine", isMine(bot));
    return row;
  });
  element("ranking").replaceChildren(...rows);
  const cells = ranking.find(isMine)?.cells, rank = 1 + ranking.filter((it) => it.cells > cells).length;
  element("rank").textContent = cells ? `Rank ${rank} of ${ranking.length} · cells: ${cells}` : "";
}

// With no answer, a page cannot tell a server that is down from a network that is.
function whyNoAnswer() {
  return navigator.onLine
    ? "No answer from the server. It may be down, or your connection may be."
    : "Your device is offline.";
}

function showTrouble() {
  Object.assign(element("trouble"), { textContent: `${whyNoAnswer()} Trying again…`, hidden: false });
}

// Returns whether it could: a browser that blocks storage throws at any use of it.
function store(joined) {
  try {
    localStorage.setItem("player", JSON.stringify(joined));
    return true;
  } catch {
    return false;
  }
}

function storedPlayer() {
  try {
    return JSON.parse(localStorage.getItem("player"));
  } catch {
    return null;
  }
}

function draw(data) {
  drawRanking(data.ranking);
  drawBoard(data);
}

function say(message) {
  element("message").textContent = message;
}

function setPlayer(joined, message = "") {
  if (player) element("name").value = player.user;
  player = joined;
  unsent = "";
  canComeBack = store(joined);
  element("join").hidden = joined !== null;
  element("controls").hidden = joined === null;
  document.body.classList.toggle("playing", joined !== null);
  say(message);
  if (shown) draw(shown);
}

// A hidden page may get no more turns, so it asks for patience, but only if it could come back.
function report(keys) {
  const hidden = document.hidden && canComeBack && !isClosing;
  return fetchJson("keys", { user: player.user, session: player.session, keys, hidden });
}

function leave() {
  fetchJson("leave", { user: player.user, session: player.session }).catch(() => {});
  setPlayer(null, "You have left. Join to play again.");
}

// One request at a time keeps the keys in order; the server gives each a tick of its own.
// With no keys, it keeps the player's place.
async function send(key = "") {
  unsent += key;
  if (!player || isSending) return;
  isSending = true;
  try {
    do {
      const keys = unsent, sender = player;
      unsent = "";
      if (!(await report(keys)).playing) {
        show(await fetchJson("board"));  // which tells of a restart, if that is why
        if (player === sender) setPlayer(null, "You have left, or were away too long. Join again.");
      }
    } while (player && unsent);
  } catch {
    showTrouble();
  }
  isSending = false;
}

function show(data) {
  const before = shown;
  const starvations = (it) => it?.ranking.find(isMine)?.starvations;
  shown = data;
  if ((player ?? before ?? data).run !== data.run) {
    setPlayer(null, "The server has restarted with a new game. Join to play.");
  } else if (starvations(data) > starvations(before)) {
    say(`Your last snake starved, so here is number ${starvations(data) + 1}.`);
  }
  if (data.tick !== before?.tick || data.ranking.length !== before.ranking.length) draw(data);
  element("tick").textContent = `Tick ${data.tick}`;
}

async function follow() {
  let wait = 1000;
  try {
    show(await fetchJson("board"));
    element("trouble").hidden = true;
    if (!document.hidden) wait = Math.min(1000 * shown.period / 4, wait);
  } catch {
    showTrouble();
  }
  setTimeout(follow, wait);
}

element("join").addEventListener("submit", async (event) => {
  event.preventDefault();
  const user = element("name").value.trim(), button = element("enter");
  if (player || button.disabled) return;
  button.disabled = true;
  try {
    show(await fetchJson("board"));
    const { answer, session } = await fetchJson("game/", { user });
    if (session) setPlayer({ user, session, run: shown.run });
    else say(answer);
  } catch {
    say(`You have not joined. ${whyNoAnswer()}`);
  }
  button.disabled = false;
});

element("leave").addEventListener("click", leave);

document.addEventListener("keydown", (event) => {
  if (!player || !(event.key in COMMANDS)) return;
  event.preventDefault();
  if (!event.repeat) send(COMMANDS[event.key]);
});

for (const button of element("pad").children) {
  // A press acts at once. A click with no pointer comes from a keyboard or a screen reader.
  button.addEventListener("pointerdown", () => send(button.dataset.key));
  button.addEventListener("click", (event) => event.detail || send(button.dataset.key));
}

function pointAt({ offsetX, offsetY }) {
  if (!shown) return;
  const cell = zoom() * canvas.width / shown.size[1];
  const left = (canvas.clientWidth - zoom() * canvas.width) / 2;
  pointedAt = [offsetY / cell - 0.5, (offsetX - left) / cell - 0.5];
}

canvas.addEventListener("pointerdown", (event) => {
  swipeFrom = { x: event.clientX, y: event.clientY, key: "" };
  pointAt(event);
});

// A finger that stays down can make one turn after another.
canvas.addEventListener("pointermove", (event) => {
  pointAt(event);
  if (!player || !swipeFrom || !event.buttons) return;
  const right = event.clientX - swipeFrom.x, down = event.clientY - swipeFrom.y;
  if (Math.hypot(right, down) < SWIPE_PIXELS) return;
  const key = Math.abs(right) > Math.abs(down) ? (right > 0 ? "r" : "l") : (down > 0 ? "d" : "u");
  if (key !== swipeFrom.key) send(key);
  swipeFrom = { x: event.clientX, y: event.clientY, key };
});

const keepPlace = () => player && report("").catch(() => {});
document.addEventListener("visibilitychange", keepPlace);
addEventListener("pageshow", () => {
  isClosing = false;
  keepPlace();
});
// A player who cannot come back leaves, so that the name is free at once.
addEventListener("pagehide", () => {
  isClosing = true;
  if (player && !canComeBack) leave();
  keepPlace();
});

const stored = storedPlayer();
if (stored) setPlayer(stored);
send();
setInterval(send, HEARTBEAT_MS);
follow();
