// The review: which candidate is shown, and what each key does.

import { chooseClass } from "./chooser.js";
import { byId, clock, drawAxes, drawPlot, element, timeAt } from "./drawing.js";
import { decodeSound, playSound, stopSound } from "./player.js";
import { get, load, post } from "./server.js";

const TILES = 12, TILES_ACROSS = 4, FETCHED_AHEAD = 3, LONGEST_STRIP = 100, MOST_ZOOM = 3;
const SPEEDS = [1, 2, 4, 10, 20];
const MARGIN_SECONDS = 0.15; // heard on either side of an event
const ORDERS = { best: "best first", uncertain: "least certain first", random: "random sample" };
const WORDS = { present: "✓ Yes", absent: "✗ No", unsure: "? Unsure" };

const review = await get("overview");
const candidates = review.queues.flatMap((queue) => queue.numbers.map((number) => ({ number, queue })));
const display = { grid: false, autoplay: true, fullRange: false, zoom: 0 };
const dragged = new Map(); // By number, the edges that were moved and wait for a verdict.
const undoable = []; // For each action, the answers that reverse it.
let position = 0; // among `candidates`, or -1 when all have a verdict
let current = null; // The view and the plot of the current candidate, once it is on the screen.
let showings = 0, soundings = 0; // They tell a late reply that the page has moved on.
let saving = false, finished = false;

const verdictOf = (number) => review.verdicts[number];
const isOpen = ({ number }) => !verdictOf(number);
const positionOf = (number) => candidates.findIndex((each) => each.number === number);
const slowed = (view) => candidates[positionOf(view.number)].queue.slowed ?? view.slowed ?? 1;
const query = () => ({ zoom: display.zoom + display.grid, full_range: display.fullRange });

function edgesOf(view) {
  const { onset, offset } = dragged.get(view.number) ?? verdictOf(view.number) ?? view;
  return { onset, offset };
}

// The first candidate without a verdict from a position on, starting again at the top.
function nextOpen(from) {
  const later = candidates.findIndex((each, index) => index >= from && isOpen(each));
  return later >= 0 ? later : candidates.findIndex(isOpen);
}

// The numbers that are on the screen together with the candidate at a position.
function pageAt(index) {
  const { number, queue } = candidates[index];
  const first = TILES * Math.floor(queue.numbers.indexOf(number) / TILES);
  return display.grid ? queue.numbers.slice(first, first + TILES) : [number];
}

function loadView(number) {
  return load(`candidates/${number}`, { ...query(), tile: display.grid }, async (response) => {
    const view = await response.json();
    if (view.fault) return view;
    view.image = Object.assign(new Image(), { src: view.picture.image, alt: "Spectrogram" });
    await view.image.decode();
    return view;
  });
}

function loadSound(view) {
  return load(`sounds/${view.number}`, { ...query(), slowed: slowed(view) }, decodeSound);
}

async function fetchAhead(showing) {
  const first = positionOf(pageAt(position).at(-1)) + 1;
  const later = candidates.slice(first).filter((each) => display.grid || isOpen(each));
  for (const { number } of later.slice(0, display.grid ? TILES : FETCHED_AHEAD)) {
    if (showing !== showings) return;
    const view = await loadView(number);
    if (display.autoplay && !display.grid && !view.fault) await loadSound(view);
  }
}

// Drawing

function verdictText(view) {
  const verdict = verdictOf(view.number);
  if (!verdict) return "";
  return verdict.label === view.label ? WORDS[verdict.status] : `✓ ${verdict.label}`;
}

// In a random sample, a score that is seen first would sway the verdict that is to test it.
function scoreText(view) {
  return view.score === null || (review.order === "random" && isOpen(view)) ? "" : view.score.toFixed(2);
}

function drawSingle(view) {
  const edges = edgesOf(view), seconds = edges.offset - edges.onset;
  const length = seconds < 1 ? `${Math.round(1000 * seconds)} ms` : `${seconds.toFixed(2)} s`;
  const plot = drawPlot(view, edges, (moved) => attempt(() => moveEdges(view, moved)));
  plot.onclick = (click) => view.picture && attempt(() => play(timeAt(click, plot, view.picture), Infinity));
  byId("plot").replaceChildren(plot);
  byId("label").textContent = view.label;
  byId("badge").textContent = verdictText(view);
  byId("badge").className = verdictOf(view.number)?.status ?? "";
  byId("score").textContent = [scoreText(view) && `score ${scoreText(view)}`, length].filter(Boolean).join(" · ");
  byId("origin").title = view.recording;
  byId("origin").replaceChildren(
    element("b", "", view.site && `Site ${view.site}`),
    element("span", "", view.clock ?? ""),
    element("span", "muted", view.recording),
  );
  drawAxes(view);
  current = { view, plot };
}

