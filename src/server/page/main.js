// Asking the server, keeping the page up to date, and what the user does.

const POLL_MS = 1000;
// How long buttons do nothing after an action, and after they have moved or been uncovered. A second click, or a click
// that was aimed at what was there before, then starts and stops nothing.
const REST_MS = 1000;

class NoToken extends Error {}
class Refusal extends Error {}

async function call(path, method = "GET") {
  const token = sessionStorage.getItem("token");
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const signal = AbortSignal.timeout(method === "GET" ? 10000 : 60000);
  const reply = await fetch(`sqoop/v1/${path}`, { method, headers, signal, cache: "no-store" });
  if (reply.status === 401) throw new NoToken("The server refuses the token.");
  const body = await reply.json();
  if (!reply.ok) throw new Refusal(body.message);
  return body;
}

const causeOf = (error) =>
  error instanceof Refusal || error instanceof NoToken ? error.message : "The server does not answer.";

const page = {
  // The last board, and the address that it is for.
  board: null,
  choices: {},
  // When buttons work again: all of them, and those of each job whose row has moved.
  restsUntil: 0,
  movedAt: new Map(),
  actionsUnderWay: 0,
  // The notice is about a server that did not answer, and goes once it does.
  noticeIsOfOutage: false,
};

function isSteady(job) {
  const now = performance.now();
  return (
    page.actionsUnderWay === 0 && now >= page.restsUntil && now >= (page.movedAt.get(keyOf(job)) ?? -REST_MS) + REST_MS
  );
}

const topsOfRows = () =>
  new Map([...byId("rows").children].map((row) => [row.dataset.key, row.getBoundingClientRect().top]));

function drawRows(view) {
  const { board, choices } = page;
  const rows = board.rows.map((row) => (view === "jobs" ? jobRow(row, board.now, isSteady(row)) : runRow(row)));
  show(byId("rows"), rows.length ? rows : emptyRow(board, choices));
}

function rest() {
  page.restsUntil = performance.now() + REST_MS;
}

function draw() {
  const { board, choices } = page;
  const view = viewOf(choices);
  const tops = topsOfRows();
  document.title = board.totals.failed > 0 ? `Ladle (${count(board.totals.failed)} failed)` : "Ladle";
  show(byId("tabs"), tabs(view));
  show(byId("problems"), problems(board));
  show(byId("totals"), totals(board, choices));
  show(byId("job"), board.job && jobCard(board, choices, isSteady(board.job)));
  show(byId("list-title"), view === "jobs" ? "Jobs" : "Runs");
  show(byId("chart"), view === "job" && chart(board.rows));
  show(byId("headings"), headings(choices));
  drawRows(view);
  show(byId("pages"), pages(board, view === "jobs" ? "job" : "run"));

  const moved = tops.size === 0 ? [] : [...topsOfRows()].filter(([key, top]) => !(Math.abs(top - tops.get(key)) < 8));
  moved.forEach(([key]) => page.movedAt.set(key, performance.now()));
  if (moved.length > 0) drawRows(view);

  const dialog = byId("details");
  if (choices.run) show(dialog, runDialog(board, choices));
  if (choices.run && !dialog.open) dialog.showModal();
  if (!choices.run) dialog.close();
}

// A new list starts at its top, and the keyboard goes on from there if its link has gone.
function takeBoard(board, choices) {
  const listOf = (chosen) => JSON.stringify([viewOf(chosen), chosen.job, chosen.in, chosen.page]);
  const isNewList = page.board != null && listOf(choices) !== listOf(page.choices);
  Object.assign(page, { board, choices });
  if (isNewList) rest();
  draw();
  if (!isNewList) return;
  scrollTo(0, 0);
  if (document.activeElement === document.body) document.querySelector("main h2").focus({ preventScroll: true });
}

