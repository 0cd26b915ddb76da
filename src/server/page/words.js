// How numbers and times are worded. Times are milliseconds, and are shown in the browser's zone.

const NONE = "–";
const wholeNumbers = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const count = (number) => (number == null ? NONE : wholeNumbers.format(number));
const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

function size(bytes) {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(bytes, 1)) / 3));
  return `${(bytes / 1000 ** power).toFixed(power ? 1 : 0)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

function duration(millis) {
  if (millis == null) return NONE;
  const seconds = Math.max(millis, 0) / 1000;
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  const rest = (number, unit) => (number >= 1 ? ` ${Math.floor(number)} ${unit}` : "");
  if (minutes < 1) return `${seconds < 10 ? seconds.toFixed(2) : Math.floor(seconds)} s`;
  if (hours < 1) return `${minutes} min${rest(seconds % 60, "s")}`;
  return hours < 48 ? `${hours} h${rest(minutes % 60, "min")}` : `${Math.floor(hours / 24)} days`;
}

// As an input of the type datetime-local takes it, with seconds.
function localTime(millis) {
  const local = new Date(millis - new Date(millis).getTimezoneOffset() * 60000);
  return isNaN(local) ? "" : local.toISOString().slice(0, 19);
}
const clock = (millis) => (millis == null ? null : localTime(millis).replace("T", " "));

function ago(millis, now) {
  const minutes = Math.floor((now - millis) / 60000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  return minutes < 2880 ? `${Math.floor(minutes / 60)} h ago` : `${Math.floor(minutes / 1440)} days ago`;
}
