import type { ComponentChildren } from "preact";
import type { Group } from "../wire";
import { Icon, type IconName } from "./icon";

/** Each colour has one meaning on every page, and never appears without a word or an icon. */
export type Tone = "bad" | "warn" | "busy" | "cold" | "good" | "plain";

export const groups: Record<Group, { title: string; tone: Tone; icon: IconName }> = {
  attention: { title: "Needs attention", tone: "bad", icon: "alert" },
  waiting: { title: "Waiting for a person", tone: "warn", icon: "person" },
  running: { title: "In progress", tone: "busy", icon: "running" },
  frozen: { title: "Held by a freeze", tone: "cold", icon: "frozen" },
  rest: { title: "At rest", tone: "good", icon: "healthy" },
};

const tones: Record<string, Tone> = {
  Promoted: "good",
  Passed: "good",
  Pass: "good",
  Aborted: "bad",
  Failed: "bad",
  Fail: "bad",
  Error: "warn",
  Unjudged: "warn",
  Running: "busy",
};

/** The tone of an outcome, a verdict or a sample's result. */
export const toneOf = (word: string): Tone => tones[word] ?? "plain";

export function Badge({ tone, icon, children }: { tone: Tone; icon?: IconName; children: ComponentChildren }) {
  return (
    <span class={`badge ${tone}`}>
      {icon && <Icon name={icon} />}
      {children}
    </span>
  );
}

export function StateBadge({ group, state }: { group: Group; state: string }) {
  if (state === "Released") return <Badge tone="plain">{state}</Badge>;
  return (
    <Badge tone={groups[group].tone} icon={groups[group].icon}>
      {state}
    </Badge>
  );
}
