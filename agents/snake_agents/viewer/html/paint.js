// Paints a scene's shapes on a canvas, as snake_env/rendering does for the window.

/** A frame's layers. On top are the board's deaths, or a seat's ring. */
const [FLOOR, MAIN, ON_TOP] = [0, 1, 2];
const LEAST_RADIUS = 0.4;
const LABEL_LETTERS = 12;

class Painter {
  #canvas;
  #context;
  #chequer;

  constructor(canvas) {
    this.#canvas = canvas;
    this.#context = canvas.getContext("2d");
  }

  /** `seat` is the selected player's frame, if it was kept. Its ring is always shown. */
  paint(board, seat, withThoughts) {
    const thoughts = withThoughts ? seat : undefined;
    const context = this.#context;
    const place = this.#fit(board.field);
    context.save();
    this.#paintField(board.field, place);
    const order = [
      [board, FLOOR], [thoughts, FLOOR],
      [board, MAIN], [thoughts, MAIN],
      [seat, ON_TOP], [board, ON_TOP],
    ];
    context.translate(place.x, place.y);
    context.lineCap = "round";
    for (const [frame, layer] of order) {
      if (frame) this.#paintShapes(frame.layers[layer], place.scale * frame.unit);
    }
    context.restore();
    for (const label of [...(thoughts?.labels ?? []), ...board.labels]) {
      this.#paintLabel(label, place, board.unit);
    }
  }

  /** Clear the canvas at the screen's resolution. Returns the field's box, scale and origin. */
  #fit([fieldWidth, fieldHeight, margin]) {
    const canvas = this.#canvas;
    canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
    canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
    const extent = [fieldWidth + 2 * margin, fieldHeight + 2 * margin];
    const scale = Math.min(canvas.width / extent[0], canvas.height / extent[1]);
    const [width, height] = extent.map((side) => side * scale);
    const left = Math.floor((canvas.width - width) / 2);
    const top = Math.floor((canvas.height - height) / 2);
    return {left, top, width, height, scale, x: left + margin * scale, y: top + margin * scale};
  }

  /** Fill the field, and keep all later shapes inside it. */
  #paintField([, , , isChequered], {left, top, width, height, scale}) {
    const context = this.#context;
    context.rect(left, top, width, height);
    context.clip();
    context.fillStyle = COLOURS.field;
    if (isChequered) {
      this.#chequer ??= chequerFor(context);
      this.#chequer.setTransform(new DOMMatrix([scale, 0, 0, scale, left, top]));
      context.imageSmoothingEnabled = false;
      context.fillStyle = this.#chequer;
    }
    context.fill();
  }

  /** A shape is all that lies within its radius of a line, or of a box, between two points. */
  #paintShapes({places, styles}, scale) {
    const context = this.#context;
    for (let at = 0; at < places.length; at += RECORD) {
      const [x1, y1, x2, y2] = Array.from(places.subarray(at, at + RECORD), (x) => x * scale);
      const [size, redGreen, blueOpacity, isBox] = styles.subarray(at, at + RECORD);
      const radius = Math.max(size * scale, LEAST_RADIUS);
      const colour = `rgb(${low(redGreen)} ${high(redGreen)} ${low(blueOpacity)})`;
      context.globalAlpha = high(blueOpacity) / 255;
      context.beginPath();
      if (isBox || x1 === x2 || y1 === y2) {
        const [left, top] = [Math.min(x1, x2) - radius, Math.min(y1, y2) - radius];
        const [width, height] = [Math.abs(x2 - x1) + 2 * radius, Math.abs(y2 - y1) + 2 * radius];
        context.roundRect(left, top, width, height, radius);
        context.fillStyle = colour;
        context.fill();
      } else {
        context.moveTo(x1, y1);
        context.lineTo(x2, y2);
        context.lineWidth = 2 * radius;
        context.strokeStyle = colour;
        context.stroke();
      }
    }
  }

  /** Write on a plate that is centred on its point, as far as the canvas allows. */
  #paintLabel([text, colour, x, y], place, unit) {
    const context = this.#context;
    const letters = LABEL_LETTERS * devicePixelRatio;
    context.font = `bold ${letters}px system-ui, sans-serif`;
    const [width, height] = [context.measureText(text).width, 1.25 * letters];
    const scale = unit * place.scale;
    const left = clamp(place.x + x * scale - width / 2, 0, this.#canvas.width - width);
    const top = clamp(place.y + y * scale - height / 2, 0, this.#canvas.height - height);
    context.fillStyle = COLOURS.background;
    context.fillRect(left, top, width, height);
    context.fillStyle = colour;
    context.fillText(text, left, top + letters);
  }
}

/** A pattern with one pixel for each cell. */
function chequerFor(context) {
  const tile = Object.assign(document.createElement("canvas"), {width: 2, height: 2});
  const pen = tile.getContext("2d");
  pen.fillStyle = COLOURS.field;
  pen.fillRect(0, 0, 2, 2);
  pen.fillStyle = COLOURS.chequer;
  pen.fillRect(1, 0, 1, 1);
  pen.fillRect(0, 1, 1, 1);
  return context.createPattern(tile, "repeat");
}

const low = (pair) => pair & 255;
const high = (pair) => (pair >> 8) & 255;
const clamp = (value, least, most) => Math.max(Math.min(value, most), least);
