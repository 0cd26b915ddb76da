// The parts of the page, each made from the server's answer for the present address, which is called the board.

const KINDS = { sqoop2: "Sqoop 2 job", job: "Saved job", sync: "Sync" };
const STATES = { unknown: "outcome unknown", never: "never run" };
const STATE_NOTES = {
  killed: "Its process ended, or lost the store, without recording how the run ended.",
  unknown: "The metastore stopped during this run. The run may still be going on, and will then report how it ended.",
  queued: "It is waiting for one of the server's other runs to end.",
};
const COUNTS = {
  files: "Files",
  inserted: "Rows inserted",
  updated: "Rows updated",
  unmatched: "Rows without a match",
  skipped: "Rows skipped by the table",
  rejected: "Records rejected",
  quoted: "Values quoted",
};
const EXAMPLES = [
  "ladle job --create orders -- import --connect URL --table orders",
  "ladle sync --init URL shop.yaml && ladle sync shop.yaml",
  "ladle shell    # for Sqoop 2's links and jobs",
];
const TABLES_SHOWN = 20;

const isLive = (run) => ["running", "starting", "queued"].includes(run.state);
const keyOf = (job) => `${job.in} ${job.name}`;
const speedOf = (run) => (run.millis && run.rows ? (run.rows * 1000) / run.millis : null);

const badge = (state, words = STATES[state] ?? state) => html("span", { class: `state ${state}` }, words);
const note = (...words) => html("small", {}, words);
// On a phone a row is a card, whose cells show their headings.
const cell = (heading, look, ...content) => html("td", { "data-heading": heading, class: look }, content);
const errorLine = (error) => error && html("p", { class: "error" }, error);
const facts = (named) =>
  html(
    "dl",
    {},
    Object.entries(named).map(
      ([name, value]) =>
        isGiven(value) && html("div", { "data-key": name }, html("dt", {}, name), html("dd", {}, value)),
    ),
  );
const table = (headings, rows) =>
  html(
    "table",
    {},
    html(
      "thead",
      {},
      html(
        "tr",
        {},
        headings.map((heading) => html("th", {}, heading)),
      ),
    ),
    html("tbody", {}, rows),
  );

function tabs(view) {
  const tab = (name, words, href) => html("a", { href, "aria-current": view === name && "page" }, words);
  return [tab("jobs", "Jobs", "#view=jobs"), tab("runs", "Runs", "#view=runs")];
}

function problems(board) {
  return board.problems.map(({ kind, store, error }) =>
    html("p", {}, `${KINDS[kind]}s${store && ` in ${store}`} may be missing or out of date. ${error}`),
  );
}

function totals(board, choices) {
  const tile = (state, words) =>
    html(
      "a",
      {
        href: hashOf({ view: "jobs", state }),
        class: board.totals[state] > 0 && state,
        "aria-current": viewOf(choices) === "jobs" && (choices.state ?? "") === state && "true",
        "data-key": state || "all",
      },
      html("span", {}, words),
      html("b", {}, count(board.totals[state])),
    );
  return [
    tile("", "Jobs"),
    tile("failed", "Failed"),
    board.totals.unknown > 0 && tile("unknown", "Outcome unknown"),
    tile("behind", "Behind"),
    tile("running", "Running"),
  ];
}

function runState(run) {
  if (run.state === "never") return badge("never");
  return html(
    "a",
    { href: runAddress(run), class: "outcome", "aria-label": `Run ${run.number} of ${run.name}: ${run.state}` },
    badge(run.state),
    run.changed > 0 && badge("changed", `${counted(run.changed, "value")} changed`),
  );
}

function jobState(job, now) {
  const share = job.expected_rows > 0 ? Math.min(job.rows / job.expected_rows, 0.99) : null;
  const follows = job.sync?.follow_interval > 0;
  return [
    runState(job),
    job.behind && badge("behind"),
    job.disabled && badge("disabled"),
    job.state === "running" && !follows && html("progress", { value: share, "aria-label": `Progress of ${job.name}` }),
    job.state === "queued" && note("Waiting for a free place"),
    job.missed_interval != null && note(`Overdue: it usually runs every ${duration(job.missed_interval)}`),
    job.sync?.fresh_at != null &&
      note(`${counted(job.sync.table_count, "table")}, lag ${duration(now - job.sync.fresh_at)}`),
    errorLine(job.error),
  ];
}

// Start and Stop never take each other's place. They stay focusable while they do nothing.
function controls(job, isSteady) {
  if (job.kind !== "sqoop2") return null;
  const button = (action, word, isPossible) =>
    html(
      "button",
      {
        "data-action": action,
        "data-job": job.name,
        "data-run": job.number,
        "aria-label": `${word} ${job.name}`,
        "aria-disabled": !(isPossible && isSteady) && "true",
      },
      word,
    );
  return html(
    "div",
    { class: "controls" },
    button("start", "Start", !isLive(job) && !job.disabled),
    button("stop", "Stop", isLive(job)),
  );
}

