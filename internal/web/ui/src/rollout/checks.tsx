import { clock, count } from "../format";
import { Card } from "../parts/card";
import { Badge, toneOf } from "../parts/tone";
import type { Check } from "../wire";

export function Checks({ checks }: { checks: Check[] }) {
  return (
    <Card name="checks" title="Checks">
      {checks.length === 0 && <p class="empty">No check has run in this attempt.</p>}
      {checks.map((check) => (
        <Evidence key={`${check.step}/${check.name}`} check={check} />
      ))}
    </Card>
  );
}

const mostMarks = 24;

function Evidence({ check }: { check: Check }) {
  const samples = check.samples ?? [];
  return (
    <details open={check.verdict === "Failed" || undefined}>
      <summary>
        <span>
          <strong>{check.name}</strong>{" "}
          <span class="muted">
            {check.step ? `step ${check.step}` : "background"}
            {check.dryRun && ", dry run"}
          </span>
          <small>{samples.at(-1)?.message ?? "No sample yet."}</small>
        </span>
        <span class="marks" role="img" aria-label={count(samples.length, "sample")}>
          {samples.slice(-mostMarks).map((sample) => (
            <i key={sample.at} class={toneOf(sample.result)} />
          ))}
        </span>
        <Badge tone={toneOf(check.verdict)}>{check.verdict}</Badge>
      </summary>
      <ol aria-label={`Samples of ${check.name}, newest first`}>
        {samples.toReversed().map((sample) => (
          <li key={sample.at}>
            <time class="muted" dateTime={sample.at}>
              {clock(sample.at)}
            </time>
            <strong class={toneOf(sample.result)}>{sample.result === "NoData" ? "No data" : sample.result}</strong>
            <span>
              {sample.message} {sample.decisive && <Badge tone="plain">decisive</Badge>}
            </span>
          </li>
        ))}
      </ol>
    </details>
  );
}
