// The dialog in which a class is picked or typed.

import { byId, element } from "./drawing.js";

const MOST_CHOICES = 10;
// As in label files, names that differ only in case or spacing are one class.
const spelling = (name) => name.toLowerCase().replace(/\s/g, "");

// Calls `onChoice` with one of `classes`, or with a new name, unless the dialog is cancelled.
export function chooseClass(classes, onChoice) {
  const [dialog, input] = [byId("chooser"), byId("typed")];
  let choices, current;

  function choose(name) {
    dialog.close();
    if (name) onChoice(name);
  }

  function draw() {
    byId("choices").replaceChildren(...choices.map((name, index) => {
      const text = classes.includes(name) ? name : `New class: ${name}`;
      const row = element("div", index === current ? "current" : "", text);
      return Object.assign(row, { onclick: () => choose(name) });
    }));
  }

  input.oninput = () => {
    const typed = input.value.trim();
    const key = spelling(typed);
    const rank = (name) => (name !== typed) + (spelling(name) !== key) + !spelling(name).startsWith(key);
    const matches = classes.filter((name) => spelling(name).includes(key));
    choices = matches.sort((a, b) => rank(a) - rank(b)).slice(0, MOST_CHOICES);
    if (typed && !choices.some((name) => spelling(name) === key)) choices.push(typed);
    current = 0;
    draw();
  };
  input.onkeydown = (event) => {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (event.isComposing || (!step && event.key !== "Enter")) return;
    event.preventDefault();
    event.stopPropagation();
    if (!step) return choose(choices[current]);
    current = (current + step + choices.length) % choices.length;
    draw();
  };
  input.value = "";
  input.oninput();
  dialog.showModal();
}
