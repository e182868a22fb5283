// Typed text becomes what the tree compares: a category's code, a double, or a BigInt of ticks.

const NANOSECONDS = { s: 10n ** 9n, ms: 10n ** 6n, us: 1000n, ns: 1n };
const DAY_MS = 86400000;
const EXAMPLES = { number: "12,000 or 2.5", integer: "12,000", datetime: "2024-01-31 18:30", duration: "17:30 or 2 days 03:00:00" };
const NUMBER = new RegExp(`^${model.numberPattern}$`, "i");
// Thousands as in 12,000, 12 000 and 1,20,000. "1,5" and "0,500" stay unread: their comma may be a point.
const GROUPED = /^[-+]?[1-9]\d{0,2}([, ]\d{2,3})*[, ]\d{3}(\.\d*)?$/;

// Returns null if the value is missing, and undefined if the text cannot be read.
function readValue(column, typed) {
  let text = typed.replace(/\s/g, " ").replace("−", "-").trim();
  if (/^(\?|nan)?$/i.test(text)) return null;
  if (column.values.length) return Number(text);
  if (column.holdsShares) text = text.replace(/ ?%$/, "e-2"); // Dividing would round twice.
  if (GROUPED.test(text)) text = text.replace(/[, ]/g, "");
  if (column.kind === "integer" && /^[-+]?\d+$/.test(text)) return BigInt(text);
  if (column.kind === "number" || column.kind === "integer") {
    const number = Number(text.replace(/inf.*/i, "Infinity"));
    return NUMBER.test(text) && (Number.isFinite(number) || /inf/i.test(text)) ? number : undefined;
  }
  const nanoseconds = column.kind === "datetime" ? readMoment(text, column.zone) : readDuration(text);
  if (nanoseconds === undefined) return undefined;
  // Rounding up keeps "value ≤ threshold" exact when the text is finer than the column.
  const unit = NANOSECONDS[column.unit];
  return nanoseconds / unit + (nanoseconds % unit > 0n ? 1n : 0n);
}

function clock(hours = 0, minutes = 0, seconds = 0, fraction = "") {
  const whole = Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds);
  return BigInt(whole) * NANOSECONDS.s + BigInt(fraction.padEnd(9, "0"));
}

function readDuration(text) {
  const parts = /^(?:(-?\d+) ?days?,? ?\+?)?(?:(\d+):([0-5]\d)(?::([0-5]\d)(?:\.(\d{1,9}))?)?)?$/.exec(text);
  return parts ? BigInt(parts[1] ?? 0) * clock(24) + clock(...parts.slice(2)) : undefined;
}

function readMoment(text, zone) {
  const parts = /^(\d{4}-\d\d-\d\d)(?:[T ]([01]\d|2[0-3]):([0-5]\d)(?::([0-5]\d)(?:\.(\d{1,9}))?)?(Z|[-+]\d\d:\d\d)?)?$/.exec(text);
  const day = parts ? Date.parse(parts[1]) : NaN;
  // Date.parse lets 30 February through.
  if (Number.isNaN(day) || !new Date(day).toISOString().startsWith(parts[1])) return undefined;
  const wall = BigInt(day) * NANOSECONDS.ms + clock(...parts.slice(2, 6));
  if (!zone) return parts[6] ? undefined : wall;
  if (parts[6]) return wall - BigInt(offsetIn(parts[6])) * NANOSECONDS.ms;
  // A time that the clocks skip or repeat is read by the clock as it was before the change.
  const near = Number(wall / NANOSECONDS.ms), [before, after] = [near - DAY_MS, near + DAY_MS].map((at) => offsetAt(at, zone));
  const fits = (offset) => offsetAt(near - offset, zone) === offset;
  return wall - BigInt(fits(after) && !fits(before) ? after : before) * NANOSECONDS.ms;
}

// The milliseconds that text such as "GMT+05:30" is ahead of UTC.
function offsetIn(text) {
  const parts = /([-+])(\d\d):(\d\d)(?::(\d\d))?$/.exec(text);
  return parts ? Number(parts[1] + 1) * Number(clock(...parts.slice(2)) / NANOSECONDS.ms) : 0;
}

function offsetAt(moment, timeZone) {
  return offsetIn(new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" }).format(moment));
}
