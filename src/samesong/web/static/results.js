// What a search found: a ranking of versions, or a setlist.

import {
  badge,
  clock,
  empty,
  extent,
  h,
  isMusical,
  key,
  link,
  name,
  pace,
  percent,
  placed,
  title,
} from "./parts.js";

const NEAREST = 5; // of the unrelated tracks

export function isFound(match) {
  return match.verdict !== "unrelated";
}

export function ranking(query, all) {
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
  const third = match.via && `Connected through ${match.via.path.split(/[\\/]/).pop()}`;
  const evidence = musical
    ? [
        match.same_performance && match.verdict === "version" && "The same performance",
        (spans.length || !third) && `Yours: ${key(match)}, ${pace(match)}`,
        spans.length && `${extent(spans[0].query)} matches ${extent(spans[0].reference)}`,
        match.matched.includes("words") && "The words match too",
        match.key_change && "One of the two changes key",
        third,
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
      h(
        "span.small",
        { title: "The probability that it is the same song" },
        `${percent(match)} likely`,
      ),
    ),
    name(
      { ...match.track, changed: match.changed },
      link("compare", { query: query.id, reference: match.id, threshold: match.threshold }),
    ),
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

export function setlist(recording, songs) {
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
