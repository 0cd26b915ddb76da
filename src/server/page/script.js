"use strict";

const POLL_MS = 1000;
const PAGE_RUNS = 50;
const MOST_RUNS = 1000;
const byId = (id) => document.getElementById(id);

// Drawing. Whatever the server sends becomes a text node or an attribute's value, and never markup.

function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value != null && value !== false) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...children.flat().filter((child) => child != null && child !== false));
  return node;
}
const html = (tag, attributes, ...children) => build(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// Changes nodes in place, so that a poll takes away neither the focus, a selection nor a click that has begun.
function show(parent, ...children) {
  const wanted = [...build(document.createDocumentFragment(), {}, children).childNodes];
  wanted.forEach((fresh, index) => {
    const old = parent.childNodes[index];
    if (!old) {
      parent.append(fresh);
    } else if (old.nodeName !== fresh.nodeName || old.dataset?.key !== fresh.dataset?.key) {
      old.replaceWith(fresh);
    } else if (fresh.nodeType === Node.TEXT_NODE) {
      if (old.data !== fresh.data) old.data = fresh.data;
    } else if (!old.isEqualNode(fresh)) {
      for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
      for (const { name, value } of fresh.attributes) old.setAttribute(name, value);
      show(old, ...fresh.childNodes);
    }
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

// Wording.

const NONE = "–";
const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const brief = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const count = (number) => (number == null ? NONE : whole.format(number));
const unbroken = (text) => text.replaceAll(" ", "\u00a0");
const rate = (number) => (number == null ? NONE : brief.format(number));

function size(bytes) {
  if (bytes == null) return null;
  const power = Math.min(4, Math.floor(Math.log10(Math.max(bytes, 1)) / 3));
  return `${(bytes / 1000 ** power).toFixed(power ? 1 : 0)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

function duration(seconds) {
  if (seconds == null) return NONE;
  if (seconds < 60) return `${seconds.toFixed(seconds < 10 ? 2 : 0)} s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60
    ? `${minutes} min ${Math.floor(seconds % 60)} s`
    : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

function clock(millis) {
  if (millis == null) return null;
  const local = new Date(millis - new Date(millis).getTimezoneOffset() * 60000);
  return isNaN(local) ? null : local.toISOString().slice(0, 19).replace("T", " ");
}

function ago(millis) {
  const minutes = Math.floor((Date.now() - millis) / 60000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  return minutes < 2880 ? `${Math.floor(minutes / 60)} h ago` : `${Math.floor(minutes / 1440)} days ago`;
}

// The server.

class NoToken extends Error {}
class Refusal extends Error {}

async function call(path, method = "GET") {
  const token = sessionStorage.getItem("token");
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const signal = AbortSignal.timeout(method === "GET" ? 10000 : 60000);
  const reply = await fetch(`sqoop/v1/${path}`, { method, headers, signal, cache: "no-store" });
  if (reply.status === 401) throw new NoToken();
  const body = await reply.json();
  if (!reply.ok) throw new Refusal(body.message);
  return body;
}

const serverJobs = {
  canStart: true,
  advice: ["Create a link and a job in ", "sqoop2-shell"],
  overview: () => call("overview"),
  runs: (job, limit) => call(`runs?${new URLSearchParams({ limit, ...(job && { job }) })}`),
};

// A metastore's jobs run on its clients, which report only how each run began and ended.
const savedJobs = {
  canStart: false,
  advice: ["Save one with ", "sqoop job --meta-connect URL --create"],
  asRun(job, run, isLive) {
    const seconds = run.ended == null ? null : (run.ended - run.started) / 1000;
    return {
      ...run,
      id: `${job}/${run.number}`,
      "job-name": job,
      state: run.outcome === "running" && !isLive ? "killed" : run.outcome,
      created: run.started,
      seconds,
      "rows-per-second": seconds && run.rows != null ? run.rows / seconds : null,
      error: run.message || null,
    };
  },
  async overview() {
    const jobs = await call("metastore/jobs");
    return {
      jobs: jobs.map(({ name, held, run }) => ({ name, enabled: true, run: run && this.asRun(name, run, held) })),
    };
  },
  async runs(name, limit) {
    if (!name) return { runs: page.jobs.flatMap((job) => job.run ?? []).sort((a, b) => b.started - a.started) };
    const latest = page.jobs.find((job) => job.name === name).run;
    const runs = (await call(`metastore/runs?${new URLSearchParams({ name, limit })}`)).reverse();
    return {
      runs: runs.map((run) => this.asRun(name, run, run.number >= latest?.number && latest.state !== "killed")),
      next: runs.length === limit ? runs.at(-1).number : null,
    };
  },
};

const source = document.body.dataset.role === "metastore" ? savedJobs : serverJobs;
const page = { jobs: [], runs: [], hasOlder: false, limit: PAGE_RUNS, loaded: "", opened: null, waiting: new Set() };

const chosenJob = () => page.jobs.find((job) => job.name === new URLSearchParams(location.hash.slice(1)).get("job"));
const isLive = (run) => run?.state === "running" || run?.state === "queued";
const wasCutShort = (run) => !isLive(run) && run.state !== "succeeded";
const delivered = (run) => (run && !wasCutShort(run) ? run.rows : null);
// The overview has a run's counts sooner than the history does.
const current = (run) => page.jobs.find((job) => job.run?.id === run.id)?.run ?? run;

// The parts of the page.

const badge = (state) => html("span", { class: `state ${state}` }, state);
const clipped = (tag, text) => html(tag, { class: "clip", title: text }, text);
const opens = (run) => ({ "data-action": "open", "data-key": run.id });
const emptyRow = (...words) => html("tr", {}, html("td", { colspan: 8, class: "empty" }, words));

function control(job) {
  if (!source.canStart) return null;
  const action = isLive(job.run) ? "stop" : "start";
  const word = action === "stop" ? "Stop" : "Start";
  const disabled = page.waiting.has(job.name) || (action === "start" && !job.enabled);
  const names = { "data-action": action, "data-job": job.name, "data-key": action };
  return html("button", { ...names, "aria-label": `${word} ${job.name}`, disabled }, word);
}

function drawTotals() {
  const inState = (...states) => page.jobs.filter((job) => states.includes(job.run?.state)).length;
  const total = (label, number, note, look) =>
    html("div", {}, html("dt", {}, label), html("dd", { class: look }, count(number), note && html("small", {}, note)));
  const failed = inState("failed", "killed");
  show(
    byId("totals"),
    total("Jobs", page.jobs.length),
    total("Running", inState("running"), page.concurrency && `of ${page.concurrency} at once`),
    source.canStart && total("Queued", inState("queued")),
    total("Latest run failed", failed, null, failed > 0 && "bad"),
  );
}

function progressText(run) {
  if (run.state === "queued") return "Waiting for a free place";
  if (!source.canStart) return `Started ${ago(run.started)}`;
  const share = run.progress == null ? [] : [`${Math.floor(run.progress * 100)} %`];
  const speed = run["rows-per-second"] ? [`${rate(run["rows-per-second"])} rows/s`] : [];
  return [...share, `${count(run.rows ?? 0)} rows`, ...speed, duration(run.seconds)].map(unbroken).join(" · ");
}

function drawLive() {
  const jobs = page.jobs.filter((job) => isLive(job.run)).sort((a, b) => a.run.created - b.run.created);
  byId("live-section").hidden = jobs.length === 0;
  const item = (job) =>
    html(
      "li",
      { "data-key": job.run.id },
      html("button", { class: "link clip", ...opens(job.run) }, job.name),
      html("span", { class: "faint" }, progressText(job.run)),
      control(job),
      html("progress", {
        value: job.run.state === "queued" ? 0 : job.run.progress,
        "aria-label": `Progress of ${job.name}`,
      }),
    );
  show(byId("live"), jobs.map(item));
}

function drawJobs() {
  const wanted = byId("filter").value.trim().toLowerCase();
  const matches = (job) =>
    [job.name, job.from, job.to, job["from-link"], job["to-link"], job.run?.state]
      .join("\n")
      .toLowerCase()
      .includes(wanted);
  const end = (job, side) =>
    html("td", { class: "route end" }, clipped("span", job[side] ?? NONE), clipped("small", job[`${side}-link`]));
  const latest = (run) =>
    run
      ? [
          html("button", { class: "link", ...opens(run) }, badge(run.state)),
          html("small", { class: "when" }, ago(run.ended ?? run.created)),
        ]
      : html("span", { class: "faint" }, "never run");
  const chosen = chosenJob();
  const row = (job) =>
    html(
      "tr",
      { "data-key": job.name, "data-action": "choose", "data-job": job.name, class: job === chosen && "chosen" },
      html(
        "td",
        {},
        html("button", { class: "link clip", title: job.name }, job.name),
        !job.enabled && html("small", {}, "disabled"),
      ),
      end(job, "from"),
      end(job, "to"),
      html("td", {}, latest(job.run)),
      html("td", { class: "number" }, count(delivered(job.run))),
      html("td", { class: "route number action" }, control(job)),
    );
  const rows = page.jobs.filter(matches).map(row);
  const [advice, command] = source.advice;
  const nothing = page.jobs.length
    ? ["No job matches."]
    : ["There are no jobs yet. ", advice, html("code", {}, command), "."];
  show(byId("jobs"), rows.length ? rows : emptyRow(...nothing));
}

function drawChart() {
  const figure = byId("chart");
  const width = figure.parentNode.clientWidth - 32;
  const [left, top, bottom] = [48, 12, 112];
  const runs = page.runs
    .filter((run) => !isLive(run))
    .slice(0, Math.floor((width - left) / 4))
    .reverse();
  if (runs.length === 0) return show(figure);
  const speed = (run) => (run.state === "succeeded" && run["rows-per-second"]) || 0;
  const fastest = Math.max(2, ...runs.map(speed));
  const power = 10 ** Math.floor(Math.log10(fastest));
  const ceiling = power * [1, 1.5, 2, 3, 4, 5, 6, 8, 10].find((step) => step * power >= fastest);
  const y = (value) => bottom - (value / ceiling) * (bottom - top);
  const slot = Math.min(56, (width - left) / runs.length);
  const gridLine = (value) => [
    svg("line", { x1: left, x2: width, y1: y(value), y2: y(value) }),
    svg("text", { x: left - 8, y: y(value) + 4, "text-anchor": "end" }, rate(value)),
  ];
  const bar = (run, index) => {
    const x = left + index * slot;
    const height = Math.max(run.state === "succeeded" ? 1 : 5, bottom - y(speed(run)));
    const outcome = run.state === "succeeded" ? `${count(speed(run))} rows/s` : run.state;
    return svg(
      "g",
      opens(run),
      svg("title", {}, `${run["job-name"]}, ${clock(run.created)}: ${outcome}`),
      svg("rect", { class: "slot", x, y: top, width: slot, height: bottom - top }),
      svg("rect", { class: run.state, x: x + slot * 0.15, y: bottom - height, width: slot * 0.7, height, rx: 2 }),
    );
  };
  const caption = `Rows per second in the last ${runs.length === 1 ? "run" : `${runs.length} runs`}`;
  const last = left + runs.length * slot;
  show(
    figure,
    html("figcaption", {}, caption),
    svg(
      "svg",
      { viewBox: `0 0 ${width} ${bottom + 22}`, role: "img", "aria-label": caption },
      [0, ceiling / 2, ceiling].flatMap(gridLine),
      runs.map(bar),
      svg("text", { x: left, y: bottom + 18 }, clock(runs[0].created)),
      last > 340 && svg("text", { x: last, y: bottom + 18, "text-anchor": "end" }, clock(runs.at(-1).created)),
    ),
  );
}

function drawHistory() {
  const job = chosenJob();
  show(byId("history-title"), job ? `History of ${job.name}` : source.canStart ? "History" : "Latest runs");
  byId("all-jobs").hidden = !job;
  byId("more").hidden = !page.hasOlder;
  const number = (text) => html("td", { class: "number" }, text);
  const row = (run) =>
    html(
      "tr",
      opens(run),
      html("td", {}, html("button", { class: "link" }, `#${run.number ?? run.id}`)),
      html("td", {}, clipped("span", run["job-name"])),
      html("td", {}, badge(run.state)),
      html("td", {}, clock(run.started ?? run.created)),
      number(duration(run.seconds)),
      number(count(delivered(run))),
      number(rate((delivered(run) && run["rows-per-second"]) || null)),
      html("td", { class: "error faint" }, clipped("span", run.error)),
    );
  show(byId("runs"), page.runs.length ? page.runs.map(current).map(row) : emptyRow("There are no runs yet."));
  drawChart();
}

function drawDetails() {
  if (!page.opened) return;
  const run = (page.opened = current(page.runs.find(({ id }) => id === page.opened.id) ?? page.opened));
  const link = /^https?:\/\//.test(run["external-link"]) && run["external-link"];
  const facts = {
    State: badge(run.state),
    Started: clock(run.started),
    Ended: clock(run.ended),
    [wasCutShort(run) ? "Rows until then" : "Rows"]: count(run.rows),
    Time: duration(run.seconds),
    "Rows per second": count(run["rows-per-second"]),
    "Rows expected": isLive(run) && run["expected-rows"] != null ? count(run["expected-rows"]) : null,
    Written: size(run.bytes),
    Files: run.files,
    "Last value": run["last-value"],
    "Started by": run.user,
    "External ID": link
      ? html("a", { href: link, target: "_blank", rel: "noreferrer" }, run["external-id"])
      : run["external-id"],
  };
  const fact = ([label, value]) =>
    value != null && value !== "" && html("div", {}, html("dt", {}, label), html("dd", {}, value));
  show(
    byId("details"),
    html(
      "div",
      { class: "heading" },
      html("h2", { id: "details-title" }, `Run #${run.number ?? run.id} of ${run["job-name"]}`),
      html("button", { "data-action": "close" }, "Close"),
    ),
    run.error ? html("pre", {}, run.error) : null,
    html("dl", {}, Object.entries(facts).map(fact)),
  );
}

function draw() {
  drawTotals();
  drawLive();
  drawJobs();
  drawHistory();
  drawDetails();
}

// Keeping it up to date.

function report(state, words) {
  const main = document.querySelector("main");
  if (state !== "lost") main.hidden = state !== "live";
  main.classList.toggle("stale", state === "lost");
  byId("sign-in").hidden = state !== "signed out";
  byId("sign-out").hidden = state === "signed out" || !sessionStorage.getItem("token");
  byId("connection").classList.toggle("bad", state === "lost");
  show(byId("connection"), words);
}

let timer;
let turn = 0;

async function refresh() {
  clearTimeout(timer);
  const mine = ++turn;
  try {
    const overview = await source.overview();
    if (mine !== turn) return;
    Object.assign(page, overview);
    // The history changes only when some job's latest run does.
    const job = chosenJob()?.name;
    const wanted = JSON.stringify([job, page.limit, page.jobs.map(({ name, run }) => [name, run?.id, run?.state])]);
    if (wanted !== page.loaded) {
      const { runs, next } = await source.runs(job, page.limit);
      if (mine !== turn) return;
      Object.assign(page, { runs, hasOlder: next != null && page.limit < MOST_RUNS, loaded: wanted });
    }
    report("live", "Live");
    draw();
  } catch (error) {
    if (mine !== turn) return;
    if (error instanceof NoToken) {
      byId("refusal").hidden = !sessionStorage.getItem("token");
      sessionStorage.removeItem("token");
      byId("details").close();
      report("signed out");
      return byId("token").focus();
    }
    report("lost", error instanceof Refusal ? error.message : "The server does not answer");
  }
  if (!document.hidden) timer = setTimeout(refresh, POLL_MS);
}

async function command(verb, name) {
  byId("notice").hidden = true;
  page.waiting.add(name);
  draw();
  try {
    // Sqoop's API decodes a name twice, and a browser would take . and .. for steps in the path.
    await call(`job/${encodeURIComponent(encodeURIComponent(name).replaceAll(".", "%2E"))}/${verb}`, "PUT");
  } catch (error) {
    show(byId("notice").firstElementChild, `Cannot ${verb} ${name}. ${error instanceof Refusal ? error.message : ""}`);
    byId("notice").hidden = false;
  }
  page.waiting.delete(name);
  await refresh();
}

const actions = {
  start: ({ job }) => command("start", job),
  stop: ({ job }) => command("stop", job),
  choose({ job }) {
    page.limit = PAGE_RUNS;
    location.hash = job ? new URLSearchParams({ job }) : "all";
    if (job) byId("history-section").scrollIntoView({ block: "nearest" });
  },
  open({ key }) {
    page.opened = [...page.jobs.map((job) => job.run), ...page.runs].find((run) => String(run?.id) === key);
    drawDetails();
    byId("details").showModal();
  },
  close: () => byId("details").close(),
  dismiss: () => (byId("notice").hidden = true),
  older() {
    page.limit = Math.min(MOST_RUNS, page.limit * 3);
    refresh();
  },
  signOut() {
    sessionStorage.removeItem("token");
    location.reload();
  },
};

// A token in the address is taken out of it at once, so that no bookmark or shared link has it.
function followAddress() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token != null) {
    sessionStorage.setItem("token", encodeURIComponent(token.trim()));
    history.replaceState(null, "", location.pathname);
  }
  refresh();
}

document.addEventListener("click", (event) => {
  const target = event.target.closest("[data-action]");
  if (event.target === byId("details")) actions.close();
  else if (target && !target.disabled) actions[target.dataset.action](target.dataset);
});
document.addEventListener("visibilitychange", () => !document.hidden && byId("sign-in").hidden && refresh());
byId("filter").addEventListener("input", drawJobs);
byId("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  sessionStorage.setItem("token", byId("token").value.trim());
  byId("token").value = "";
  refresh();
});
addEventListener("hashchange", followAddress);
addEventListener("resize", drawChart);
followAddress();
