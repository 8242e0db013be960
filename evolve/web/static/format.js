// Numbers as people read them.

export function number(value, digits = 6) {
  if (value == null) return "";
  const size = Math.abs(value);
  const isExtreme = size !== 0 && (size < 1e-4 || size >= 1e12);
  const text = isExtreme
    ? Number(value.toPrecision(Math.min(digits, 4))).toExponential()
    : value.toLocaleString("en", {
        maximumSignificantDigits: digits,
        maximumFractionDigits: 0,
        roundingPriority: "morePrecision",
      });
  return text.replace(/^-/, "−");
}

export const signed = (value) => (value > 0 ? "+" : "") + number(value, 3);
export const withMargin = ({ mean, margin }) => `${number(mean, 5)} ± ${number(margin, 2)}`;
export const compact = (value) =>
  value.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const words = (name) => name.replaceAll("_", " ");
export const moment = (iso) =>
  new Date(iso).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });

export function duration(seconds) {
  if (seconds < 59.5) return `${number(Math.round(100 * seconds) / 100, 2)} s`;
  const minutes = Math.round(seconds / 60);
  if (seconds < 3570) return `${number(seconds / 60, 2)} min`;
  return `${Math.floor(minutes / 60)} h${minutes % 60 ? ` ${minutes % 60} min` : ""}`;
}
