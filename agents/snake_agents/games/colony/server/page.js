"use strict";

const COLOURS = ["#6ec8fa", "#00b282", "#d683b1", "#ebebeb", "#f0e442", "#4f96f0", "#e1641e"];
const COMMANDS = { ArrowUp: "u", ArrowDown: "d", ArrowLeft: "l", ArrowRight: "r", " ": "/" };
const MOST_SNAKES = 1024, MOST_QUEUED = 3;
const element = (id) => document.getElementById(id);
const colourOf = (bot) => COLOURS[bot.colony % COLOURS.length];
const fetchJson = async (url) => (await fetch(url, { signal: AbortSignal.timeout(5000) })).json();

// The session stays in this variable: it is in no link, element or storage.
let player = null;
let tick = -1, lastOrderAt = -1;
const queued = [];

function drawBoard({ size: [height, width], walls, food, ranking }) {
  const canvas = element("board"), scale = Math.ceil(1600 / Math.max(height, width));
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
  pen.fillStyle = "#707a8c";
  for (const [row, column] of walls) pen.fillRect(column - 0.46, row - 0.46, 0.92, 0.92);
  for (const cell of food) disc(cell, 0.22, "#f0a514");
  pen.lineCap = pen.lineJoin = "round";
  pen.lineWidth = 0.72;
  for (const bot of ranking) {
    for (const body of bot.snakes) {
      if (bot.name === player?.user) disc(body[0], 1.6, "#ffffff40");
      pen.strokeStyle = colourOf(bot);
      pen.beginPath();
      for (const [row, column] of body) pen.lineTo(column, row);
      pen.stroke();
      disc(body[0], 0.5, colourOf(bot));
      disc(body[0], 0.18, "#11151c");
    }
  }
}

function drawRanking(ranking) {
  const rows = ranking.map((bot) => {
    const row = document.createElement("tr");
    for (const text of [bot.name + (bot.house ? " (house)" : ""), bot.snakes.length, bot.cells]) {
      row.insertCell().textContent = text;
    }
    row.cells[0].style.color = colourOf(bot);
    row.classList.toggle("mine", bot.name === player?.user);
    return row;
  });
  element("ranking").replaceChildren(...rows);
}

function setPlayer(joined, message) {
  player = joined;
  element("join").hidden = joined !== null;
  element("message").textContent = message;
}

// One command a tick, so that two quick keys make two turns. With none, it keeps the session alive.
async function sendOrder() {
  if (queued.length) lastOrderAt = tick;
  const move = (queued.shift() ?? "").repeat(MOST_SNAKES);
  const reply = await fetchJson(`game/?${new URLSearchParams(player)}&move=${move}`);
  if (!reply.data) setPlayer(null, reply.answer);
}

async function follow() {
  let wait = 1000;
  try {
    const data = await fetchJson("board");
    if (data.tick !== tick) {
      tick = data.tick;
      drawBoard(data);
      drawRanking(data.ranking);
      if (player && lastOrderAt !== tick) await sendOrder();
    }
    element("tick").textContent = `Tick ${tick}`;
    wait = Math.min(1000 * data.period / 4, wait);
  } catch {
    element("tick").textContent = "The server does not answer.";
  }
  setTimeout(follow, wait);
}

element("join").addEventListener("submit", async (event) => {
  event.preventDefault();
  const user = element("name").value.trim();
  const { answer, session } = await fetchJson(`game/?${new URLSearchParams({ user })}`);
  if (session) setPlayer({ user, session }, "Arrow keys steer all your snakes. Space splits them.");
  else setPlayer(null, answer);
});

document.addEventListener("keydown", (event) => {
  if (!player || !(event.key in COMMANDS)) return;
  event.preventDefault();
  if (!event.repeat && queued.length < MOST_QUEUED) queued.push(COMMANDS[event.key]);
  if (queued.length && lastOrderAt !== tick) sendOrder();
});

follow();
