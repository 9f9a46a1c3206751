"use strict";

// Web Audio plays to the sample, which events of a few milliseconds need.
let context = null;
let playing = null;
let decoded = { card: null, buffer: null };

function decode(card) {
  if (decoded.card !== card) {
    const text = atob(card.querySelector("audio").getAttribute("src").split(",")[1]);
    const bytes = Uint8Array.from(text, (letter) => letter.charCodeAt(0));
    decoded = { card, buffer: context.decodeAudioData(bytes.buffer) };
  }
  return decoded.buffer;
}

function stop() {
  if (!playing) return;
  playing.source?.stop();
  playing.control.classList.remove("playing");
  playing.card.querySelector(".playhead").hidden = true;
  playing = null;
}

// Where a time lies across a card's panels, from 0 to 1.
function share(card, seconds) {
  return (seconds - card.dataset.start) / (card.dataset.stop - card.dataset.start);
}

async function play(card, control, onset, offset) {
  stop();
  context ??= new AudioContext();
  const playback = (playing = { card, control });
  const [buffer] = await Promise.all([decode(card), context.resume()]);
  if (playing !== playback) return;

  const origin = Number(card.querySelector("audio").dataset.start);
  const first = Math.max(onset - origin, 0);
  playback.source = new AudioBufferSourceNode(context, { buffer });
  playback.source.connect(context.destination);
  playback.source.onended = () => playing === playback && stop();
  playback.source.start(0, first, Math.max(offset - origin - first, 0.02));
  control.classList.add("playing");

  const began = context.currentTime;
  const playhead = card.querySelector(".playhead");
  (function follow() {
    if (playing !== playback) return;
    const place = share(card, origin + first + context.currentTime - began);
    playhead.hidden = place < 0 || place > 1;
    playhead.style.left = `${100 * place}%`;
    requestAnimationFrame(follow);
  })();
}

document.addEventListener("click", (click) => {
  const control = click.target.closest("[data-onset], .scrub");
  if (!control) return;
  const card = control.closest(".card") ?? document.getElementById(control.dataset.card);
  if (playing?.control === control || !card.querySelector("audio")) return stop();
  if (control.dataset.onset) {
    return play(card, control, Number(control.dataset.onset), Number(control.dataset.offset));
  }
  const [start, end] = [Number(card.dataset.start), Number(card.dataset.stop)];
  play(card, control, start + (click.offsetX / control.clientWidth) * (end - start), end);
});

document.addEventListener("keydown", (key) => key.key === "Escape" && stop());

// A highlight's thumbnail is cut from its card's spectrogram, so the page holds each picture once.
for (const canvas of document.querySelectorAll("canvas")) {
  const { card: id, onset, offset } = canvas.closest("[data-card]").dataset;
  const card = document.getElementById(id);
  const picture = card.querySelector("img");
  const box = card.querySelector(".scrub").style;
  picture.decode().then(() => {
    const across = (percent) => (parseFloat(percent) / 100) * picture.naturalWidth;
    const down = (percent) => (parseFloat(percent) / 100) * picture.naturalHeight;
    const [from, to] = [onset, offset].map((time) => Math.min(Math.max(share(card, time), 0), 1));
    const width = Math.min(Math.max(1.6 * (to - from), 0.08), 1);
    const left = Math.min(Math.max((from + to - width) / 2, 0), 1 - width);
    const pen = canvas.getContext("2d");
    const x = across(box.left) + left * across(box.width);
    const source = [x, down(box.top), width * across(box.width), down(box.height)];
    pen.drawImage(picture, ...source, 0, 0, canvas.width, canvas.height - 12);
    pen.fillStyle = getComputedStyle(canvas).color;
    const scale = canvas.width / width;
    pen.fillRect((from - left) * scale, canvas.height - 8, Math.max((to - from) * scale, 3), 8);
  });
}
