// Making elements. Text goes in as text, and never as HTML.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const { style = {}, ...others } = properties;
  const made = Object.assign(document.createElement(tag), others);
  Object.assign(made.style, style);
  made.append(...children);
  return made;
}

export const option = (value, text = value) => element("option", { value }, text);

export function press(group, value) {
  for (const button of group.children) button.setAttribute("aria-pressed", button.value === String(value));
}

export function onPress(group, act) {
  group.addEventListener("click", ({ target }) => {
    if (!target.matches("button")) return;
    press(group, target.value);
    act(target.value);
  });
}

// The context of a cleared canvas, in CSS pixels, with as many pixels as the screen has there.
export function cleared(canvas) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "12px system-ui, sans-serif";
  return context;
}

export function onDrag(canvas, act) {
  let last = null;
  canvas.addEventListener("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    last = event;
  });
  canvas.addEventListener("pointermove", (event) => {
    if (last?.pointerId !== event.pointerId) return;
    act(event.clientX - last.clientX, event.clientY - last.clientY, event);
    last = event;
  });
  canvas.addEventListener("lostpointercapture", () => (last = null));
}

export function onWheel(canvas, act) {
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    const deltaPx = event.deltaY * (event.deltaMode ? 30 : 1);
    act(2 ** Math.max(-1, Math.min(-deltaPx / 240, 1)), event.offsetX, event.offsetY);
  });
}

export function strokeLine(context, ...points) {
  context.beginPath();
  for (const [x, y] of points) context.lineTo(x, y);
  context.stroke();
}
