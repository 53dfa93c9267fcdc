// Draws plots, shows times in the reader's zone, and keeps the page fresh or says that it is not.
const CLOCK = { hour: "numeric", minute: "2-digit" };
const TIME = { month: "short", day: "numeric", ...CLOCK };
const PATIENCE_MS = 15_000;
let shownAt = new Date();

const main = () => document.querySelector("main");
const isInUse = () => document.activeElement.closest("form") || !getSelection().isCollapsed;

function showTimes() {
  for (const time of main().querySelectorAll("time")) {
    const date = new Date(time.dateTime);
    const year = date.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
    time.textContent = date.toLocaleString(undefined, "clock" in time.dataset ? CLOCK : { ...TIME, year });
  }
}

function draw() {
  for (const place of main().querySelectorAll("[data-plot]")) {
    const { data, layout } = JSON.parse(place.dataset.plot);
    for (const trace of layout.xaxis.type === "date" ? data : []) {
      trace.x = trace.x.map((seconds) => new Date(1000 * seconds));
    }
    Plotly.newPlot(place, data, layout, { responsive: true, displayModeBar: false });
  }
}

function replaceWith(fresh) {
  for (const open of main().querySelectorAll("details[open]")) {
    fresh.querySelector(`#${open.id}`)?.setAttribute("open", "");
  }
  const scrolled = [...main().querySelectorAll(".table")].map((table) => table.scrollLeft);
  main().querySelectorAll(".js-plotly-plot").forEach((place) => Plotly.purge(place));
  main().replaceWith(fresh);
  main().querySelectorAll(".table").forEach((table, at) => (table.scrollLeft = scrolled[at] ?? 0));
  shownAt = new Date();
  showTimes();
  draw();
}

async function refresh() {
  let trouble = null;
  try {
    // Not `location` itself, which may hold a password, and fetch refuses that.
    const address = location.origin + location.pathname + location.search;
    const answer = await fetch(address, { signal: AbortSignal.timeout(PATIENCE_MS) });
    const page = new DOMParser().parseFromString(await answer.text(), "text/html");
    const fresh = page.querySelector("main");
    if (!fresh) trouble = `The answer was status ${answer.status}.`;
    else if (!isInUse()) replaceWith(fresh);
    else if (new Date() - shownAt > 60_000) trouble = "Paused while you type or select.";
  } catch {
    trouble = "No answer.";
  }
  const lost = document.getElementById("lost");
  lost.hidden = !trouble;
  lost.textContent = `${trouble} This is how things stood on ${shownAt.toLocaleString(undefined, TIME)}.`;
}

function refreshLater() {
  setTimeout(async () => {
    if (!document.hidden) await refresh();
    refreshLater();
  }, 1000 * main().dataset.refreshS);
}

showTimes();
document.addEventListener("DOMContentLoaded", () => {
  refreshLater();
  document.addEventListener("visibilitychange", () => document.hidden || refresh());
  draw();
});
