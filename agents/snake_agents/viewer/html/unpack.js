// Reads what packing.py writes.

/** The numbers in a record, which is a shape's place or its style. */
const RECORD = 4;
const CHUNKS_KEPT_UNPACKED = 8;

/** The steps of one clip. A chunk is unpacked when one of its steps is first asked for. */
class Steps {
  #chunks;
  #unpacked = new Map();

  constructor(chunks) {
    this.#chunks = chunks;
    this.first = this.#chunks[0].first;
    this.last = this.#chunks.at(-1).first + this.#chunks.at(-1).steps - 1;
  }

  /** A step's frame for the board, and that for a seat, which is undefined if it was not kept. */
  async at(step, seat) {
    const chunk = this.#chunks.findLast(({first}) => first <= step);
    const tracks = [chunk.board, chunk.thoughts[seat]];
    const frames = await Promise.all(tracks.map((text) => text && this.#framesOf(text)));
    return frames.map((track) => track?.[step - chunk.first]);
  }

  #framesOf(text) {
    const frames = this.#unpacked.get(text) ?? unpack(text);
    this.#unpacked.delete(text); // so that the map's first key is the one longest unused
    this.#unpacked.set(text, frames);
    if (this.#unpacked.size > CHUNKS_KEPT_UNPACKED) {
      this.#unpacked.delete(this.#unpacked.keys().next().value);
    }
    return frames;
  }
}

/** The frames of a chunk. Each has its fields, and `layers` of places and styles. */
async function unpack(text) {
  const bytes = await inflate(text);
  const endOfJson = bytes.indexOf("\n".charCodeAt(0));
  const columns = JSON.parse(new TextDecoder().decode(bytes.subarray(0, endOfJson)));
  const sizes = columns.counts.map(sum);
  const reader = new Reader(bytes, endOfJson + 1);
  const places = readRecords(reader, sizes);
  const styles = readRecords(reader, sizes);
  let end = 0;
  return columns.counts.map((counts, index) => {
    const fields = Object.entries(columns).map(([name, values]) => [name, values[index]]);
    const layers = counts.map((count) => {
      const start = end;
      end += RECORD * count;
      return {places: places.subarray(start, end), styles: styles.subarray(start, end)};
    });
    return {...Object.fromEntries(fields), layers};
  });
}

async function inflate(base64) {
  const packed = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  const stream = new Response(packed).body.pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/** The records of all frames, of which `sizes` has the number in each. */
function readRecords(reader, sizes) {
  const [runCount, changeCount] = new Uint32Array(reader.rows(1));
  const runs = new Uint32Array(reader.rows(runCount));
  const changes = new Int16Array(reader.rows(changeCount));
  const distances = new Uint32Array(sum(sizes));
  for (let run = 0, row = 0; run < runCount; run++) {
    const [distance, length] = runs.subarray(2 * run, 2 * run + 2);
    distances.fill(distance, row, row + length);
    row += length;
  }
  const records = new Int16Array(RECORD * distances.length);
  let at = 0;
  let change = 0;
  sizes.forEach((size, frame) => {
    const toFrameBefore = RECORD * (sizes[frame - 1] ?? 0);
    for (const end = at + RECORD * size; at < end; at++) {
      const toRepeat = RECORD * distances[Math.floor(at / RECORD)];
      if (toRepeat) records[at] = records[at - toRepeat];
      else records[at] = changes[change++] + (toFrameBefore ? records[at - toFrameBefore] : 0);
    }
  });
  return records;
}

class Reader {
  constructor(bytes, position) {
    this.bytes = bytes;
    this.position = position;
  }

  /** So many rows of eight bytes, which are stored as eight planes. */
  rows(count) {
    const rows = new Uint8Array(8 * count);
    for (let plane = 0; plane < 8; plane++) {
      for (let row = 0; row < count; row++) rows[8 * row + plane] = this.bytes[this.position++];
    }
    return rows.buffer;
  }
}

function sum(numbers) {
  return numbers.reduce((total, number) => total + number, 0);
}
