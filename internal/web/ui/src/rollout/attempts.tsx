import { clock, shortImage } from "../format";
import { moveFocus, useKeys } from "../keys";
import { Card } from "../parts/card";
import { Badge, toneOf } from "../parts/tone";
import { To } from "../route";
import type { Rollout } from "../wire";

export function Attempts({ rollout }: { rollout: Rollout }) {
  useKeys({ j: () => moveFocus(".attempts a", 1), k: () => moveFocus(".attempts a", -1) });
  const page = `/rollouts/${rollout.row.key}`;
  return (
    <Card name="attempts" title="Attempts">
      {!rollout.attempts && <p class="empty">None yet.</p>}
      {rollout.attempts?.map((attempt) => {
        const outcome = attempt.outcome || "Running";
        return (
          <To
            key={attempt.number}
            href={attempt.number === rollout.pin.attempt ? page : `${page}?attempt=${attempt.number}`}
            aria-current={attempt.number === rollout.shown?.attempt.number ? "page" : undefined}
          >
            <span>
              <strong>Attempt {attempt.number}</strong> <span class="muted">{clock(attempt.started)}</span>
              <small>{attempt.images?.map(shortImage).join(", ") ?? attempt.revision}</small>
            </span>
            <Badge tone={toneOf(outcome)}>{outcome}</Badge>
          </To>
        );
      })}
    </Card>
  );
}
