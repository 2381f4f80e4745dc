// The player: its clock, and its keys, buttons and gestures.

/** A drag across the picture makes a step for each so many pixels. */
const PIXELS_A_STEP = 10;
/** After a longer wait for a frame, as in a hidden tab, the steps missed are not made up. */
const LONGEST_FRAME_SECONDS = 0.1;
const KEYS = {
  " ": "play", k: "play",
  ArrowLeft: "back", b: "back",
  ArrowRight: "forward", n: "forward",
  Home: "start",
  End: "end", e: "end",
  "+": "faster", "=": "faster", "-": "slower",
  t: "think",
  p: "nextPlayer",
  Escape: "leave",
};

class Player extends HTMLElement {
  #clip;
  #steps;
  #painter;
  #panel;
  #step;
  #seat;
  #withThoughts;
  #isPlaying;
  #isVisible = false;
  /** The pending animation frame, if any, and the share of a step that is due. */
  #tick = 0;
  #due = 0;
  #isDrawing = false;
  #isStale = false;

  #actions = {
    play: () => this.#playOrPause(),
    back: () => this.#pauseAt(this.#step - 1),
    forward: () => this.#pauseAt(this.#step + 1),
    start: () => this.#pauseAt(this.#steps.first),
    end: () => this.#pauseAt(this.#steps.last),
    faster: () => this.#changeSpeed(1),
    slower: () => this.#changeSpeed(-1),
    think: () => this.#select(this.#seat, !this.#withThoughts),
    leave: () => this.#leave(),
    nextPlayer: () => {
      const seats = this.#clip.seats;
      this.#select(seats[(seats.indexOf(this.#seat) + 1) % seats.length], this.#withThoughts);
    },
  };

  // Nothing is unpacked or drawn out of sight, so a page can hold many players.
  #sight = new IntersectionObserver((entries) => {
    this.#isVisible = entries.at(-1).isIntersecting;
    this.#update();
  });
  #size = new ResizeObserver(() => this.#update());

  connectedCallback() {
    if (!this.shadowRoot) this.#build(); // a notebook may move an output, and so connect it again
    this.#sight.observe(this);
    this.#size.observe(this.#part("picture"));
    // On the window and while capturing, so as to come before a notebook's own shortcuts.
    addEventListener("keydown", this.#onKey, true);
    addEventListener("pointerdown", this.#onPressAnywhere, true);
  }

  disconnectedCallback() {
    this.#isVisible = false;
    this.#sight.disconnect();
    this.#size.disconnect();
    removeEventListener("keydown", this.#onKey, true);
    removeEventListener("pointerdown", this.#onPressAnywhere, true);
  }

  #part = (name) => this.shadowRoot.getElementById(name);

  #build() {
    const clip = (this.#clip = JSON.parse(this.dataset.clip));
    const {first, last} = (this.#steps = new Steps(clip.chunks));
    const part = this.#part;
    this.attachShadow({mode: "open"}).innerHTML = MARKUP;
    this.#painter = new Painter(part("picture"));
    this.#panel = new Panel(part, clip, (seat) => this.#select(seat, true));
    this.#step = clip.last === null ? first : Math.max(last - clip.last, first);
    this.#isPlaying = clip.last === null && !matchMedia("(prefers-reduced-motion)").matches;
    this.#seat = clip.seats[0];
    this.#withThoughts = clip.withThoughts;

    part("player").style.setProperty("--width", clip.room[0]);
    part("player").style.setProperty("--height", clip.room[1]);
    part("cut").textContent = clip.isCut ? `Only the end is kept, from step ${first} on.` : "";
    part("think").hidden = !clip.hasThoughts;
    part("speed").append(...SPEEDS.map((speed) => new Option(`${speed}\u00d7`, speed)));
    part("speed").value = 1;
    Object.assign(part("timeline"), {min: first, max: last});
    part("timeline").oninput = ({target}) => this.#pauseAt(target.valueAsNumber);
    for (const button of this.shadowRoot.querySelectorAll("button[name]")) {
      button.onclick = this.#actions[button.name];
    }
    this.#listenToPicture(part("picture"));
  }

  /** A click or a tap plays or pauses, and a drag to the side steps. */
  #listenToPicture(picture) {
    let press = null;
    picture.onpointerdown = (event) => {
      if (event.button !== 0) return;
      press = {x: event.clientX, step: this.#step, hasMoved: false};
      picture.setPointerCapture(event.pointerId);
    };
    picture.onpointermove = (event) => {
      if (!press) return;
      const steps = Math.trunc((event.clientX - press.x) / PIXELS_A_STEP);
      press.hasMoved ||= steps !== 0;
      if (press.hasMoved) this.#pauseAt(press.step + steps);
    };
    picture.onpointerup = () => {
      if (press && !press.hasMoved) this.#playOrPause();
      press = null;
    };
    picture.onpointercancel = () => (press = null);
  }

  /** While it has the focus, plain keys are its own. Ctrl-S and Shift-Enter stay the page's. */
  #onKey = (event) => {
    const isOurs = event.composedPath().includes(this) || "fillsPage" in this.dataset;
    const isModified = event.ctrlKey || event.metaKey || event.altKey;
    if (!isOurs || isModified || (event.key === "Enter" && event.shiftKey)) return;
    event.stopPropagation();
    const action = KEYS[event.key] ?? KEYS[event.key.toLowerCase()];
    if (action) {
      event.preventDefault();
      this.#actions[action]();
    }
  };

  /** JupyterLab leaves the focus where it is after a click on the rest of the same cell. */
  #onPressAnywhere = (event) => {
    if (!event.composedPath().includes(this)) this.#leave();
  };

  /** Hand the keys to what lies round the player, such as a notebook's cell. */
  #leave() {
    if (!this.shadowRoot.activeElement) return;
    this.shadowRoot.activeElement.blur();
    this.closest("[tabindex]")?.focus({preventScroll: true});
  }

  #playOrPause() {
    this.#isPlaying = !this.#isPlaying;
    if (this.#isPlaying && this.#step === this.#steps.last) this.#step = this.#steps.first;
    this.#update();
  }

  #pauseAt(step) {
    this.#isPlaying = false;
    this.#step = clamp(step, this.#steps.first, this.#steps.last);
    this.#update();
  }

  #changeSpeed(notches) {
    const speed = this.#part("speed");
    speed.selectedIndex = clamp(speed.selectedIndex + notches, 0, speed.length - 1);
  }

  #select(seat, withThoughts) {
    this.#seat = seat;
    this.#withThoughts = withThoughts;
    this.#update();
  }

  /** Bring the controls, the picture and the clock in line with the state. */
  #update() {
    this.#part("timeline").value = this.#step;
    this.#part("play").setAttribute("aria-label", this.#isPlaying ? "Pause" : "Play");
    this.#part("think").setAttribute("aria-pressed", this.#withThoughts);
    if (!this.#isVisible) return;
    this.#draw();
    if (this.#isPlaying && !this.#tick) this.#tickAfter(performance.now());
  }

  #tickAfter(before) {
    this.#tick = requestAnimationFrame((now) => {
      this.#tick = 0;
      if (!this.#isPlaying || !this.#isVisible) return;
      this.#tickAfter(now);
      const seconds = clamp((now - before) / 1000, 0, LONGEST_FRAME_SECONDS);
      this.#due += seconds * this.#clip.fps * this.#part("speed").value;
      if (this.#due < 1) return;
      this.#step = Math.min(this.#step + Math.floor(this.#due), this.#steps.last);
      this.#due %= 1;
      this.#isPlaying = this.#step < this.#steps.last;
      this.#update();
    });
  }

  /** Unpacking takes a moment, so of the steps asked for meanwhile only the last is drawn. */
  async #draw() {
    this.#isStale = true;
    if (this.#isDrawing) return;
    this.#isDrawing = true;
    while (this.#isStale) {
      this.#isStale = false;
      const selected = this.#seat;
      const [board, seat] = await this.#steps.at(this.#step, selected);
      this.#painter.paint(board, seat, this.#withThoughts);
      this.#panel.show(board, seat, selected, this.#withThoughts);
    }
    this.#isDrawing = false;
  }
}

/** Each output of a notebook brings this script, and the first to run serves them all. */
function define(tag) {
  if (!customElements.get(tag)) customElements.define(tag, Player);
}
