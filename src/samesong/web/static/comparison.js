// Two recordings side by side: see where they match, hear it, and confirm or reject.

import { get, send } from "./api.js";
import { plot, timelines } from "./drawings.js";
import {
  badge,
  capitalised,
  clock,
  extent,
  fill,
  h,
  isMusical,
  isShortcut,
  key,
  name,
  pace,
  percent,
  problem,
} from "./parts.js";
import { Player } from "./player.js";

const SKIP_SECONDS = 5;
const HEADLINES = {
  "same-recording": "The same recording",
  version: "Two versions of one song",
  "same-words": "The same words, to other music",
  unrelated: "No more alike than chance",
  confirmed: "The same song, you say",
  rejected: "Different songs, you say",
};
const GROUPED_ANYWAY =
  "This verdict is on these two alone. They share a group through its other versions, or through your decisions.";

export async function comparisonView(parameters, signal) {
  const { query, reference, start, end, threshold, grouped } = parameters;
  const pair = await get("comparison", { query, reference, start, end, threshold });
  signal.throwIfAborted();
  const player = new Player(pair, signal);
  const pictures = [timelines(pair, player), plot(pair, player)];
  const sides = [0, 1].map((side) => sideRow(player, side));
  const controls = transport(player, pair.match);

  let frame = 0;
  function draw() {
    cancelAnimationFrame(frame);
    if (signal.aborted) return;
    [...pictures, ...sides, controls].forEach((part) => part.draw());
    if (player.playing) frame = requestAnimationFrame(draw);
  }
  player.addEventListener("change", draw);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw, { signal });
  const resizing = new ResizeObserver(draw);
  resizing.observe(pictures[0].element);
  signal.addEventListener("abort", () => resizing.disconnect());
  addEventListener("keydown", (event) => press(event, player), { signal });

  const { match } = pair;
  const heading = h("div.heading");
  const announce = (decision) =>
    fill(heading, h("h1", HEADLINES[decision ?? match.verdict]), badge(decision ?? match.verdict));
  return [
    announce(pair.decision),
    h(
      "div.comparison",
      h(
        "section.card.deck",
        sides[0].element,
        pictures[0].element,
        sides[1].element,
        controls.element,
        player.sounds,
      ),
      h(
        "figure.card",
        pictures[1].element,
        h(
          "figcaption.small",
          "A dot marks two moments that sound alike: A runs up, B across. Click the path to go there in both.",
        ),
      ),
      h(
        "section.card.findings",
        facts(match),
        threshold && closeCall(pair),
        grouped && match.verdict === "unrelated" && h("p.small", GROUPED_ANYWAY),
        passages(pair, player),
        pair.query.recording !== pair.reference.recording && ruling(pair, announce),
      ),
    ),
  ];
}

function press(event, player) {
  const act = {
    " ": () => player.toggle(),
    s: () => player.swap(),
    arrowleft: () => player.skip(-SKIP_SECONDS),
    arrowright: () => player.skip(SKIP_SECONDS),
  }[event.key.toLowerCase()];
  // Space presses a button that the keyboard has reached, but not one that was only clicked.
  if (!act || !isShortcut(event) || (event.key === " " && event.target.closest("button"))) return;
  event.preventDefault();
  act();
}

// After a click, the keys go on working the player.
function control(selector, act, ...children) {
  function onclick({ detail, currentTarget }) {
    if (detail) currentTarget.blur();
    act();
  }
  return h(`button${selector}`, { onclick }, children);
}

function sideRow(player, side) {
  const track = player.tracks[side];
  const letter = control(".letter", () => player.seek(player.times, side), "AB"[side]);
  letter.ariaLabel = `Hear ${"AB"[side]}`;
  const [note, time] = [h("p.small", { role: "status" }), h("span.time")];
  return {
    element: h(
      `div.side.${side ? "reference" : "query"}`,
      letter,
      h("div", name(track), note),
      time,
    ),
    draw() {
      letter.ariaPressed = player.side === side;
      write(note, player.notes[side]);
      write(time, `${clock(player.times[side])} / ${clock(track.duration)}`);
    },
  };
}

function transport(player, match) {
  const [playing, other, where] = [h("span"), h("span"), h("span.small")];
  const play = control(".primary.play", () => player.toggle(), playing, h("kbd", "Space"));
  const swap = control(".swap", () => player.swap(), other, h("kbd", "S"));
  const within = isMusical(match)
    ? "Both are at the same place in the music"
    : "Where they are most alike";
  const skipping = h("span.small.keys", h("kbd", "←"), h("kbd", "→"), ` ${SKIP_SECONDS} s`);
  return {
    element: h("div.transport", play, swap, skipping, where),
    draw() {
      write(playing, player.playing ? "Pause" : "Play");
      write(other, `Switch to ${"BA"[player.side]}`);
      write(where, player.matching ? within : "Outside the matching passages");
    },
  };
}

// A screen reader repeats a status that is written again.
function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

function facts(match) {
  const fact = (term, value, hint) =>
    h("div", { title: hint }, h("dt", term), h("dd", capitalised(value)));
  return h(
    "dl.facts",
    isMusical(match) && [fact("Key of A", key(match)), fact("Tempo of A", pace(match))],
    match.words !== null && fact("Words", match.matched.includes("words") ? "match" : "no match"),
    fact(
      "Score",
      match.score.toFixed(1),
      "Standard deviations above unrelated music, judged from these two alone",
    ),
    fact("Probability", percent(match), "That they are one song, judged from these two alone"),
  );
}

// A search judges by the size of the library, so it can differ from a verdict on two tracks alone.
function closeCall({ match, threshold_alone: alone }) {
  if (match.same_performance || match.score >= alone === match.score >= match.threshold)
    return null;
  return h(
    "p.small",
    `This is a close call. Compared alone, two tracks count as versions from a score of ${alone.toFixed(1)}. `,
    `The search asked for ${match.threshold.toFixed(1)}, going by how many tracks it tried and what it knew of other versions.`,
  );
}

function passages({ match, paths }, player) {
  const rows = match.spans.map((span, i) => {
    function hear() {
      player.playing = true;
      player.seek(paths[i][0]);
    }
    const ends = [
      h("span.query", `A ${extent(span.query)}`),
      h("span.reference", `B ${extent(span.reference)}`),
    ];
    return { start: span.query[0], row: h("li", control(".passage", hear, ends)) };
  });
  const heading = isMusical(match) ? "Matching passages" : "The closest that the music comes";
  return (
    rows.length &&
    h(
      "div",
      h("h2", heading),
      h(
        "ol",
        rows.sort((a, b) => a.start - b.start).map(({ row }) => row),
      ),
    )
  );
}

function ruling({ query, reference, decision }, announce) {
  const outcome = h("div.small", { role: "status" });
  const buttons = {
    confirmed: control(".confirm", () => decide("confirmed"), "Confirm"),
    rejected: control(".reject", () => decide("rejected"), "Reject"),
  };
  function show() {
    Object.entries(buttons).forEach(([word, button]) => (button.ariaPressed = word === decision));
    fill(
      outcome,
      decision
        ? `You have ${decision} this match. Press again to take that back.`
        : "Searches and groups follow your word.",
    );
  }
  async function decide(word) {
    try {
      const tracks = [query.id, reference.id];
      ({ decision } = await send("PUT", "decisions", {
        tracks,
        decision: word === decision ? null : word,
      }));
      show();
      announce(decision);
    } catch (error) {
      fill(outcome, problem(error));
    }
  }
  show();
  return h(
    "div.ruling",
    h("h2", "Are they the same song?"),
    h("div.actions", Object.values(buttons)),
    outcome,
  );
}
