// The library's groups, tracks and decisions, a filtered page at a time.

import { get, send } from "./api.js";
import { group, library, noMusic } from "./library.js";
import {
  badge,
  capitalised,
  clock,
  counted,
  empty,
  fill,
  h,
  link,
  name,
  problem,
  title,
} from "./parts.js";

const PAGE = 50;
const TYPING_MILLISECONDS = 150;
const FEW_PAIRS = 500; // about a second's work, which is done without asking
const MARKS = { excerpt_of: "Excerpt", duplicate_of: "Duplicate", same_words: "Same words" };

export function tracksView(parameters, signal) {
  return paged("tracks", "Tracks", parameters, signal, ({ tracks }) => [
    h("p.note", "Choose a track to find its versions."),
    h(
      "ol.card.rows",
      tracks.map((track) => trackRow(track, link("search", { track: track.id }))),
    ),
  ]);
}

export function groupsView(parameters, signal) {
  let tried = null; // the revision at which grouping last began, so that a stopped one stays so
  let pending = null; // costly to count in a large library, so not counted at each key
  library.changes.addEventListener("change", () => (pending = null), { signal });
  function regroup() {
    tried = library.revision;
    group();
    return h("p.note", "The groups are being brought up to date.");
  }
  async function notice() {
    if (library.running.size)
      return h("p.note", "The groups will follow when the work above is done.");
    const { pairs } = await (pending ??= get("pending"));
    if (pairs <= FEW_PAIRS && tried !== library.revision) return regroup();
    const start = h("button.primary", { onclick: () => offer.replaceWith(regroup()) }, "Group now");
    const work = `${counted(pairs, "pair")} of tracks to compare. You can stop at any time, and nothing is lost.`;
    const offer = h(
      "div.card.outcome",
      h("p", h("strong", "The groups are not up to date: "), work),
      start,
    );
    return offer;
  }
  return paged(
    "groups",
    "Groups",
    parameters,
    signal,
    async ({ groups, containers, stale, total }) => [
      stale && (await notice()),
      h("div.groups", groups.map(groupCard), containers.map(containerCard)),
      !total &&
        !stale &&
        empty("No versions were found", "No two tracks of your library sound like the same song."),
    ],
  );
}

export function decisionsView(parameters, signal) {
  return paged("decisions", "Decisions", parameters, signal, ({ decisions, total }) =>
    total
      ? h("ol.card.rows", decisions.map(decisionRow))
      : empty(
          "You have overruled nothing",
          "Open a comparison to confirm or reject a match. Searches and groups follow your word, here and on the command line.",
        ),
  );
}

// A view of the API's list at `path`. The address keeps its filter and its page.
async function paged(path, heading, parameters, signal, draw) {
  const at = { words: parameters.words ?? "", offset: Number(parameters.offset) || 0 };
  const [count, list] = [h("span.count", { role: "status" }), h("section")];
  let [loads, typing] = [0, 0];

  async function contents(page) {
    if (!library.tracks) return noMusic();
    if (!page.total && at.words && !page.stale) {
      return empty(
        "Nothing matches",
        `No artist, title, path or id among the ${path} has “${at.words}”.`,
      );
    }
    const turn = (label, offset) =>
      h(
        "button",
        {
          onclick: () => load({ offset }, true),
          disabled: offset < 0 || offset >= page.total ? "" : undefined,
        },
        label,
      );
    const range = [at.offset + 1, Math.min(at.offset + PAGE, page.total), page.total].map((n) =>
      n.toLocaleString("en"),
    );
    const pager = h(
      "div.pager",
      turn("Previous", at.offset - PAGE),
      h("span.muted", `${range[0]}–${range[1]} of ${range[2]}`),
      turn("Next", at.offset + PAGE),
    );
    return [await draw(page), (page.total > PAGE || at.offset) && pager];
  }

  async function load(change, turned) {
    const mine = ++loads;
    Object.assign(at, change);
    let total, shown;
    try {
      const page = await get(path, { ...at, limit: PAGE });
      if (at.offset && at.offset >= page.total) return load({ offset: 0 }); // the list has shrunk
      [total, shown] = [page.total, await contents(page)];
    } catch (error) {
      shown = problem(error);
    }
    if (mine !== loads || signal.aborted) return;
    history.replaceState(null, "", link(path, at));
    count.textContent = total ? total.toLocaleString("en") : "";
    fill(list, shown);
    if (turned) list.querySelector("a")?.focus();
  }

  function typed({ target }) {
    clearTimeout(typing);
    typing = setTimeout(() => load({ words: target.value.trim(), offset: 0 }), TYPING_MILLISECONDS);
  }

  library.changes.addEventListener("change", () => load(), { signal });
  await load();
  const filter = h("input", {
    type: "search",
    value: at.words,
    placeholder: "Filter by artist, title or path",
    "aria-label": "Filter",
    oninput: typed,
  });
  return [h("div.heading", h("h1", heading, count), filter), list];
}

function trackRow(track, href, mark, remark) {
  const named = name(track, href);
  if (remark) named.append(h("span.small", remark));
  return h(
    "li.track",
    named,
    mark && h("span.badge", mark),
    h("span.time", clock(track.duration)),
  );
}

function card(heading, summary, rows) {
  return h(
    "article.card",
    h("header", h("h2", heading), h("span.small", summary)),
    h("ol.rows", rows),
  );
}

// A copy opens beside its original, and a version beside the group's first.
function groupCard({ name: heading, tracks }) {
  const versions = tracks.filter((track) => !original(track));
  const rows = tracks.map((track) => {
    const partner = original(track) ?? tracks.find((other) => other.id !== track.id)?.id;
    const href = link("compare", { query: track.id, reference: partner ?? track.id, grouped: 1 });
    const mark = Object.keys(MARKS).find((field) => track[field]);
    return trackRow(track, href, MARKS[mark], remark(track));
  });
  const summary = versions.length > 1 ? counted(versions.length, "version") : "One recording";
  return card(heading, summary, rows);
}

function original(track) {
  return track.duplicate_of ?? track.excerpt_of ?? track.copy_of;
}

function remark(track) {
  if (track.why_kept) return capitalised(track.why_kept);
  if (track.why_first) return `First: ${track.why_first}`;
  const isMarked = track.duplicate_of || track.excerpt_of;
  return isMarked && track.video && !track.identical && "Its video was not compared";
}

function containerCard(container) {
  const href = link("search", { track: container.id, ask: "locate" });
  const rows = container.contains.map((song) => trackRow(song, href));
  return card(title(container), `Plays ${counted(rows.length, "song")}`, rows);
}

function decisionRow({ decision, tracks }) {
  const [query, reference] = tracks.map((track) => track.id);
  async function undo() {
    try {
      await send("PUT", "decisions", { tracks: [query, reference], decision: null });
      dispatchEvent(new Event("hashchange"));
    } catch (error) {
      row.append(problem(error));
    }
  }
  const names = tracks.map((track) => name(track, link("compare", { query, reference })));
  const row = h(
    "li.decision",
    badge(decision),
    names,
    h("button.small", { onclick: undo }, "Undo"),
  );
  return row;
}
