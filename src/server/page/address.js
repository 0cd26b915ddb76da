// All that the user has chosen is in the address, after its #, so that any view can be shared.

const NO_RUN = { run: null, of: null, "of-in": null };

const address = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const hashOf = (choices) => `#${new URLSearchParams(Object.entries(choices).filter(([, value]) => isGiven(value)))}`;
// The present view with those changes.
const changed = (changes) => hashOf({ ...address(), ...changes });

const jobAddress = (job) => hashOf({ job: job.name, in: job.in });
const runAddress = (run) => changed({ run: run.number, of: run.name, "of-in": run.in });

// jobs, runs, or job for the runs of one.
function viewOf(choices) {
  if (choices.job) return "job";
  return choices.view === "runs" ? "runs" : "jobs";
}

// The address has its times in UTC, so that it means the same to a colleague in another zone.
function boardQuery(choices, now) {
  const { hours, since, until } = choices;
  const starts = [Date.parse(since), hours ? now - hours * 3600000 : NaN].filter(Number.isFinite);
  return hashOf({
    ...choices,
    since: starts.length > 0 && Math.max(...starts),
    until: Date.parse(until) || null,
  }).slice(1);
}

function fillFilters(form, choices) {
  for (const field of form.elements) {
    const chosen = choices[field.name] ?? "";
    const value = field.type === "datetime-local" ? localTime(Date.parse(chosen)).slice(0, 16) : chosen;
    if (field.value !== value) field.value = value;
  }
  for (const part of form.querySelectorAll("[data-for]")) {
    part.hidden = !part.dataset.for.split(" ").includes(viewOf(choices));
  }
}

function filterChoice({ type, value }) {
  return type === "datetime-local" && value ? `${new Date(value).toISOString().slice(0, 16)}Z` : value;
}
