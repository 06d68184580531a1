// The library's size, and the work on it that goes on whichever view is open.

import { follow, get, send } from "./api.js";
import { counted, empty, fill, h, link, meter, problem } from "./parts.js";

const DOING = { add: "Adding music", group: "Grouping" };
const NAMED_FILES = 200;

const byId = (id) => document.getElementById(id);

// `changes` fires "change" when a job on the library ends.
export const library = { changes: new EventTarget(), running: new Set() };

export async function refresh() {
  Object.assign(library, await get("library"));
  byId("size").textContent = counted(library.tracks, "track");
  byId("size").title = library.folder;
}

export function noMusic() {
  const invitation = empty(
    "Your library is empty",
    "Add a folder of music. samesong listens to each file once, and then finds the versions of a song whatever their key, tempo or arrangement.",
    h("button.primary", { onclick: () => byId("adding").showModal() }, "Add music"),
  );
  return h("div.no-music", invitation);
}

export function group() {
  watch("group", send("POST", "jobs/group"));
}

// Shows a job, or the promise of one, until it ends.
async function watch(kind, job) {
  const bar = meter(DOING[kind]);
  const row = byId("activity").appendChild(h("div.card", bar.element));
  const dismiss = h("button.small", { onclick: () => row.remove() }, "Dismiss");
  library.running.add(job);
  try {
    const { result } = await follow(await job, bar);
    if (kind === "add" && result) fill(row, h("div.outcome", added(result), dismiss));
    else row.remove();
    await refresh();
  } catch (error) {
    fill(row, h("div.outcome", problem(error), dismiss));
  } finally {
    library.running.delete(job);
    library.changes.dispatchEvent(new Event("change"));
  }
}

function added({ added, unchanged, skipped, passed_over: passedOver }) {
  const reasons = skipped
    .slice(0, NAMED_FILES)
    .map((file) => h("li", h("bdi", file.path), `: ${file.reason}`));
  const summary =
    added + unchanged + skipped.length
      ? `Added ${counted(added, "track")}. `
      : "No audio was found there. ";
  return h(
    "div",
    { role: "status" },
    h("strong", summary),
    unchanged && `${counted(unchanged, "file")} had not changed. `,
    added && h("a", { href: link("groups") }, "See the groups"),
    skipped.length &&
      h("details", h("summary", `Skipped ${counted(skipped.length, "file")}`), h("ul", reasons)),
    leftOut(passedOver),
  );
}

function leftOut({ folders, suffixes }) {
  const kinds = Object.entries(suffixes).map(([suffix, count]) => `${count} ${suffix}`);
  const names = folders.slice(0, NAMED_FILES).map((folder) => h("li", h("bdi", folder)));
  const hidden = `Passed over ${counted(folders.length, "folder")}: hidden, a bin or a snapshot`;
  return [
    kinds.length && h("p.small", `Passed over files that samesong does not read: ${kinds.join(", ")}.`),
    folders.length && h("details", h("summary", hidden), h("ul", names)),
  ];
}

async function add(event) {
  event.preventDefault();
  try {
    watch(
      "add",
      await send("POST", "jobs/add", {
        path: byId("folder")
          .value.trim()
          .replace(/^"(.*)"$/, "$1"),
      }),
    );
    byId("adding").close();
  } catch (error) {
    fill(byId("adding-problem"), problem(error));
  }
}

byId("add").onclick = () => byId("adding").showModal();
byId("adding-cancel").onclick = () => byId("adding").close();
byId("adding").onclose = () => fill(byId("adding-problem"));
byId("adding").onsubmit = add;

export async function resume() {
  const { jobs } = await get("jobs");
  jobs.filter((job) => job.kind in DOING).forEach((job) => watch(job.kind, job));
}
