// Draws triangles with a depth buffer, so that the page needs no WebGL.

import { element } from "./dom.js";
import { unpacked } from "./server.js";

export function unpackedMesh({ vertices_mm, triangles, colours }) {
  return {
    verticesMm: unpacked(vertices_mm, "float32"),
    triangles: unpacked(triangles, "uint32"),
    colours: unpacked(colours, "uint8"),
  };
}

// `project` takes a point to x, y and depth, all in pixels. The light comes from the viewer.
export function meshImage({ verticesMm, triangles, colours }, project, width, height) {
  const points = Array.from({ length: verticesMm.length / 3 }, (_, at) =>
    project([verticesMm[3 * at], verticesMm[3 * at + 1], verticesMm[3 * at + 2]]),
  );
  const image = new ImageData(width, height);
  const depths = new Float32Array(width * height).fill(Infinity);
  for (let at = 0; at < triangles.length; at += 3) {
    const [i, j, k] = [triangles[at], triangles[at + 1], triangles[at + 2]];
    fillTriangle(image, depths, points[i], points[j], points[k], (channel, u, v) => {
      const first = colours[3 * i + channel];
      return first + u * (colours[3 * j + channel] - first) + v * (colours[3 * k + channel] - first);
    });
  }
  const canvas = element("canvas", { width, height });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

function fillTriangle({ data, width, height }, depths, a, b, c, colourAt) {
  const bx = b[0] - a[0], by = b[1] - a[1], bz = b[2] - a[2];
  const cx = c[0] - a[0], cy = c[1] - a[1], cz = c[2] - a[2];
  const area = bx * cy - by * cx;
  if (!area) return;
  const light = 0.3 + (0.7 * Math.abs(area)) / Math.hypot(by * cz - bz * cy, bz * cx - bx * cz, area);
  const left = Math.max(Math.ceil(Math.min(a[0], b[0], c[0])), 0);
  const right = Math.min(Math.max(a[0], b[0], c[0]), width - 1);
  const bottom = Math.min(Math.max(a[1], b[1], c[1]), height - 1);
  for (let y = Math.max(Math.ceil(Math.min(a[1], b[1], c[1])), 0); y <= bottom; y++) {
    for (let x = left; x <= right; x++) {
      const u = ((x - a[0]) * cy - (y - a[1]) * cx) / area; // the share of the way to b; v is that to c
      const v = ((y - a[1]) * bx - (x - a[0]) * by) / area;
      const depth = a[2] + u * bz + v * cz;
      const pixel = y * width + x;
      if (u < 0 || v < 0 || u + v > 1 || depth >= depths[pixel]) continue;
      depths[pixel] = depth;
      for (let channel = 0; channel < 3; channel++) data[4 * pixel + channel] = light * colourAt(channel, u, v);
      data[4 * pixel + 3] = 255;
    }
  }
}
