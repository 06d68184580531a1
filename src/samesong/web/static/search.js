// Drop a file, watch the progress, and ask for its versions or its setlist.

import { follow, get, send, upload } from "./api.js";
import { library, noMusic } from "./library.js";
import { clock, counted, fill, h, link, meter, problem, title } from "./parts.js";
import { isFound, ranking, setlist } from "./results.js";

const LONG_SECONDS = 600; // from here on a recording is taken for a concert or a mix
const FIRST = 15; // each track in a ranking costs its evidence, so few are asked for at first
const MOST = 1000;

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
    const result = await ask(kind === "search" ? { top: FIRST, all: true } : {});
    const mayBeMore = result.matches?.filter(isFound).length === FIRST;
    latest = { question, result: mayBeMore ? await ask({ top: MOST }) : result };
  }
  return latest.result;
}