const kindOf = (job) => `${KINDS[job.kind]}${job.store && ` in ${job.store}`}`;
const routeOf = (job) => job.source && `${job.source} → ${job.target}`;
const jobLink = (job) => html("a", { href: jobAddress(job), class: "name" }, job.name);

function jobRow(job, now, isSteady) {
  const started = job.began && html("time", { title: clock(job.started) }, ago(job.started, now));
  return html(
    "tr",
    { "data-key": keyOf(job) },
    cell("", "wide", jobLink(job), note([kindOf(job), routeOf(job)].filter(isGiven).join(" · "))),
    cell("", "wide", jobState(job, now)),
    cell("Started", "", started || NONE),
    cell("Time", "number", duration(job.millis)),
    cell("Rows", "number", count(job.rows)),
    cell("", "actions", controls(job, isSteady)),
  );
}

function runRow(run) {
  return html(
    "tr",
    { "data-key": `${keyOf(run)} ${run.number}` },
    cell("", "wide", jobLink(run), note(`Run ${run.number} · ${kindOf(run)}`)),
    cell("", "wide", runState(run), errorLine(run.error)),
    cell(
      "Started",
      "",
      run.began ? clock(run.started) : [isLive(run) ? "not yet" : "never", note(`asked ${clock(run.started)}`)],
    ),
    cell("Time", "number", duration(run.millis)),
    cell("Rows", "number", count(run.rows)),
  );
}

function headings(choices) {
  const listsJobs = viewOf(choices) === "jobs";
  const usualOrder = (column) => (column === "name" || column === "state" ? "up" : "down");
  const sorted = choices.sort ?? (listsJobs ? "state" : "started");
  const order = choices.order ?? usualOrder(sorted);
  const heading = (column, words, look) => {
    const next = column === sorted ? { up: "down", down: "up" }[order] : usualOrder(column);
    return html(
      "th",
      { class: look, "aria-sort": column === sorted && (order === "up" ? "ascending" : "descending") },
      html("a", { href: changed({ sort: column, order: next, page: null }), "data-sort": column }, words),
    );
  };
  return html(
    "tr",
    {},
    heading("name", "Job"),
    heading("state", listsJobs ? "Latest run" : "State"),
    heading("started", "Started"),
    heading("time", "Time", "number"),
    heading("rows", "Rows", "number"),
    listsJobs && html("th", { "aria-label": "Actions" }),
  );
}

function emptyRow(board, choices) {
  const isFiltered = ["name", "kind", "state", "hours", "since", "until"].some((filter) => choices[filter]);
  let words = isFiltered ? "Nothing matches these filters." : "There are no runs yet.";
  if (choices.job && !board.job) words = `There is no job ${choices.job}.`;
  if (board.totals[""] === 0) {
    words = ["There are no jobs yet. Any of these commands makes one:", html("pre", {}, EXAMPLES.join("\n"))];
  }
  return html("tr", { "data-key": "empty" }, html("td", { colspan: 6, class: "empty" }, words));
}

function pages(board, noun) {
  const link = (page, words) =>
    page >= 1 && page <= board.pages && page !== board.page
      ? html("a", { href: changed({ page }), "data-key": words }, words)
      : html("a", { "aria-disabled": "true", "data-key": words }, words);
  return [
    html(
      "span",
      {},
      counted(board.count, noun),
      board.pages > 1 && `, page ${count(board.page)} of ${count(board.pages)}`,
    ),
    board.pages > 1 && [
      link(1, "First"),
      link(board.page - 1, "Previous"),
      link(board.page + 1, "Next"),
      link(board.pages, "Last"),
    ],
  ];
}

function syncTables(sync, now, choices) {
  const rank = (each) => (each.status === "failed" ? 0 : 2) + (each.behind ? 0 : 1);
  const all = sync.tables.toSorted((a, b) => rank(a) - rank(b));
  const shown = choices.tables ? all : all.slice(0, TABLES_SHOWN);
  const row = (each) =>
    html(
      "tr",
      { "data-key": each.name },
      cell("", "wide", html("b", {}, each.name), note(`${each.mode} → ${each.target}`)),
      cell(
        "",
        "wide",
        badge(each.status || "running"),
        each.behind && badge("behind"),
        each.error && html("p", { class: "error whole" }, each.error),
        each.schema_changes.toReversed().map(({ time, text }) => note(`${clock(time)}: ${text}`)),
      ),
      cell("Lag", "", each.fresh_at ? duration(now - each.fresh_at) : NONE),
      cell("Rows", "", count(each.rows)),
    );
  return [
    html("div", { id: "tables" }, table(["Table", "State and schema changes", "Lag", "Rows"], shown.map(row))),
    shown.length < all.length &&
      html("footer", {}, html("a", { href: changed({ tables: "all" }) }, `Show all ${count(all.length)} tables`)),
  ];
}

