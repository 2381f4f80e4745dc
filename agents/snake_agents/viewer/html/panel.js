// The words round the picture. Text only ever enters the page as text nodes, never as markup.

class Panel {
  #part;
  #players;
  #notKept;

  /** `part(name)` finds an element of the player. A click on a name calls `select(seat)`. */
  constructor(part, {colours, seats, notKept}, select) {
    this.#part = part;
    this.#notKept = notKept;
    this.#players = colours.map((colour, seat) => {
      const canBeSelected = seats.length > 1 && seats.includes(seat);
      const player = textIn(canBeSelected ? "button" : "div", "", colour);
      if (canBeSelected) player.onclick = () => select(seat);
      return player;
    });
    part("players").append(...this.#players);
  }

  /** Show the words of the board's frame, and of the selected seat's. */
  show(board, seat, selected, withThoughts) {
    const part = this.#part;
    part("status").replaceChildren(...board.status.map((words) => textIn("span", ...words)));
    part("when").textContent = board.when;
    part("event").textContent = board.event;
    this.#players.forEach((player, number) => {
      // A click is lost if the text under it is replaced while the button is down.
      if (player.textContent !== board.names[number]) player.textContent = board.names[number];
      if (player.onclick) player.setAttribute("aria-pressed", number === selected);
    });
    const {bars = [], notes = []} = withThoughts ? seat ?? {notes: [this.#notKept]} : {};
    const lines = [...board.notes, ...notes].map((words) => textIn("p", ...words));
    part("thoughts").replaceChildren(...bars.map(chartOf), ...lines);
  }
}

function chartOf([title, rows]) {
  const chart = document.createElement("figure");
  chart.append(textIn("figcaption", title));
  for (const [name, figure, zero, end] of rows) {
    const bar = document.createElement("i");
    bar.style.setProperty("--start", `${Math.min(zero, end)}%`);
    bar.style.setProperty("--stop", `${Math.max(zero, end)}%`);
    chart.append(textIn("span", name), bar, textIn("span", figure));
  }
  return chart;
}

/** An element with this text, which runs in its own direction and does not turn its neighbours. */
function textIn(tag, text, colour = "") {
  const element = Object.assign(document.createElement(tag), {textContent: text, dir: "auto"});
  element.style.color = colour;
  return element;
}
