// What the views are built from. Text only ever enters the page as text nodes and attributes.

import { query } from "./api.js";

const VERDICTS = {
  "same-recording": "Same recording",
  version: "Version",
  "same-words": "Same words",
  unrelated: "Unrelated",
  confirmed: "Confirmed",
  rejected: "Rejected",
};

// h("a.button.primary", { href }, "Text"). Children that are false, null or empty are left out.
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== undefined) element.setAttribute(name, value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

export function link(view, parameters = {}) {
  return `#/${view}?${query(parameters)}`.replace(/\?$/, "");
}

export function clock(seconds) {
  const text = new Date(1000 * Math.round(seconds)).toISOString().slice(11, 19);
  return text.replace(/^00:0?|^0/, "");
}

export function extent([start, end]) {
  return `${clock(start)}–${clock(end)}`;
}

export function counted(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

export function title(track) {
  return (
    track.title ??
    track.path
      .split(/[\\/]/)
      .pop()
      .replace(/(.)\.\w+$/, "$1")
  );
}

// The path, less the file's name where that is the title.
function place(track) {
  if (!track.recording) return "Your file";
  return track.title
    ? track.path
    : track.path.replace(/[\\/][^\\/]+\.(\w+)$/, (_, format) => ` · ${format.toUpperCase()}`);
}

export function name(track, href) {
  const heading = href ? h("a.title", { href }, title(track)) : h("span.title", title(track));
  const artist = track.artist && h("bdi.artist", track.artist);
  return h(
    "div.name",
    { title: track.path },
    heading,
    h("span.where", artist, h("span.place", h("bdi", { dir: "ltr" }, place(track)))),
    faults(track).map((fault) => h("span.fault", { title: track.damage ?? undefined }, fault)),
  );
}

// What is wrong with a track's file.
function faults({ missing, changed, damage }) {
  if (changed) return ["Changed since it was added"];
  return [missing && "Missing", damage && capitalised(damage.split(":")[0])].filter(Boolean);
}

export function badge(word) {
  return h(`span.badge.${word}`, VERDICTS[word]);
}

export function isMusical({ verdict }) {
  return verdict === "version" || verdict === "same-recording";
}

// The key and the pace of the same performance are known more exactly than those of a cover.
export function key({ semitones, cents }) {
  const [steps, unit] = cents === null ? [semitones, "semitone"] : [cents, "cent"];
  return steps ? `${counted(Math.abs(steps), unit)} ${steps > 0 ? "higher" : "lower"}` : "same key";
}

export function pace({ tempo, cents }) {
  const percent = Number((100 * Math.abs(tempo - 1)).toFixed(cents === null ? 0 : 1));
  return percent ? `${percent}% ${tempo > 1 ? "faster" : "slower"}` : "same tempo";
}

// Makes an element cover a part of its timeline.
export function placed(element, [start, end], duration) {
  element.style.left = `${(100 * start) / duration}%`;
  element.style.width = `${(100 * (end - start)) / duration}%`;
  return element;
}

export function empty(heading, advice, ...actions) {
  return h("div.empty", h("h2", heading), h("div.advice", advice), h("div.actions", actions));
}

export function problem(error) {
  return h("p.problem", { role: "alert" }, error.message.replace(/^[a-z]+ /, capitalised));
}

export function capitalised(text) {
  return text[0].toUpperCase() + text.slice(1);
}

// A progress bar. It doubles as the options of `upload` and `follow`.
export function meter(doing) {
  const stopping = new AbortController();
  const [step, bar] = [h("span.muted"), h("progress", { "aria-label": doing })];
  const stop = h("button.small", { onclick: () => stopping.abort() }, "Stop");
  return {
    element: h("div.meter", h("strong", doing), step, stop, bar),
    signal: stopping.signal,
    stop: () => stopping.abort(),
    report({ label, fraction, done, total }) {
      const count = total ? ` ${done.toLocaleString("en")} of ${total.toLocaleString("en")}` : "…";
      step.textContent = stopping.signal.aborted ? "Stopping…" : label + count;
      if (fraction === undefined) bar.removeAttribute("value");
      else bar.value = fraction;
    },
  };
}

// Whether a key press is the page's to use, and not the browser's or a text field's.
export function isShortcut(event) {
  return !(event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, dialog"));
}

// A match's probability, in words that claim no certainty which it lacks.
export function percent({ probability }) {
  if (probability > 0.99 && probability < 1) return "over 99%";
  if (probability < 0.01 && probability > 0) return "under 1%";
  return `${Math.round(100 * probability)}%`;
}
