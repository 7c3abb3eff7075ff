import { between, clock, sentence } from "../format";
import { Icon } from "../parts/icon";
import { Prose } from "../parts/prose";
import { groups } from "../parts/tone";
import { To } from "../route";
import type { Attempt, Why as Explanation, Group } from "../wire";

export function Why({ why, group }: { why: Explanation; group: Group }) {
  return (
    <section class={`why ${groups[group].tone}`} aria-label="Why it waits">
      <Icon name={groups[group].icon} />
      <div>
        <p class="summary">{why.summary}</p>
        {why.causes?.map((cause) => (
          <p key={cause} class="cause">
            {cause}
          </p>
        ))}
        {why.next && (
          <p class="muted">
            <Prose text={why.next} />
          </p>
        )}
        {why.warnings?.map((warning) => (
          <p key={warning} class="warning warn">
            <strong>Warning:</strong> <Prose text={sentence(warning)} />
          </p>
        ))}
      </div>
    </section>
  );
}

export function EarlierAttempt({ attempt, rolloutKey }: { attempt: Attempt; rolloutKey: string }) {
  return (
    <section class="why plain" aria-label="Earlier attempt">
      <Icon name="undo" />
      <div>
        <p class="summary">
          This is an earlier attempt, number {attempt.number}. It began at {clock(attempt.started)}
          {attempt.ended && ` and took ${between(attempt.started, attempt.ended, 0)}`}.
        </p>
        <p>
          {attempt.outcome}
          {attempt.cause && `: ${attempt.cause}`}
        </p>
      </div>
      <To href={`/rollouts/${rolloutKey}`} class="button">
        Show the current one
      </To>
    </section>
  );
}
