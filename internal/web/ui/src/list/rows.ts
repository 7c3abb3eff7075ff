import { groups } from "../parts/tone";
import type { Freeze, Group, ListChange, Row } from "../wire";

export type Rows = ReadonlyMap<string, Row>;

/** The groups, most urgent first. */
export const groupOrder = Object.keys(groups) as Group[];

export function applyChange(last: Rows | undefined, change: ListChange): Rows {
  const rows = new Map(change.whole ? undefined : last);
  for (const row of change.rows ?? []) rows.set(row.key, row);
  for (const key of change.removed ?? []) rows.delete(key);
  return rows;
}

const compare = (a: string, b: string) => (a < b ? -1 : a > b ? 1 : 0);

/** Within a group the order is by name, so that a row stays under the pointer while its figures change. */
export function sorted(rows: Rows): Row[] {
  const rank = (row: Row) => groupOrder.indexOf(row.group);
  return [...rows.values()].sort((a, b) => rank(a) - rank(b) || compare(a.namespace, b.namespace) || compare(a.name, b.name));
}

/** The rows of a namespace, or of all, that have every word of the search. */
export function matching(rows: Row[], namespace: string, search: string): Row[] {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  return rows.filter((row) => {
    if (namespace && row.namespace !== namespace) return false;
    const text = words.length ? [row.key, row.state, row.revision, row.message, row.images].join(" ").toLowerCase() : "";
    return words.every((word) => text.includes(word));
  });
}

/** Each freeze once. */
export function freezesOf(rows: Row[]): Freeze[] {
  const all = new Map<string, Freeze>();
  for (const freeze of rows.flatMap((row) => row.freezes ?? [])) {
    all.set(`${freeze.namespace}/${freeze.who}/${freeze.reason}`, { ...freeze, letThrough: undefined });
  }
  return [...all.values()];
}
