import { percent } from "../format";
import type { Progress } from "../wire";

/** The actual weight as a bar, with a mark at the set weight. */
export function WeightBar({ set, actual }: Progress) {
  return (
    <span class="weight-bar" aria-hidden="true">
      <i style={{ width: percent(actual) }} />
      <b style={{ left: percent(set) }} />
    </span>
  );
}

const mostSegments = 12;

export function StepBar({ step, steps }: Progress) {
  const segments = Math.min(steps, mostSegments);
  const current = Math.ceil((step * segments) / steps);
  return (
    <span class="step-bar" aria-hidden="true">
      {Array.from({ length: segments }, (_, i) => i + 1).map((n) => (
        <i key={n} class={n < current ? "done" : n === current ? "now" : undefined} />
      ))}
    </span>
  );
}
