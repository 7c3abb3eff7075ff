import { percent } from "../format";
import type { Progress } from "../wire";

export function Figures({ progress }: { progress: Progress }) {
  return (
    <dl class="figures">
      <div class="actual">
        <dt>Actual weight</dt>
        <dd>
          {percent(progress.actual)}
          {progress.cap && <span class="badge warn">{progress.cap}</span>}
        </dd>
      </div>
      <div>
        <dt>Set weight</dt>
        <dd>{percent(progress.set)}</dd>
      </div>
      <div>
        <dt>{progress.aborted ? "Aborted at step" : "Step"}</dt>
        <dd>
          {progress.step} <small>of {progress.steps}</small>
        </dd>
      </div>
    </dl>
  );
}