function jobCard(board, choices, isSteady) {
  const { job, now } = board;
  const held = Object.entries(job.sync?.held_log_bytes ?? {}).map(
    ([slot, bytes]) => `${size(bytes)} by the slot ${slot}`,
  );
  return [
    html("div", { class: "heading" }, html("h2", { tabindex: "-1" }, job.name), controls(job, isSteady)),
    facts({
      "Latest run": jobState(job, now),
      Kind: kindOf(job),
      From: job.source,
      To: job.target,
      Follows: job.sync?.follow_interval > 0 && `with a run every ${duration(job.sync.follow_interval * 1000)}`,
      "Log held back": held.join(", "),
    }),
    job.sync?.tables.length > 0 && syncTables(job.sync, now, choices),
  ];
}

// The table below it has the same runs, so the keyboard passes it by.
function chart(rows) {
  const runs = rows.filter((run) => !isLive(run)).sort((a, b) => a.started - b.started);
  const fastest = Math.max(0, ...runs.map(speedOf));
  if (runs.length < 2 || fastest === 0) return null;
  const bar = (run, index) => {
    const height = Math.max(4, (100 * speedOf(run)) / fastest);
    const outcome = run.state === "succeeded" ? `${count(speedOf(run))} rows/s` : run.state;
    return svg(
      "a",
      { href: runAddress(run), tabindex: "-1" },
      svg("title", {}, `${clock(run.started)}: ${outcome}`),
      svg("rect", { class: run.state, x: index, y: 100 - height, width: 0.8, height }),
    );
  };
  return [
    html("figcaption", {}, `Rows per second in these runs, oldest first. The highest is ${count(fastest)}.`),
    svg(
      "svg",
      { viewBox: `0 0 ${Math.max(runs.length, 30)} 100`, preserveAspectRatio: "none", "aria-hidden": "true" },
      runs.map(bar),
    ),
  ];
}

// The store lists only the first of them, and knows their total.
function listing(title, columns, rows, total) {
  if (rows.length === 0) return null;
  const row = (values) =>
    html(
      "tr",
      {},
      values.map((value, index) => cell(columns[index], "", value)),
    );
  return html(
    "section",
    { "data-key": title },
    html("h3", {}, `${title}: ${count(total)}`),
    table(columns, rows.map(row)),
  );
}

function runDetails(run) {
  const { counts, ...details } = run.details;
  const link = /^https?:\/\//.test(details.external_link) && details.external_link;
  const hasSucceeded = run.state === "succeeded";
  const changedValues = details.changed.map((each) => [
    [each.table, each.column].filter(isGiven).join("."),
    each.kind,
    count(each.values),
  ]);
  const failures = details.failures.map((each) => [each.table, each.error]);
  return [
    run.error && html("pre", { class: "error whole" }, run.error),
    STATE_NOTES[run.state] &&
      html("p", {}, STATE_NOTES[run.state], run.last_value != null && " Its rows were published."),
    facts({
      State: badge(run.state),
      [run.began ? "Started" : "Asked for"]: clock(run.started),
      Ended: clock(run.ended),
      Time: run.millis != null && duration(run.millis),
      "Rows read": run.began && !hasSucceeded && count(details.rows_read),
      "Rows expected": isLive(run) && details.expected_rows > 0 && count(details.expected_rows),
      "Rows committed": run.ended != null && (run.rows == null ? "none recorded" : count(run.rows)),
      "Rows per second": (hasSucceeded || isLive(run)) && speedOf(run) != null && count(speedOf(run)),
      Written: counts.bytes && size(counts.bytes),
      ...Object.fromEntries(
        Object.entries(COUNTS).map(([name, words]) => [words, counts[name] && count(counts[name])]),
      ),
      "Last value": run.last_value,
      From: details.source,
      To: details.target,
      "Started by": details.user,
      "External ID": link
        ? html("a", { href: link, target: "_blank", rel: "noreferrer" }, details.external_id)
        : details.external_id,
    }),
    listing("Failed tables", ["Table", "Error"], failures, counts.failed_tables),
    listing("Changed values", ["Column", "Allowed loss", "Values"], changedValues, counts.changed),
  ];
}

function runDialog(board, choices) {
  return [
    html(
      "div",
      { class: "heading" },
      html("h2", { id: "details-title" }, `Run ${choices.run} of ${choices.of}`),
      html("button", { "data-action": "close" }, "Close"),
    ),
    board.run ? runDetails(board.run) : html("p", {}, "The store does not have this run, or cannot be read now."),
  ];
}
