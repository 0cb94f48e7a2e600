// Numbers, units, sizes and spans of time, as text for reading.

/** As `pxlab` prints it: six significant digits, and all before the point up to a million million. */
export function rounded(number: number): string {
  if (number === 0) return "0";
  const magnitude = Math.floor(Math.log10(Math.abs(number)));
  if (magnitude >= -4 && magnitude < 12) return String(Number(number.toFixed(Math.max(0, 5 - magnitude))));
  const [digits, exponent] = number.toExponential(5).split("e");
  return `${Number(digits)}e${Number(exponent)}`;
}

/** `kN*m^2` is `kN·m²`. A ratio's unit, `1`, would read as part of the number. */
export function unitText(unit: string | null | undefined): string {
  if (!unit || unit === "1") return "";
  const raise = (power: string) => power.replace(/./g, (digit) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[Number(digit)] ?? "⁻");
  return unit.replace(/(?:\^|\*\*)(-?\d+)/g, (_, power) => raise(power)).replaceAll("*", "·");
}

export const withUnit = (text: string, unit: string | null | undefined) => `${text} ${unitText(unit)}`.trimEnd();

const threeDigits = (number: number) => Number(number.toPrecision(3));

export function byteSize(bytes: number): string {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return power === 0 ? `${bytes} B` : `${threeDigits(bytes / 1024 ** power)} ${["KiB", "MiB", "GiB"][power - 1]}`;
}

export function elapsed(micros: number): string {
  // Each bound is where three digits would round up to the next unit.
  if (micros < 1000) return `${Math.max(0, Math.round(micros))} µs`;
  if (micros < 999_500) return `${threeDigits(micros / 1e3)} ms`;
  if (micros < 59_950_000) return `${threeDigits(micros / 1e6)} s`;
  const seconds = Math.round(micros / 1e6);
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes} min ${seconds % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export const abbreviated = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }).format;
