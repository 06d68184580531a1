// Two recordings, of which one is heard at a time. Side 0 is the query and side 1 the reference.

import { address, request, upload } from "./api.js";
import { files } from "./search.js";

const CONVERTED_SECONDS = 1200; // a longer upload plays as it is, if the browser can play it

export class Player extends EventTarget {
  side = 0;
  playing = false;
  notes = ["Preparing the sound…", "Preparing the sound…"]; // why each side is not ready, if it is not
  #times = [0, 0];

  constructor({ query, reference, paths, match }, signal) {
    super();
    Object.assign(this, { tracks: [query, reference], paths, tempo: match.tempo });
    this.sounds = this.tracks.map((track, side) => this.#open(track, side, signal));
    if (paths.length) this.seek(paths[0][0]);
  }

  // The second that each side is at. The silent one follows along the paths.
  get times() {
    if (this.playing && !this.notes[this.side]) {
      this.#times = this.moment(this.side, this.sounds[this.side].currentTime);
    }
    return this.#times;
  }

  // Both sides' seconds at a second of one. Beyond the paths, their nearest end is carried on.
  moment(side, second) {
    const pair = (other) => {
      const within = Math.min(Math.max(other, 0), this.tracks[1 - side].duration);
      return side ? [within, second] : [second, within];
    };
    const path = this.#nearestPath(side, second);
    if (!path) return pair(second);
    const next = path.findIndex((point) => point[side] > second);
    if (next > 0) {
      const [from, to] = [path[next - 1], path[next]];
      const part = (second - from[side]) / (to[side] - from[side]);
      return pair(from[1 - side] + part * (to[1 - side] - from[1 - side]));
    }
    const end = path.at(next);
    return pair(end[1 - side] + (second - end[side]) * (side ? 1 / this.tempo : this.tempo));
  }

  get matching() {
    const second = this.#times[this.side];
    return this.paths.some((path) => distance(path, this.side, second) === 0);
  }

  seek(times, side = this.side) {
    [this.#times, this.side] = [times, side];
    this.sounds.forEach((sound, i) => (sound.currentTime = times[i]));
    this.#apply();
  }

  skip(seconds) {
    const second = Math.min(
      Math.max(this.times[this.side] + seconds, 0),
      this.tracks[this.side].duration,
    );
    this.seek(this.moment(this.side, second));
  }

  swap() {
    this.seek(this.times, 1 - this.side);
  }

  toggle() {
    const times = this.sounds[this.side].ended ? this.moment(this.side, 0) : this.times;
    this.playing = !this.playing;
    this.seek(times);
  }

  #nearestPath(side, second) {
    const distances = this.paths.map((path) => distance(path, side, second));
    return this.paths[distances.indexOf(Math.min(...distances))];
  }

  #apply() {
    this.sounds.forEach((sound, side) => {
      // A play() that a pause() overtakes rejects, and a failure to load is reported by `#open`.
      if (this.playing && side === this.side && !this.notes[side]) sound.play().catch(() => {});
      else sound.pause();
    });
    this.dispatchEvent(new Event("change"));
  }

  #open(track, side, signal) {
    const sound = new Audio();
    sound.onended = () => {
      if (side !== this.side) return;
      this.#times = this.times;
      this.playing = false;
      this.#apply();
    };
    signal.addEventListener("abort", () => {
      this.playing = false;
      URL.revokeObjectURL(sound.src);
      sound.removeAttribute("src");
      sound.load();
    });
    load(sound, track, signal)
      .then(
        () => "",
        (error) => `Cannot be played: ${error.message}`,
      )
      .then((note) => {
        sound.currentTime = this.#times[side];
        this.notes[side] = note;
        this.#apply();
      });
    return sound;
  }
}

function distance(path, side, second) {
  return Math.max(path[0][side] - second, second - path.at(-1)[side], 0);
}

function playable(sound, url) {
  return new Promise((resolve) => {
    sound.onloadeddata = () => resolve(true);
    sound.onerror = () => resolve(false);
    sound.src = url;
  });
}

async function load(sound, track, signal) {
  let url;
  if (track.recording) {
    url = address("audio", { id: track.id });
    await request(url, { headers: { Range: "bytes=0-0" }, signal }); // for the reason, if it fails
  } else {
    const file = files.get(track.id);
    if (!file) throw new Error("uploads are not kept. Drop the file again to hear it.");
    if (track.duration > CONVERTED_SECONDS && (await playable(sound, URL.createObjectURL(file))))
      return;
    url = URL.createObjectURL(await (await upload("audio", file, { signal })).blob());
  }
  if (!(await playable(sound, url))) throw new Error("this browser does not play FLAC.");
}
