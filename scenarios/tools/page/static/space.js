// The 3D view: the rig and the people, in parallel projection. It always starts with all of them in sight.

import { cleared, element, onDrag, onWheel, strokeLine } from "./dom.js";
import { colourOf, isShown } from "./legend.js";
import { meshImage, unpackedMesh } from "./mesh.js";

const CAMERA_COLOUR = "#cfe3ff";
const LIGHT_COLOUR = "#ffa04d";
const MARGIN_MM = 190; // round a head or a camera
const LINE_PX = 13;
const MIDDLE = 0.45; // of the height, which leaves room for the names below

export class SpaceView {
  className = "space";
  canvas = element("canvas", { ariaLabel: "3D view", title: "Drag turns it, Shift-drag moves it and the wheel zooms" });
  #caption = element("figcaption", {}, element("b", {}, "3D view"), " drag to turn");
  #words = element("div", { className: "levels" });
  elements = [this.canvas, this.#caption, this.#words];
  #space = null;
  #mesh = null;
  #meshImage = null;
  #meshImageFor = "";
  #look = { turnRad: 1.0, tiltRad: 0.25, zoom: 1, right: 0, down: 0 }; // the last two are shares of the width

  constructor() {
    onDrag(this.canvas, (right, down, { shiftKey }) => {
      const look = this.#look;
      if (shiftKey) {
        look.right += right / this.canvas.clientWidth;
        look.down += down / this.canvas.clientWidth;
      } else {
        look.turnRad -= right / 150;
        look.tiltRad = Math.max(-1.57, Math.min(look.tiltRad + down / 150, 1.57));
      }
      this.draw();
    });
    onWheel(this.canvas, (factor, x, y) => {
      const [look, { clientWidth, clientHeight }] = [this.#look, this.canvas];
      const zoom = Math.max(1, Math.min(look.zoom * factor, 40));
      const kept = (shift, pivot) => (zoom === 1 ? 0 : pivot + ((shift - pivot) * zoom) / look.zoom);
      look.right = kept(look.right, x / clientWidth - 0.5);
      look.down = kept(look.down, (y - MIDDLE * clientHeight) / clientWidth);
      look.zoom = zoom;
      this.draw();
    });
  }

  show(space) {
    if (space?.mesh?.vertices_mm !== this.#space?.mesh?.vertices_mm) this.#meshImageFor = "";
    this.#space = space;
    this.#mesh = space?.mesh ? unpackedMesh(space.mesh) : null;
  }

  draw() {
    const context = cleared(this.canvas);
    if (!this.#space) return;
    const { cameras, lights, poses } = this.#space;
    const { project, pxPerMm } = this.#projection();
    if (this.#mesh) context.drawImage(this.#imageOfMesh(project), 0, 0);
    context.strokeStyle = CAMERA_COLOUR;
    for (const { centre_mm, corners_mm } of cameras) {
      const corners = corners_mm.map(project);
      strokeLine(context, ...corners, corners[0]);
      for (const corner of corners) strokeLine(context, project(centre_mm), corner);
    }
    context.fillStyle = LIGHT_COLOUR;
    for (const [x, y] of lights.flatMap((each) => each.leds_mm).map(project)) context.fillRect(x - 1, y - 1, 2, 2);
    for (const { owner, axes_mm } of poses.filter((each) => isShown(each.owner))) {
      Object.assign(context, { strokeStyle: colourOf(owner), lineWidth: owner === "truth" ? 3 : 1.5 });
      for (const line of axes_mm) strokeLine(context, ...line.map(project));
    }
    this.#drawLabels(context, project);
    this.#words.textContent = `${(this.canvas.clientWidth / pxPerMm / 1000).toPrecision(2)} m across`;
  }

  // The rig's parts lie close together, so their names stand in a column, each with a line to its part.
  #drawLabels(context, project) {
    const { cameras, lights, poses } = this.#space;
    const parts = [
      ...cameras.map((each) => ({ ...each, colour: CAMERA_COLOUR })),
      ...lights.map((each) => ({ ...each, colour: LIGHT_COLOUR })),
    ];
    const belowPx = Math.max(...parts.map((each) => project(each.centre_mm)[1])) + 45;
    const topPx = Math.min(belowPx, this.canvas.clientHeight - 8 - LINE_PX * parts.length);
    context.lineWidth = 0.4;
    parts.forEach(({ label, centre_mm, colour }, at) => {
      const y = topPx + LINE_PX * at;
      context.strokeStyle = context.fillStyle = colour;
      context.fillText(label, 5, y);
      strokeLine(context, [8 + context.measureText(label).width, y - 4], project(centre_mm));
    });
    context.textAlign = "center";
    for (const { owner, label, axes_mm } of poses) {
      const [x, y] = project(axes_mm[1][1]);
      context.fillStyle = colourOf(owner);
      context.fillText(label, x, y - 6);
    }
  }

  #imageOfMesh(project) {
    const { clientWidth, clientHeight } = this.canvas;
    const key = JSON.stringify([clientWidth, clientHeight, project([0, 0, 0]), project([100, 100, 100])]);
    if (key !== this.#meshImageFor) this.#meshImage = meshImage(this.#mesh, project, clientWidth, clientHeight);
    this.#meshImageFor = key;
    return this.#meshImage;
  }

  #projection() {
    const { turnRad, tiltRad, zoom, right, down } = this.#look;
    const { clientWidth, clientHeight } = this.canvas;
    const [turnCos, turnSin] = [Math.cos(turnRad), Math.sin(turnRad)];
    const [tiltCos, tiltSin] = [Math.cos(tiltRad), Math.sin(tiltRad)];
    const turned = ([x, y, z]) => {
      const away = z * turnCos - x * turnSin;
      return [x * turnCos + z * turnSin, y * tiltCos - away * tiltSin, away * tiltCos + y * tiltSin];
    };
    const { cameras, lights, poses } = this.#space;
    const heads = poses.filter((each) => each.label).map((each) => each.axes_mm[0][0]);
    const places = [...[...cameras, ...lights].map((each) => each.centre_mm), ...heads].map(turned);
    const [[middleX, widthMm], [middleY, heightMm]] = [0, 1].map((axis) => {
      const values = places.map((place) => place[axis]);
      const [least, most] = [Math.min(...values), Math.max(...values)];
      return [(least + most) / 2, 1.1 * (most - least) + 2 * MARGIN_MM];
    });
    const pxPerMm = zoom * Math.min(clientWidth / widthMm, (0.6 * clientHeight) / heightMm);
    const [zeroX, zeroY] = [clientWidth * (0.5 + right), MIDDLE * clientHeight + clientWidth * down];
    const project = (point) => {
      const [x, y, depth] = turned(point);
      return [zeroX + (x - middleX) * pxPerMm, zeroY + (y - middleY) * pxPerMm, depth * pxPerMm];
    };
    return { project, pxPerMm };
  }
}
