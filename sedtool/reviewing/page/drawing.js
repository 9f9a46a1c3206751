// A candidate's spectrogram with its edges and axes. All text goes in as text, never as HTML.

export const byId = (id) => document.getElementById(id);

export function element(tag, className, text = "", style = {}) {
  const made = Object.assign(document.createElement(tag), { className, textContent: text });
  Object.assign(made.style, style);
  return made;
}

// m:ss, or h:mm:ss from an hour on.
export function clock(seconds, decimals) {
  const rounded = Number(seconds.toFixed(decimals));
  const [hours, minutes] = [Math.floor(rounded / 3600), Math.floor(rounded / 60) % 60];
  const lead = hours ? `${hours}:${String(minutes).padStart(2, "0")}` : minutes;
  return `${lead}:${(rounded % 60).toFixed(decimals).padStart(decimals ? 3 + decimals : 2, "0")}`;
}

const percent = (value, low, high) => `${(100 * (value - low)) / (high - low)}%`;

export const across = ({ start, stop }, time) => percent(time, start, stop);

export function timeAt(pointer, plot, { start, stop }) {
  const box = plot.getBoundingClientRect();
  return start + (stop - start) * Math.min(Math.max((pointer.clientX - box.x) / box.width, 0), 1);
}

function place({ start, stop }, { onset, offset }) {
  return { left: percent(onset, start, stop), width: percent(offset - onset, 0, stop - start) };
}

// The picture with the event's `edges` on it. With `onDrag`, they can be moved.
export function drawPlot(view, edges, onDrag) {
  const plot = element("div", "plot");
  if (view.fault) {
    plot.append(element("p", "fault", view.fault));
    return plot;
  }
  const event = element("div", "event", "", place(view.picture, edges));
  plot.append(view.image, event);
  for (const side of onDrag ? ["onset", "offset"] : []) {
    const handle = event.appendChild(element("div", `handle ${side}`));
    handle.onclick = (click) => click.stopPropagation();
    handle.onpointerdown = (down) => {
      const time = (pointer) => timeAt(pointer, plot, view.picture);
      const [grip, moved] = [edges[side] - time(down), { ...edges }];
      const least = (view.picture.stop - view.picture.start) / 500;
      const [low, high] = side === "onset"
        ? [view.picture.start, edges.offset - least]
        : [edges.onset + least, view.picture.stop];
      handle.setPointerCapture(down.pointerId);
      handle.onpointermove = (pointer) => {
        moved[side] = Number(Math.max(Math.min(time(pointer) + grip, high), low).toFixed(5));
        Object.assign(event.style, place(view.picture, moved));
      };
      handle.onlostpointercapture = () => {
        handle.onpointermove = null;
        if (moved[side] !== edges[side]) onDrag(moved);
      };
    };
  }
  return plot;
}

// About `count` round values from `low` to `high`, each as a label placed from `side`.
function ticks(low, high, count, side, format) {
  const power = 10 ** Math.floor(Math.log10((high - low) / count));
  const step = power * [1, 2, 5, 10].find((factor) => (high - low) / (factor * power) <= count);
  const decimals = Math.max(-Math.floor(Math.log10(step) + 1e-9), 0);
  const labels = [];
  for (let index = Math.ceil(low / step); index * step <= high; index++) {
    const text = format(index * step, decimals);
    labels.push(element("span", "", text, { [side]: percent(index * step, low, high) }));
  }
  return labels;
}

export function drawAxes(view) {
  for (const id of ["hertz", "decibels", "seconds", "neighbours"]) byId(id).replaceChildren();
  if (view.fault) return;
  const { start, stop, low, high, floor, peak } = view.picture;
  const number = (value, decimals) => value.toFixed(decimals).replace("-", "−");
  const unit = (text) => element("span", "unit", text);
  byId("hertz").append(unit("kHz"), ...ticks(low / 1000, high / 1000, 9, "bottom", number));
  byId("decibels").append(unit("dBFS"), ...ticks(floor, peak, 7, "bottom", number));
  byId("seconds").append(...ticks(start, stop, 10, "left", clock));
  for (const event of view.neighbours) {
    const own = event.onset === view.onset && event.label === view.label;
    const mark = element("span", own ? "own" : "", event.label, place(view.picture, event));
    byId("neighbours").append(Object.assign(mark, { title: event.label }));
  }
}
