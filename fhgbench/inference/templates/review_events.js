// The event list, its decisions, and their export as a manifest. Users' text is only ever set as textContent.
const getElement = (id) => document.getElementById(id);
const facesById = new Map(data.faces.map((face) => [face.face, face]));
const rowsByEvent = new Map();
const labelForm = getElement("label-form"), labelInput = getElement("label-input");
let hasStorage = true, isSaved = true;
const events = loadEvents();
let selectedEvent = null, activeFace = data.faces[0].face;

function loadEvents() {
  try {
    const storedEvents = JSON.parse(localStorage.getItem(data.storageKey));
    if (storedEvents) return storedEvents;
  } catch {
    hasStorage = false;
  }
  return data.events.map((event, originalIndex) => ({ ...event, originalIndex, decision: "" }));
}

function updateEvent(changes) {
  if (!selectedEvent) return;
  Object.assign(selectedEvent, changes);
  isSaved = false;
  try {
    localStorage.setItem(data.storageKey, JSON.stringify(events));
  } catch {
    hasStorage = false;
  }
  renderRow(selectedEvent);
  renderStatus();
  drawPlots();
}

function renderRow(event) {
  if (!rowsByEvent.has(event)) {
    rowsByEvent.set(event, document.createElement("tr"));
    rowsByEvent.get(event).addEventListener("click", () => selectEvent(event));
  }
  const row = rowsByEvent.get(event);
  const { start, end, face, label, score, decision } = event;
  const cells = [start.toFixed(2), end.toFixed(2), facesById.get(face).name, label, score?.toFixed(2), decision];
  row.replaceChildren(...cells.map((textContent) => Object.assign(document.createElement("td"), { textContent })));
  row.className = decision;
  row.setAttribute("aria-selected", event === selectedEvent);
  return row;
}

function renderStatus() {
  const countEvents = (decision) => events.filter((event) => event.decision === decision).length;
  const [accepted, rejected, pending] = ["accepted", "rejected", ""].map(countEvents);
  getElement("status").textContent =
    `${accepted} accepted, ${rejected} rejected, ${pending} not reviewed.` +
    (pending ? " The manifest has only accepted events, and training treats all other time as no gesture." : "");
}

function selectEvent(event) {
  if (!event) return;
  const previousEvent = selectedEvent;
  [selectedEvent, activeFace, labelForm.hidden] = [event, event.face, true];
  if (previousEvent) renderRow(previousEvent);
  renderRow(event).scrollIntoView({ block: "nearest" });
  video?.pause();
  seekTo(event.start);
}

function replayEvent() {
  if (!selectedEvent) return;
  seekTo(selectedEvent.start - 0.3);
  playUntil(selectedEvent.end + 0.3);
}

function moveSelection(step) {
  const event = events[events.indexOf(selectedEvent) + step];
  if (!event) return;
  selectEvent(event);
  replayEvent();
}

function decideEvent(changes) {
  updateEvent(changes);
  moveSelection(1);
}

function editLabel() {
  if (!selectedEvent) return;
  const labels = new Set([...data.labels, ...events.map((event) => event.label)]);
  getElement("labels").replaceChildren(...[...labels].map((label) => new Option(label, label)));
  labelForm.hidden = false;
  Object.assign(labelInput, { value: "", placeholder: selectedEvent.label }).focus();
}

function addEvent() {
  const [start, end] = [position, Math.min(position + 1, data.timeSpan[1])];
  if (end <= start) return;
  const event = { face: activeFace, label: selectedEvent?.label ?? data.labels[0], start, end, decision: "" };
  const index = events.filter((other) => other.start <= start).length;
  getElement("events").insertBefore(renderRow(event), rowsByEvent.get(events[index]) ?? null);
  events.splice(index, 0, event);
  selectEvent(event);
  updateEvent({});
  editLabel();
}

function stepFrames(step) {
  video?.pause();
  const currentIndex = findFrameIndex(position + 0.002) - 1;
  seekTo(times[Math.max(0, Math.min(currentIndex + step, times.length - 1))] + 0.001);
}

function formatCell(value) {
  // The apostrophe stops a spreadsheet from evaluating the text, and fhgbench removes it when reading.
  const text = /^'*[=+\-@\t\r]/.test(value) ? `'${value}` : String(value);
  return /[",;|\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function saveManifest() {
  const rows = events
    .filter((event) => event.decision === "accepted")
    .map(({ face, label, start, end }) => [data.source, facesById.get(face).subject, label, start.toFixed(3), end.toFixed(3), face]);
  const lines = [["path", "subject", "label", "start", "end", "face"], ...rows].map((row) => `${row.map(formatCell)}\r\n`);
  const href = URL.createObjectURL(new Blob(lines, { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: data.manifestName }).click();
  isSaved = true;
}

const commands = {
  a: () => decideEvent({ decision: "accepted" }),
  r: () => decideEvent({ decision: "rejected" }),
  l: editLabel,
  s: saveManifest,
  n: addEvent,
  u: () => updateEvent({ ...data.events[selectedEvent?.originalIndex], decision: "" }),
  i: () => position < selectedEvent?.end - 0.001 && updateEvent({ start: position }),
  o: () => position > selectedEvent?.start + 0.001 && updateEvent({ end: position }),
  arrowup: () => moveSelection(-1),
  arrowdown: () => moveSelection(1),
  arrowleft: () => stepFrames(-1),
  arrowright: () => stepFrames(1),
  enter: replayEvent,
  " ": () => (video?.paused ? playUntil(Infinity) : video?.pause()),
};

addEventListener("keydown", (keyEvent) => {
  const { key, target, ctrlKey, metaKey, altKey } = keyEvent;
  if (key === "Escape") labelForm.hidden = true;
  const command = commands[key.toLowerCase()];
  const activatesButton = target.tagName === "BUTTON" && [" ", "Enter"].includes(key);
  const isTyping = target === labelInput && !labelForm.hidden;
  if (!command || isTyping || activatesButton || ctrlKey || metaKey || altKey) return;
  keyEvent.preventDefault();
  command();
});
for (const [id, key] of Object.entries({ accept: "a", reject: "r", relabel: "l", save: "s" })) {
  getElement(id).addEventListener("click", ({ currentTarget, detail }) => {
    if (detail) currentTarget.blur(); // After a mouse click, the space bar controls playback again.
    commands[key]();
  });
}
labelForm.addEventListener("submit", (submitEvent) => {
  submitEvent.preventDefault();
  labelInput.blur();
  labelForm.hidden = true;
  decideEvent({ label: labelInput.value.trim() || selectedEvent.label, decision: "accepted" });
});
addEventListener("beforeunload", (unloadEvent) => !hasStorage && !isSaved && unloadEvent.preventDefault());

getElement("events").append(...events.map(renderRow));
renderStatus();
selectEvent(events.find((event) => !event.decision) ?? events[0]);
drawPlots();
