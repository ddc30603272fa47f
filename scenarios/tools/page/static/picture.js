// One frame or stage on a canvas. It zooms until each pixel shows its value.

import { cleared, element, onDrag, onWheel } from "./dom.js";
import { isShown } from "./legend.js";
import { Levels, rounded } from "./levels.js";
import { drawShapes } from "./shapes.js";

const NUMBERS_FROM_PX = 30; // on the screen, for one pixel of the image

export class PictureView {
  className = "picture";
  canvas = element("canvas");
  #caption = element("figcaption");
  #words = element("div", { className: "levels" });
  elements = [this.canvas, this.#caption, this.#words];
  #zoom;
  #picture = null;
  #levels = null;
  #shapes = [];
  #pointer = null;

  constructor(zoom) {
    this.#zoom = zoom;
    onWheel(this.canvas, (factor, x, y) => this.#move({ factor, about: this.#mapping().toImage(x, y) }));
    onDrag(this.canvas, (right, down) => {
      const { scale } = this.#mapping();
      this.#move({ shift: [-right / scale, -down / scale] });
    });
    this.canvas.onpointermove = this.canvas.onpointerdown = (event) => this.#point([event.offsetX, event.offsetY]);
    this.canvas.onmouseleave = () => this.#point(null);
  }

  get aspect() {
    return this.#picture.width_px / this.#picture.height_px;
  }

  get zoomKey() {
    return this.#picture.camera ?? this.#picture.name;
  }

  show(picture, shapes) {
    if (picture.values !== this.#picture?.values) this.#levels = picture.values ? new Levels(picture) : null;
    [this.#picture, this.#shapes] = [picture, shapes];
    this.#caption.classList.toggle("earlier", picture.is_earlier);
    this.canvas.ariaLabel = picture.name;
    this.#caption.replaceChildren(element("b", {}, picture.name), ` ${picture.note}`);
  }

  zoomBy(factor) {
    this.#move({ factor });
  }

  draw(gain) {
    const context = cleared(this.canvas);
    this.#levels?.fitTo(this.#box(), gain);
    this.#point(this.#pointer);
    if (!this.#levels) return;
    const { width_px, height_px } = this.#picture;
    const mapping = this.#mapping();
    const { scale, toScreen } = mapping;
    this.canvas.classList.toggle("zoomed", this.#box()[2] < width_px);
    context.imageSmoothingEnabled = scale * devicePixelRatio < 2;
    context.imageSmoothingQuality = "medium";
    const greys = this.#levels.greys(isShown("burnt"));
    context.drawImage(greys, ...toScreen(-0.5, -0.5), width_px * scale, height_px * scale);
    if (scale >= NUMBERS_FROM_PX) this.#drawNumbers(context, mapping);
    drawShapes(context, this.#shapes, mapping);
  }

  #drawNumbers(context, { toImage, toScreen }) {
    const [left, top] = toImage(0, 0).map(Math.round);
    const [right, bottom] = toImage(this.canvas.clientWidth, this.canvas.clientHeight).map(Math.round);
    context.save();
    Object.assign(context, { font: "10px system-ui", textAlign: "center", textBaseline: "middle" });
    Object.assign(context, { fillStyle: "#ffe9a8", strokeStyle: "black", lineWidth: 2 });
    for (let row = top; row <= bottom; row++) {
      for (let column = left; column <= right; column++) {
        const value = this.#levels.at(column, row);
        if (Number.isNaN(value)) continue;
        context.strokeText(rounded(value), ...toScreen(column, row));
        context.fillText(rounded(value), ...toScreen(column, row));
      }
    }
    context.restore();
  }

  #point(pointer) {
    this.#pointer = pointer;
    const [column, row] = pointer ? this.#mapping().toImage(...pointer).map(Math.round) : [-1, -1];
    const value = this.#levels?.at(column, row) ?? NaN;
    this.#words.textContent = Number.isNaN(value)
      ? (this.#levels?.scaleWords() ?? "")
      : `x ${column}, y ${row}: ${this.#levels.words(value)}`;
  }

  #box() {
    return this.#zoom.boxOf(this.zoomKey, this.#picture.width_px, this.#picture.height_px);
  }

  #move(change) {
    if (this.#levels) this.#zoom.move(this.zoomKey, this.#picture.width_px, this.#picture.height_px, change);
  }

  // The box lies in the middle of the canvas, as large as fits.
  #mapping() {
    const [left, top, width, height] = this.#box();
    const { clientWidth, clientHeight } = this.canvas;
    const scale = Math.min(clientWidth / width, clientHeight / height);
    const zeroX = clientWidth / 2 - (left + width / 2) * scale;
    const zeroY = clientHeight / 2 - (top + height / 2) * scale;
    return {
      scale,
      toScreen: (x, y) => [zeroX + x * scale, zeroY + y * scale],
      toImage: (x, y) => [(x - zeroX) / scale, (y - zeroY) / scale],
    };
  }
}
