// Plays part of a picture's sound, with a line that follows it.

import { across, element } from "./drawing.js";

const FADE_SECONDS = 0.004;
// A page may not have a real audio context before the first key press, but it may decode.
const decoder = new OfflineAudioContext(1, 1, 48000);
let context, playing;

export const decodeSound = async (response) => decoder.decodeAudioData(await response.arrayBuffer());

export function stopSound() {
  playing?.stop();
  playing = null;
}

// `from` and `to` are times in the recording. `sound` covers the picture, `slowed` times as long.
export function playSound(sound, slowed, plot, picture, from, to) {
  stopSound();
  if (navigator.userActivation?.hasBeenActive === false) return;
  context ??= new AudioContext();
  [from, to] = [Math.max(from, picture.start), Math.min(to, picture.stop)];
  const [now, seconds] = [context.currentTime, Math.max(to - from, 0) * slowed];
  const volume = new GainNode(context, { gain: 0 });
  volume.gain.setTargetAtTime(1, now, FADE_SECONDS / 3);
  volume.gain.setTargetAtTime(0, now + Math.max(seconds - FADE_SECONDS, 0), FADE_SECONDS / 3);
  playing = new AudioBufferSourceNode(context, { buffer: sound });
  playing.connect(volume).connect(context.destination);
  playing.start(now, (from - picture.start) * slowed, seconds);

  const line = plot.appendChild(element("div", "playhead"));
  const left = [across(picture, from), across(picture, to)];
  line.animate({ left }, { duration: 1000 * seconds, fill: "forwards" });
  playing.onended = () => line.remove();
}
