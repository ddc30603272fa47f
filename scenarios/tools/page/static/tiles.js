// The grid of pictures and the 3D view, and the toolbar above it.

import { byId, element, onPress, press } from "./dom.js";
import { PictureView } from "./picture.js";
import { SpaceView } from "./space.js";
import { Zoom } from "./zoom.js";

const grid = byId("tiles");
const zoom = new Zoom(() => {
  press(byId("zooms"), zoom.isFree ? "" : zoom.target);
  draw();
});
const spaceView = new SpaceView();
const spaceTile = tile(spaceView);
let tiles = new Map(); // by a picture's key. A tile outlives its picture, so that it stays enlarged
let tab = "frames";
let isDrawDue = false;

export const wantsStages = () => tab === "stages";

export function showTiles(frames, findings) {
  const pictures = wantsStages() && findings?.stages.length ? findings.stages : frames;
  tiles = new Map(pictures.map((each) => [keyOf(each), tiles.get(keyOf(each)) ?? tile(new PictureView(zoom))]));
  for (const picture of pictures) {
    const shapes = findings?.shapes.filter((shape) => shape.frame === picture.frame) ?? [];
    tiles.get(keyOf(picture)).view.show(picture, shapes);
  }
  if (findings) {
    zoom.regions = findings.regions;
    spaceView.show(findings.space);
  }
  const figures = [...tiles.values(), ...(findings?.space === null ? [] : [spaceTile])].map((each) => each.figure);
  if (figures.length !== grid.children.length || figures.some((each, at) => each !== grid.children[at])) {
    grid.replaceChildren(...figures);
  }
  arrange();
}

const keyOf = ({ name, frame, note }) => (frame ? name : `${name}, ${note}`);

function tile(view) {
  const enlarge = element("button", { className: "enlarge" }, "Enlarge");
  const figure = element("figure", { className: view.className }, ...view.elements, enlarge);
  enlarge.onclick = view.canvas.ondblclick = () => {
    enlarge.textContent = figure.classList.toggle("enlarged") ? "Back" : "Enlarge";
    draw();
  };
  return { view, figure };
}

// Whatever makes the pictures largest: the 3D view is one more cell, or a narrow column beside them.
function arrange() {
  const aspect = Math.max(1, ...[...tiles.values()].map((each) => each.view.aspect));
  const layouts = [];
  for (const isBeside of spaceTile.figure.isConnected && tiles.size ? [false, true] : [false]) {
    const cells = Math.max(grid.children.length - Number(isBeside), 1);
    const roomPx = grid.clientWidth * (isBeside ? 0.75 : 1);
    for (let columns = 1; columns <= cells; columns++) {
      const rows = Math.ceil(cells / columns);
      const widthPx = Math.min(roomPx / columns, (aspect * grid.clientHeight) / rows);
      layouts.push({ isBeside, columns, rows, widthPx });
    }
  }
  const { isBeside, columns, rows } = layouts.sort((a, b) => b.widthPx - a.widthPx)[0];
  grid.classList.toggle("beside", isBeside);
  grid.style.setProperty("--columns", columns);
  grid.style.setProperty("--rows", rows);
  drawNow();
}

function draw() {
  if (!isDrawDue) requestAnimationFrame(drawNow);
  isDrawDue = true;
}

function drawNow() {
  isDrawDue = false;
  for (const { view } of [...tiles.values(), spaceTile]) {
    if (view.canvas.clientWidth) view.draw(Number(byId("gain").value));
  }
}

function zoomAll(factor) {
  const byCamera = new Map([...tiles.values()].map(({ view }) => [view.zoomKey, view]));
  for (const view of byCamera.values()) view.zoomBy(factor);
}

onPress(byId("tabs"), (value) => (tab = value));
onPress(byId("zooms"), (target) => zoom.aimAt(target));
byId("zoom-in").onclick = () => zoomAll(2);
byId("zoom-out").onclick = () => zoomAll(0.5);
byId("gain").onchange = byId("legend").onchange = draw;
new ResizeObserver(arrange).observe(grid);