function drawTile(view) {
  const isCurrent = view.number === candidates[position].number;
  const tile = element("div", `tile ${verdictOf(view.number)?.status ?? ""} ${isCurrent ? "current" : ""}`);
  const [plot, caption] = [drawPlot(view, edgesOf(view)), element("div", "caption")];
  const origin = `${view.site} ${view.clock?.slice(4) ?? clock(view.onset, 1)}`;
  const texts = [verdictText(view), scoreText(view), origin].filter(Boolean);
  caption.append(...texts.map((text) => element("span", "", text)));
  if (isCurrent && view.picture) {
    const kilohertz = (hertz) => Number((Math.max(hertz, 0) / 1000).toPrecision(2));
    plot.append(element("span", "range", `${kilohertz(view.picture.low)}–${kilohertz(view.picture.high)} kHz`));
  }
  tile.append(plot, caption);
  tile.title = view.recording;
  tile.onclick = () => attempt(() => show(positionOf(view.number), { sound: true }));
  if (isCurrent) current = { view, plot };
  return tile;
}

function drawProgress() {
  const { number, queue } = candidates.at(position);
  byId("queue").replaceChildren(...review.queues.map(({ label, numbers }) => {
    return new Option(`${label} · ${numbers.filter(verdictOf).length} of ${numbers.length} done`);
  }));
  byId("queue").selectedIndex = review.queues.indexOf(queue);
  const first = LONGEST_STRIP * Math.floor(queue.numbers.indexOf(number) / LONGEST_STRIP);
  byId("strip").replaceChildren(...queue.numbers.slice(first, first + LONGEST_STRIP).map((each) => {
    const isCurrent = each === number && position >= 0;
    const cell = element("span", `${verdictOf(each)?.status ?? ""} ${isCurrent ? "current" : ""}`);
    return Object.assign(cell, { onclick: () => attempt(() => show(positionOf(each))) });
  }));
  const { present = 0, absent = 0, unsure = 0 } = review.totals;
  byId("saved").textContent = `${review.file} holds ${present} yes, ${absent} no, ${unsure} unsure`;
  byId("undo").disabled = !undoable.length && !dragged.has(number);
}

function drawControls() {
  const speed = current ? slowed(current.view) : 1;
  byId("layout").textContent = display.grid ? "One at a time" : "Grid";
  byId("autoplay").textContent = `Autoplay ${display.autoplay ? "on" : "off"}`;
  byId("speed").textContent = speed === 1 ? "Real speed" : `${speed}× slower`;
  byId("range").textContent = display.fullRange ? "All frequencies" : "The class's frequencies";
  document.body.classList.toggle("in-grid", display.grid);
  const shown = position < 0 ? "done" : display.grid ? "grid" : "single";
  for (const main of document.querySelectorAll("main")) main.hidden = main.id !== shown;
}

function drawEnd(title, text) {
  byId("done").firstChild.textContent = title;
  byId("done").lastChild.textContent = text;
}

function markLoading(loading) {
  for (const main of document.querySelectorAll("main")) main.classList.toggle("loading", loading);
}

async function show(index, { sound = display.autoplay } = {}) {
  const showing = ++showings;
  [position, current] = [index, null];
  soundings++;
  stopSound();
  markLoading(true);
  const views = index < 0 ? [] : await Promise.all(pageAt(index).map(loadView));
  if (showing !== showings) return;
  markLoading(false);
  if (index < 0) drawEnd("Every candidate has a verdict", "Press Finish, or go back with ← or Z.");
  else if (display.grid) byId("grid").replaceChildren(...views.map(drawTile));
  else drawSingle(views[0]);
  drawProgress();
  drawControls();
  if (index < 0) return;
  if (sound) playEvent().catch(showError);
  fetchAhead(showing).catch(() => {}); // It is reported if it fails again when it is needed.
}

const redraw = () => show(position, { sound: false });

// Actions

async function play(from, to) {
  if (!current?.view.picture) return;
  const [{ view, plot }, sounding] = [current, ++soundings];
  const sound = await loadSound(view);
  if (sounding === soundings) playSound(sound, slowed(view), plot, view.picture, from, to);
}

async function playEvent() {
  if (!current) return;
  const [{ onset, offset }, margin] = [edgesOf(current.view), MARGIN_SECONDS / slowed(current.view)];
  await play(onset - margin, offset + margin);
}

// Returns once the answers are on disk. Until then no key acts, so none is given blindly.
async function save(answers) {
  const reverse = answers.map(({ number }) => ({ number, ...verdictOf(number) }));
  saving = true;
  try {
    Object.assign(review, await post("verdicts", answers));
  } catch (error) {
    throw new Error(`Not saved. ${error.message}`);
  } finally {
    saving = false;
  }
  for (const { number } of answers) dragged.delete(number);
  return reverse;
}

const answerFor = (number, status, label) => {
  const { onset, offset } = dragged.get(number) ?? verdictOf(number) ?? {};
  return { number, status, label, onset, offset };
};

