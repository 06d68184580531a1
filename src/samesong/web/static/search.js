// Drop a file, watch the progress, and see its versions or its setlist.

import { follow, get, send, upload } from "./api.js";
import { library, noMusic } from "./library.js";
import {
  badge,
  clock,
  counted,
  empty,
  extent,
  fill,
  h,
  isMusical,
  key,
  link,
  meter,
  name,
  pace,
  placed,
  problem,
  title,
} from "./parts.js";

const LONG_SECONDS = 600; // from here on a recording is taken for a concert or a mix
const FIRST = 15; // each track in a ranking costs its evidence, so few are asked for at first
const MOST = 1000;
const NEAREST = 5; // of the unrelated tracks

// The server keeps no upload's sound, so the page keeps the user's file, by the upload's id.
export const files = new Map();
let dropped = null;
let latest = {}; // so that going back from a comparison does not search again

export function searchFile(file) {
  dropped = file;
  history.pushState(null, "", link("search"));
  dispatchEvent(new Event("hashchange"));
}

export async function searchView({ track: id, ask }, signal) {
  const file = dropped;
  dropped = null;
  if (!library.tracks) {
    const again = () => library.tracks && dispatchEvent(new Event("hashchange"));
    library.changes.addEventListener("change", again, { signal });
    return noMusic();
  }
  if (!id) return welcome(file, signal);
  const track = await get("track", { id });
  const kind = ask === "locate" || (!ask && track.duration > LONG_SECONDS) ? "locate" : "search";
  const tab = (asked, label) =>
    h(
      "a",
      { href: link("search", { track: id, ask: asked }), "aria-current": asked === kind },
      label,
    );
  const answers = h("section");
  working(answers, kind === "locate" ? "Finding the setlist" : "Searching", signal, async (bar) => {
    const result = await answer(kind, id, bar);
    fill(
      answers,
      kind === "locate" ? setlist(track, result.segments) : ranking(track, result.matches),
    );
  });
  return [
    h(
      "div.heading",
      h(
        "div",
        h("h1", title(track)),
        h("p.muted", [track.artist, clock(track.duration)].filter(Boolean).join(" · ")),
      ),
      picker("Another file"),
    ),
    track.warning && h("p.problem", `This file is ${track.warning}.`),
    h("div.tabs", tab("search", "Versions"), tab("locate", "Setlist")),
    answers,
  ];
}

function welcome(file, signal) {
  const state = h("section");
  if (file) {
    working(state, file.name, signal, async (bar) => {
      if (file.size > library.upload_bytes) {
        throw new Error(`${file.name}: too large. The limit is ${library.upload_bytes / 1e6} MB.`);
      }
      const track = await (await upload("uploads", file, bar)).json();
      if (!track.recording) files.set(track.id, file);
      location.replace(link("search", { track: track.id }));
    });
  }
  return [
    h(
      "div.drop",
      h("img", { src: "static/icon.svg", alt: "" }),
      h("h1", "Which song is this?"),
      h(
        "p",
        `Drop a song, a clip or a whole concert here. It is compared with your ${counted(library.tracks, "track")}, in any key and at any tempo.`,
      ),
      picker("Choose a file", ".primary"),
      h(
        "p.small",
        `Audio or video, up to ${(library.upload_bytes / 1e6).toLocaleString("en")} MB. The file is not kept.`,
      ),
    ),
    state,
    h(
      "p.aside",
      "Or start from the library: ",
      h("a", { href: link("groups") }, "see its groups of versions"),
      " or ",
      h("a", { href: link("tracks") }, "pick a track"),
      ".",
    ),
  ];
}

function picker(label, style = "") {
  const input = h("input", {
    type: "file",
    hidden: "",
    onchange: () => input.files[0] && searchFile(input.files[0]),
  });
  return h("div", input, h(`button${style}`, { onclick: () => input.click() }, label));
}

