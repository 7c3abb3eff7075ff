import { useNow } from "../context";
import { between } from "../format";
import { Card } from "../parts/card";
import { Icon } from "../parts/icon";
import type { Step } from "../wire";

export function Steps({ steps }: { steps: Step[] }) {
  const now = useNow();
  const numbered = steps.map((step, i) => ({ ...step, number: i + 1 }));
  return (
    <Card name="steps" title="Steps">
      <ol>
        {numbered.map(({ number, state, action, started, ended }) => (
          <li key={number} class={state} aria-current={state === "now" ? "step" : undefined}>
            <span class="mark">
              {state === "done" ? <Icon name="check" /> : state === "stopped" ? <Icon name="cross" /> : number}
            </span>
            <span>
              <span class="unseen">{state}: </span>
              {action}
            </span>
            <span class="muted">{state === "skipped" ? "skipped" : started && between(started, ended, now)}</span>
          </li>
        ))}
      </ol>
    </Card>
  );
}
