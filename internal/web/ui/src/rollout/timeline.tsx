import { capital, clock } from "../format";
import { Card } from "../parts/card";
import type { Action, Shown } from "../wire";

/** Who did what and why, between the attempt's start and its end, newest first. */
export function Timeline({ shown }: { shown: Shown }) {
  const { attempt } = shown;
  const entries: Action[] = [{ at: attempt.started, kind: "started" }, ...(shown.actions ?? [])];
  if (attempt.ended) entries.push({ at: attempt.ended, kind: attempt.outcome, reason: attempt.cause });
  entries.sort((a, b) => Date.parse(a.at) - Date.parse(b.at)).reverse();
  return (
    <Card name="timeline" title="What happened">
      <ol>
        {entries.map((entry) => (
          <li key={entry.at + entry.kind}>
            <span>
              <strong>{capital(entry.kind).replace("-", " ")}</strong>
              {entry.detail && ` (${entry.detail})`}
              {entry.who && ` by ${entry.who}`}
            </span>
            <time class="muted" dateTime={entry.at}>
              {clock(entry.at)}
            </time>
            {entry.reason && <small>{entry.reason}</small>}
          </li>
        ))}
      </ol>
      {shown.omitted && <p class="empty">{shown.omitted}</p>}
    </Card>
  );
}