function report(state, words) {
  const main = document.querySelector("main");
  if (state !== "lost") main.hidden = byId("tabs").hidden = state !== "live";
  main.classList.toggle("stale", state === "lost");
  byId("sign-in").hidden = state !== "signed out";
  byId("sign-out").hidden = state === "signed out" || !sessionStorage.getItem("token");
  byId("connection").classList.toggle("bad", state === "lost");
  show(byId("connection"), words);
}

function notify(words, isOfOutage = false) {
  show(byId("notice").firstElementChild, words);
  byId("notice").hidden = !words;
  page.noticeIsOfOutage = isOfOutage;
}

function askForToken() {
  byId("refusal").hidden = !sessionStorage.getItem("token");
  sessionStorage.removeItem("token");
  byId("details").close();
  report("signed out");
  byId("token").focus();
}

let timer;
let turn = 0;

async function refresh() {
  clearTimeout(timer);
  const mine = ++turn;
  const choices = address();
  const answer = await call(`board?${boardQuery(choices, page.board?.now ?? Date.now())}`).catch((error) => error);
  if (mine !== turn) return;
  if (answer instanceof NoToken) return askForToken();
  if (!document.hidden) timer = setTimeout(refresh, POLL_MS);
  if (answer instanceof Error) return report("lost", causeOf(answer));
  if (page.noticeIsOfOutage) notify(null);
  report("live", "Live");
  takeBoard(answer, choices);
}

// `run` says which run is meant, so that the server does nothing if it has been done already.
async function command(verb, job, run) {
  notify(null);
  ++page.actionsUnderWay;
  draw();
  try {
    // Sqoop's API decodes a name twice, and a browser would take . and .. for steps in the path.
    await call(`job/${encodeURIComponent(encodeURIComponent(job).replaceAll(".", "%2E"))}/${verb}?${run}`, "PUT");
  } catch (error) {
    notify(`Cannot ${verb} ${job}. ${causeOf(error)}`, !(error instanceof Refusal));
  }
  --page.actionsUnderWay;
  rest();
  await refresh();
}

// A token in the address is taken out of it at once, so that no bookmark or shared link has it.
function followAddress() {
  const { token } = address();
  if (token != null) {
    sessionStorage.setItem("token", encodeURIComponent(token.trim()));
    history.replaceState(null, "", location.pathname + changed({ token: null }).replace(/^#$/, ""));
  }
  fillFilters(byId("filters"), address());
  refresh();
}

// Without a step in the browser's history.
function amendAddress(changes) {
  history.replaceState(null, "", changed(changes));
  refresh();
}

const actions = {
  start: ({ job, run }) => command("start", job, `after=${run}`),
  stop: ({ job, run }) => command("stop", job, `run=${run}`),
  close() {
    rest();
    amendAddress(NO_RUN);
    page.choices = address();
    draw();
  },
  dismiss: () => notify(null),
  signOut() {
    sessionStorage.removeItem("token");
    location.reload();
  },
};

document.addEventListener("click", (event) => {
  const target = event.target.closest("[data-action]:not([aria-disabled])");
  if (target) actions[target.dataset.action](target.dataset);
});
// A selection that ends outside the dialog is a click there too, so it is the press that counts.
let wasPressedOutside = false;
byId("details").addEventListener("pointerdown", ({ currentTarget, clientX, clientY }) => {
  const { left, right, top, bottom } = currentTarget.getBoundingClientRect();
  wasPressedOutside = clientX < left || clientX > right || clientY < top || clientY > bottom;
});
byId("details").addEventListener("click", ({ target }) => target.open && wasPressedOutside && actions.close());
byId("details").addEventListener("cancel", actions.close);
for (const field of byId("filters").elements) {
  const choose = () => amendAddress({ [field.name]: filterChoice(field), page: null });
  field.addEventListener(field.type === "search" ? "input" : "change", choose);
}
byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  sessionStorage.setItem("token", byId("token").value.trim());
  byId("token").value = "";
  refresh();
});
document.addEventListener("visibilitychange", () => !document.hidden && byId("sign-in").hidden && refresh());
addEventListener("hashchange", followAddress);
followAddress();
