import { capital, percent, shortImage } from "../format";
import type { Part, Revision, Series } from "../wire";

const mostSquares = 40;

const parts: Record<string, Part> = { stable: "stable", canary: "new" };

/** A square for each pod that is wanted, filled if it is available. With many pods, a square stands for several. */
function Pods({ available, desired }: Revision) {
  const pods = Math.max(available, desired);
  const squares = Math.min(pods, mostSquares);
  const filled = Math.floor((available * squares) / pods);
  return (
    <span class="squares" aria-hidden="true">
      {Array.from({ length: squares }, (_, i) => i + 1).map((n) => (
        <i key={n} class={n <= filled ? "up" : undefined} />
      ))}
    </span>
  );
}

export function Revisions({ revisions, series }: { revisions: Revision[]; series: Series[] }) {
  // A revision has the colour of its line in the chart.
  const part = (revision: Revision) => series.find((one) => one.hash === revision.hash)?.part ?? parts[revision.role] ?? "other";
  return (
    <ul class="revisions" aria-label="Revisions">
      {revisions.map((revision) => (
        <li key={revision.hash} class={part(revision)}>
          <div>
            <strong>{capital(revision.role)}</strong> <span class="muted">revision {revision.number || revision.hash}</span>
            <small title={revision.images?.join("\n")}>
              {[revision.images?.map(shortImage).join(", "), revision.hash].filter(Boolean).join(" · ")}
            </small>
          </div>
          <div>
            <Pods {...revision} />
            <small>
              {revision.available} of {revision.desired} pods available
            </small>
          </div>
          <div class="share">
            <strong>{percent(revision.weight)}</strong>
            <small>of traffic</small>
          </div>
        </li>
      ))}
    </ul>
  );
}
