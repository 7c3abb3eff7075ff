/** Maps one range onto another. */
export const scale = (from: number, to: number, start: number, end: number) => (value: number) =>
  Math.round((start + ((value - from) / (to - from)) * (end - start)) * 10) / 10;

/** The path of a value that holds from each x until the next, and from the last until end. */
export function stairs(xs: number[], ys: number[], end: number): string {
  return `${xs.map((x, i) => (i ? `H${x}V${ys[i]}` : `M${x} ${ys[i]}`)).join("")}H${end}`;
}

const roundSeconds = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200];

/** At most `most` round offsets within a length of time, in milliseconds. */
export function timeTicks(length: number, most: number): number[] {
  const day = 86_400_000;
  const gap = roundSeconds.map((s) => s * 1000).find((ms) => length / ms < most) ?? Math.ceil(length / most / day) * day;
  return Array.from({ length: Math.floor(length / gap) + 1 }, (_, i) => i * gap);
}
