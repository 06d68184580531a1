// Shows the view that the address names, and takes a file dropped anywhere.
//
// A view is an async function of the address's parameters and a signal, which is aborted when the
// user leaves. It returns its elements.

import { decisionsView, groupsView, tracksView } from "./browse.js";
import { comparisonView } from "./comparison.js";
import { refresh, resume } from "./library.js";
import { capitalised, empty, fill, h, isShortcut, link, problem } from "./parts.js";
import { searchFile, searchView } from "./search.js";

const VIEWS = new Map([
  ["search", searchView],
  ["groups", groupsView],
  ["tracks", tracksView],
  ["decisions", decisionsView],
  ["compare", comparisonView],
]);

const main = document.querySelector("main");
const veil = document.getElementById("veil");
let visit = new AbortController();

async function show(event) {
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  const [, asked, parameters] = location.hash.match(/^#?\/?(\w*)\??(.*)/);
  const view = VIEWS.has(asked) ? asked : "search";
  document.title = `${capitalised(view)} · samesong`;
  for (const tab of document.querySelectorAll("nav a")) {
    tab.ariaCurrent = tab.hash === link(view) ? "page" : null;
  }
  main.ariaBusy = true;
  const content = await refresh()
    .then(() => VIEWS.get(view)(Object.fromEntries(new URLSearchParams(parameters)), signal))
    .catch(trouble);
  if (signal.aborted) return;
  fill(main, content);
  main.ariaBusy = false;
  scrollTo(0, 0);
  // A view that is only drawn again must not take the focus from elsewhere on the page.
  if (event?.newURL || (event && document.activeElement === document.body))
    main.focus({ preventScroll: true });
}

function trouble(error) {
  const again = h("button", { onclick: show }, "Try again");
  return empty(
    "That cannot be shown",
    problem(error),
    again,
    h("a.button", { href: link("search") }, "New search"),
  );
}

addEventListener("hashchange", show);
addEventListener("keydown", (event) => {
  const filter = main.querySelector("input[type=search]");
  if (event.key === "/" && filter && isShortcut(event)) {
    event.preventDefault();
    filter.select();
  }
});
addEventListener(
  "dragenter",
  (event) => (veil.hidden = !event.dataTransfer.types.includes("Files")),
);
veil.addEventListener("dragleave", () => (veil.hidden = true));
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  veil.hidden = true;
  if (event.dataTransfer.files.length) {
    event.preventDefault();
    searchFile(event.dataTransfer.files[0]);
  }
});

// A view that fails says why, so a failure to resume need not.
resume().then(
  () => show(),
  () => show(),
);
