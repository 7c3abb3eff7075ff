export const percent = (value: number) => `${Number(value.toFixed(2))}%`;

export const count = (n: number, noun: string) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

export const capital = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

/** Makes a sentence of a message. One that starts with a Deployment's name keeps its small letter. */
export const sentence = (text: string, name?: string) =>
  `${(name && text.startsWith(`${name} `) ? text : capital(text)).replace(/[. ]+$/, "")}.`;

/** Writes milliseconds in their two largest units: "4m 10s". */
export function span(ms: number): string {
  const s = Math.max(0, Math.round(ms / 1000));
  const two = (large: number, unit: string, small: number, next: string) => `${large}${unit}${small ? ` ${small}${next}` : ""}`;
  if (s < 60) return `${s}s`;
  if (s < 3600) return two(Math.floor(s / 60), "m", s % 60, "s");
  if (s < 86400) return two(Math.floor(s / 3600), "h", Math.floor(s / 60) % 60, "m");
  return two(Math.floor(s / 86400), "d", Math.floor(s / 3600) % 24, "h");
}

/** The time between two moments, of which the second may be yet to come. */
export const between = (from: string, to: string | undefined, now: number) =>
  span((to ? Date.parse(to) : now) - Date.parse(from));

const timeOnly = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const withDate = new Intl.DateTimeFormat(undefined, {
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  hourCycle: "h23",
});

/** A time in the viewer's zone, with the date unless that is today. */
export function clock(at: string | number): string {
  const date = new Date(at);
  return (date.toDateString() === new Date().toDateString() ? timeOnly : withDate).format(date);
}

/** Drops the registry and the path, which are the same for every revision. */
export const shortImage = (image: string) => image.slice(image.lastIndexOf("/") + 1).replace(/(@sha256:.{12}).*/, "$1");