async function judge(status, label) {
  if (!current) return;
  if (current.view.fault) throw new Error("A candidate that cannot be seen gets no verdict. Skip it with →.");
  undoable.push(await save([answerFor(current.view.number, status, label)]));
  await show(nextOpen(position + 1));
}

async function judgeRestOfGrid(status) {
  if (!current) return;
  const views = await Promise.all(pageAt(position).map(loadView));
  const rest = views.filter((view) => isOpen(view) && !view.fault);
  if (rest.length) undoable.push(await save(rest.map(({ number }) => answerFor(number, status))));
  await show(nextOpen(positionOf(views.at(-1).number) + 1), { sound: false });
}

// New edges wait for the verdict, unless the candidate has one that they belong to.
async function moveEdges({ number }, edges) {
  const verdict = verdictOf(number);
  if (verdict && verdict.status !== "absent") undoable.push(await save([{ number, ...verdict, ...edges }]));
  else dragged.set(number, edges);
  await show(position);
}

async function undo() {
  if (dragged.delete(candidates[position]?.number)) return redraw();
  if (!undoable.length) return;
  await save(undoable.at(-1));
  await show(positionOf(undoable.pop()[0].number));
}

function changeClass() {
  if (!current) return;
  chooseClass(review.classes, (label) => attempt(() => {
    // The latest choices come first, since the same confusions come up again.
    review.classes = [label, ...review.classes.filter((name) => name !== label)];
    return judge("present", label);
  }));
}

function changeSpeed() {
  if (!current) return;
  candidates[position].queue.slowed = SPEEDS[(SPEEDS.indexOf(slowed(current.view)) + 1) % SPEEDS.length];
  return show(position, { sound: true });
}

function move(steps) {
  const from = position < 0 ? candidates.length : position;
  return show(Math.min(Math.max(from + steps, 0), candidates.length - 1));
}

function change(settings) {
  Object.assign(display, settings);
  display.zoom = Math.min(Math.max(display.zoom, -MOST_ZOOM), MOST_ZOOM - 1); // Tiles add a step.
  return redraw();
}

async function finish() {
  Object.assign(review, await post("finish", {}));
  await show(-1);
  finished = true;
  drawEnd("The review has ended", `${byId("saved").textContent}. You can close this tab.`);
  for (const bar of document.querySelectorAll("header, footer")) bar.hidden = true;
}

const KEYS = {
  y: () => judge("present"),
  n: () => judge("absent"),
  u: () => judge("unsure"),
  Y: () => (display.grid ? judgeRestOfGrid("present") : judge("present")),
  N: () => (display.grid ? judgeRestOfGrid("absent") : judge("absent")),
  z: undo,
  c: changeClass,
  " ": playEvent,
  p: () => play(0, Infinity),
  Escape: stopSound,
  s: changeSpeed,
  a: () => change({ autoplay: !display.autoplay }),
  g: () => change({ grid: !display.grid }),
  f: () => change({ fullRange: !display.fullRange }),
  "+": () => change({ zoom: display.zoom + 1 }),
  "=": () => change({ zoom: display.zoom + 1 }),
  "-": () => change({ zoom: display.zoom - 1 }),
  ArrowLeft: () => move(-1),
  ArrowRight: () => move(1),
  ArrowUp: () => display.grid && move(-TILES_ACROSS),
  ArrowDown: () => display.grid && move(TILES_ACROSS),
};

function showError(error) {
  Object.assign(byId("error"), { textContent: error.message, hidden: false });
}

async function attempt(action) {
  if (saving || finished) return;
  byId("error").hidden = true;
  try {
    await action();
  } catch (error) {
    showError(error);
  }
}

document.onkeydown = (event) => {
  // Shift counts and Caps Lock does not, which would turn one yes into a whole grid of them.
  const lower = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const action = (event.shiftKey && KEYS[lower.toUpperCase()]) || KEYS[lower];
  const isShortcut = (event.ctrlKey || event.metaKey || event.altKey) && lower !== "z";
  const isListKey = event.target === byId("queue") && event.key.startsWith("Arrow");
  if (!action || isShortcut || isListKey || byId("chooser").open) return;
  event.preventDefault();
  if (!event.repeat || event.key.startsWith("Arrow")) attempt(action);
};
for (const button of document.querySelectorAll("[data-key]")) {
  button.onclick = () => attempt(KEYS[button.dataset.key]);
}
byId("finish").onclick = () => attempt(finish);
byId("queue").onchange = ({ target }) => {
  const { numbers } = review.queues[target.selectedIndex];
  target.blur();
  attempt(() => show(positionOf(numbers.find((number) => !verdictOf(number)) ?? numbers[0])));
};
byId("order").textContent = ORDERS[review.order];
byId("colours").style.background = `linear-gradient(to top, ${review.colours})`;
attempt(() => show(nextOpen(0)));