// Shows the progress of some work in an element, and then its failure if it fails.
async function working(element, doing, signal, work) {
  const bar = meter(doing);
  signal.addEventListener("abort", bar.stop);
  fill(element, h("div.card", bar.element));
  try {
    await work(bar);
  } catch (error) {
    fill(element, bar.signal.aborted ? h("p.aside", "Stopped.") : problem(error));
  }
}

async function answer(kind, track, bar) {
  async function ask(options) {
    const job = await follow(await send("POST", `jobs/${kind}`, { track, ...options }), bar);
    if (job.state === "cancelled") throw bar.signal.reason;
    return job.result;
  }
  const question = JSON.stringify([kind, track, library.revision]);
  if (latest.question !== question) {
    const result = await ask({ top: FIRST, all: true });
    const mayBeMore = result.matches?.filter(isFound).length === FIRST;
    latest = { question, result: mayBeMore ? await ask({ top: MOST }) : result };
  }
  return latest.result;
}

function isFound(match) {
  return match.verdict !== "unrelated";
}

function ranking(query, all) {
  const others = all.filter((match) => match.track.path !== query.path);
  const found = others.filter(isFound);
  const nearest = others.filter((match) => !isFound(match)).slice(0, NEAREST);
  const list = (matches) =>
    h(
      "ol.card.rows",
      matches.map((match) => matchRow(query, match)),
    );
  return [
    others.length < all.length &&
      h("p.note", "This recording is in your library, as ", h("bdi", query.path)),
    found.length
      ? list(found)
      : empty(
          `No ${query.recording ? "other " : ""}version is in your library`,
          "No track is more like this one than chance would allow. If it is a medley or a concert, try its setlist.",
        ),
    nearest.length &&
      h("details.nearest", h("summary", "The nearest of the unrelated tracks"), list(nearest)),
  ];
}

function matchRow(query, match) {
  const musical = isMusical(match);
  const spans = musical ? match.spans : [];
  const strip = (side, { duration }) =>
    h(
      `div.strip.${side}`,
      spans.map((span) => placed(h("i"), span[side], duration)),
    );
  const evidence = musical
    ? [
        `Yours: ${key(match)}, ${pace(match)}`,
        spans.length && `${extent(spans[0].query)} matches ${extent(spans[0].reference)}`,
        match.matched.includes("words") && "The words match too",
      ]
    : [match.verdict === "same-words" && "The words match, but not the music"];
  return h(
    "li.match",
    h(
      "div.verdict",
      badge(match.decision ?? match.verdict),
      h(
        "span.small",
        { title: "Standard deviations above unrelated music" },
        `score ${match.score.toFixed(1)}`,
      ),
    ),
    name(match.track, link("compare", { query: query.id, reference: match.id })),
    h(
      "div.evidence",
      evidence.map((line) => line && h("span", line)),
    ),
    musical &&
      h(
        "div.strips",
        { "aria-hidden": true },
        strip("query", query),
        strip("reference", match.track),
      ),
  );
}

function setlist(recording, songs) {
  if (!songs.length) {
    return empty(
      "No song of your library was heard",
      "Songs that the library lacks are left unnamed. If this is one song, try its versions.",
    );
  }
  const href = ({ id, start, end }) =>
    link("compare", { query: recording.id, reference: id, start, end });
  const block = (song, i) =>
    placed(
      h(
        "a",
        { href: href(song), title: title(song), tabindex: -1 },
        h("b", `${i + 1}`),
        h("span", title(song)),
      ),
      [song.start, song.end],
      recording.duration,
    );
  const row = (song, i) =>
    h(
      "li.song",
      h("b", `${i + 1}`),
      name(song, href(song)),
      h("span.time", extent([song.start, song.end])),
      h("span.small", `score ${song.score.toFixed(1)}`),
    );
  return [
    h(
      "div.card.timeline",
      { "aria-hidden": true },
      h("div.band", songs.map(block)),
      h(
        "div.scale",
        [0, 0.25, 0.5, 0.75, 1].map((part) => h("span", clock(part * recording.duration))),
      ),
    ),
    h("ol.card.rows", songs.map(row)),
  ];
}
