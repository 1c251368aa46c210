const UNITS: Record<string, number> = { ns: 1, us: 1e3, µs: 1e3, ms: 1e6, s: 1e9, m: 60e9, h: 3600e9 };
const PART = /(\d+\.?\d*|\.\d+)(ns|us|µs|ms|s|m|h)/g;
const SYNTAX = /^(0|((\d+(\.\d*)?|\.\d+)(ns|us|µs|ms|s|m|h))+)$/;

/** A Go duration, such as `1h30m`, in nanoseconds; undefined if the value is none. */
export function parseDuration(value: unknown): number | undefined {
  if (typeof value !== "string" || !SYNTAX.test(value)) return undefined;
  const parts = [...value.matchAll(PART)].map(([, amount, unit = "ns"]) => Number(amount) * Number(UNITS[unit]));
  return parts.reduce((sum, part) => sum + Math.round(part), 0);
}
