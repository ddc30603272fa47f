// From a picture's own values to greys, and to words.

import { element } from "./dom.js";
import { unpacked } from "./server.js";

const BURNT_OUT_RGBA = 0xff2020ff; // as the bytes lie in memory: red first
const SHOWN_SHARES = [0.01, 0.998]; // of the values in view lie below black and below white
const SAMPLES_ACROSS = 120;

export class Levels {
  #window = [0, 1];
  #greys = null;
  #greysFor = "";

  constructor(picture) {
    this.picture = picture;
    this.values = unpacked(picture.values, picture.dtype);
    this.isNir = picture.burnt_out !== null;
  }

  // Sets the values that are shown as black and as white. A picture that does not fix them, such as a thermal
  // frame, takes them from the box that is in view.
  fitTo([left, top, width, height], gain) {
    const { black, white, least_span } = this.picture;
    if (least_span === null) {
      this.#window = [black, this.isNir ? white / gain : white];
      return;
    }
    const seen = [];
    for (let down = 0; down < SAMPLES_ACROSS; down++) {
      for (let across = 0; across < SAMPLES_ACROSS; across++) {
        const [x, y] = [left + (width * across) / SAMPLES_ACROSS, top + (height * down) / SAMPLES_ACROSS];
        seen.push(this.at(Math.round(x), Math.round(y)));
      }
    }
    const sorted = Float32Array.from(seen.filter(Number.isFinite)).sort();
    const [low, high] = SHOWN_SHARES.map((share) => sorted[Math.floor(share * sorted.length)] ?? 0);
    this.#window = [low, Math.max(high, low + least_span)];
  }

  greys(marksBurntOut) {
    if (this.#greysFor === `${this.#window} ${marksBurntOut}`) return this.#greys;
    const { width_px, height_px, burnt_out } = this.picture;
    const [black, white] = this.#window;
    const image = new ImageData(width_px, height_px);
    const pixels = new Uint32Array(image.data.buffer);
    const slope = 255 / (white - black);
    const limit = this.isNir && marksBurntOut ? burnt_out : Infinity;
    const { values } = this;
    for (let at = 0; at < values.length; at++) {
      const grey = Math.max(0, Math.min((values[at] - black) * slope + 0.5, 255)) | 0;
      pixels[at] = values[at] >= limit ? BURNT_OUT_RGBA : 0xff000000 | (grey * 0x010101);
    }
    this.#greys = element("canvas", { width: width_px, height: height_px });
    this.#greys.getContext("2d").putImageData(image, 0, 0);
    this.#greysFor = `${this.#window} ${marksBurntOut}`;
    return this.#greys;
  }

  at(column, row) {
    const { width_px, height_px } = this.picture;
    const isInside = column >= 0 && column < width_px && row >= 0 && row < height_px;
    return isInside ? this.values[row * width_px + column] : NaN;
  }

  scaleWords() {
    const [black, white] = this.#window;
    const gain = this.picture.white / white;
    if (this.isNir && gain > 1) return `brightened ×${gain}: white is ${this.words(Math.round(white))}`;
    if (this.isNir) return `true levels, 0 to ${white}`;
    return `black is ${this.words(black)}, white ${this.words(white)}`;
  }

  words(value) {
    const { unit, celsius } = this.picture;
    const above = celsius?.findIndex(([counts]) => counts > value) ?? 0;
    if (above <= 0) return `${rounded(value)} ${unit}`.trim();
    const [[lowCounts, lowC], [highCounts, highC]] = celsius.slice(above - 1, above + 1);
    const temperatureC = lowC + ((highC - lowC) * (value - lowCounts)) / (highCounts - lowCounts);
    return `${rounded(value)} ${unit} (${rounded(temperatureC)} °C)`;
  }
}

export const rounded = (value) => String(Number(value.toFixed(Math.abs(value) < 100 ? 1 : 0)));
