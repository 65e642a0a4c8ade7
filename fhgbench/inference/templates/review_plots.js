// The playback position, and each face's signals around it.
const WINDOW_SECONDS = 8, LEFT_MARGIN = 130, GROUP_HEIGHT = 90, EVENT_HEIGHT = 42;
const video = document.querySelector("video");
const decodeFloats = (text) => new Float32Array(Uint8Array.from(atob(text), (c) => c.charCodeAt(0)).buffer);
const times = Float64Array.from(decodeFloats(data.times), (time) => time + data.timeSpan[0]);
let position = data.timeSpan[0];
let stopTime = Infinity;

function findFrameIndex(time) {
  let low = 0, high = times.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (times[middle] < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

function seekTo(time) {
  position = Math.max(0, Math.min(time, data.timeSpan[1]));
  stopTime = Infinity;
  if (video) video.currentTime = position;
  drawPlots();
}

function playUntil(time) {
  stopTime = time;
  // A later pause rejects the promise, which is not an error.
  video?.play().catch(() => {});
}

function followPlayback() {
  position = video.currentTime;
  if (position >= stopTime) video.pause();
  drawPlots();
  if (!video.paused) requestAnimationFrame(followPlayback);
}

function getWindowStart() {
  const [start, end] = data.timeSpan;
  return Math.max(start, Math.min(position - WINDOW_SECONDS / 2, end - WINDOW_SECONDS));
}

function drawGroup(context, group, curves, top, toX, width) {
  const [low, high] = group.limits;
  const toY = (value) => top + 8 + ((high - Math.max(low, Math.min(value, high))) * (GROUP_HEIGHT - 18)) / (high - low);
  context.textAlign = "right";
  for (const value of new Set([low, 0, high])) {
    context.fillStyle = "#ddd";
    context.fillRect(LEFT_MARGIN, toY(value), width, 1);
    context.fillStyle = "#666";
    context.fillText(value, LEFT_MARGIN - 6, toY(value));
  }
  context.textAlign = "left";
  context.fillText(group.unit, 0, top + 8);
  const firstIndex = findFrameIndex(getWindowStart()), endIndex = findFrameIndex(getWindowStart() + WINDOW_SECONDS);
  curves.forEach((values, curveIndex) => {
    context.strokeStyle = context.fillStyle = group.colours[curveIndex];
    context.fillText(group.names[curveIndex], 0, top + 23 + 14 * curveIndex);
    context.beginPath();
    for (let index = firstIndex; index < endIndex; index++) {
      if (Number.isNaN(values[index])) continue;
      const method = Number.isNaN(values[index - 1]) ? "moveTo" : "lineTo";
      context[method](toX(times[index]), toY(values[index]));
    }
    context.stroke();
  });
}

function drawEvents(context, face, top, toX) {
  const start = getWindowStart(), laneEnds = [-Infinity, -Infinity, -Infinity];
  for (const event of events) {
    if (event.face !== face || event.end < start || event.start > start + WINDOW_SECONDS) continue;
    const left = Math.max(toX(event.start), LEFT_MARGIN), width = Math.max(toX(event.end) - left, 2);
    const lane = Math.max(0, laneEnds.findIndex((end) => end <= left)), y = top + 14 * lane;
    laneEnds[lane] = left + Math.max(width, context.measureText(event.label).width + 6);
    if (event === selectedEvent) {
      context.fillStyle = "#0072b218";
      context.fillRect(left, 0, width, top);
    }
    context.fillStyle = { accepted: "#8fd6bb", rejected: "#eee" }[event.decision] ?? "#b9d9ee";
    context.fillRect(left, y, width, 13);
    context.fillStyle = "#222";
    context.fillText(event.label, left + 2, y + 7);
  }
}

function drawPlots() {
  const start = getWindowStart();
  for (const { canvas, face, curves } of plots) {
    const context = canvas.getContext("2d"), width = canvas.clientWidth, height = canvas.clientHeight;
    [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
    context.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(context, { font: "12px system-ui, sans-serif", textBaseline: "middle" });
    const toX = (time) => LEFT_MARGIN + ((time - start) * (width - LEFT_MARGIN)) / WINDOW_SECONDS;
    const eventsTop = data.groups.length * GROUP_HEIGHT;
    for (let time = Math.ceil(start); time < start + WINDOW_SECONDS; time++) {
      context.fillStyle = "#eee";
      context.fillRect(toX(time), 0, 1, eventsTop + EVENT_HEIGHT);
      context.fillStyle = "#666";
      context.fillText(`${time} s`, toX(time), height - 8);
    }
    drawEvents(context, face, eventsTop, toX);
    data.groups.forEach((group, index) => drawGroup(context, group, curves[index], index * GROUP_HEIGHT, toX, width));
    context.fillStyle = "#222";
    context.fillRect(Math.max(toX(position), LEFT_MARGIN), 0, 1, eventsTop + EVENT_HEIGHT);
  }
}

const plots = data.faces.map(({ face, name, thumbnail, groups }) => {
  const [figure, caption, canvas] = ["figure", "figcaption", "canvas"].map((tag) => document.createElement(tag));
  caption.append(name);
  if (thumbnail) caption.append(Object.assign(new Image(), { src: `data:image/jpeg;base64,${thumbnail}`, alt: name }));
  figure.append(caption, canvas);
  document.getElementById("plots").append(figure);
  canvas.addEventListener("click", ({ offsetX }) => {
    activeFace = face;
    seekTo(getWindowStart() + (Math.max(offsetX - LEFT_MARGIN, 0) * WINDOW_SECONDS) / (canvas.clientWidth - LEFT_MARGIN));
  });
  return { canvas, face, curves: groups.map((curves) => curves.map(decodeFloats)) };
});

addEventListener("resize", drawPlots);
if (video) {
  const showError = () => (document.getElementById("video-error").hidden = !video.error);
  video.addEventListener("play", followPlayback);
  video.addEventListener("pause", () => (stopTime = Infinity));
  video.addEventListener("seeked", () => video.paused && followPlayback());
  video.addEventListener("error", showError);
  video.addEventListener("focus", () => video.blur()); // Its own key bindings would conflict with the page's.
  showError();
}
