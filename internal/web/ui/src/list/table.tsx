import { useMemo, useState } from "preact/hooks";
import { useNow } from "../context";
import { between, capital, percent, shortImage } from "../format";
import { moveFocus, useKeys } from "../keys";
import { StepBar, WeightBar } from "../parts/meters";
import { groups, StateBadge } from "../parts/tone";
import { To } from "../route";
import type { Row } from "../wire";

// Drawing thousands of rows would make every keystroke slow. The search and the counts still cover them all.
const pageSize = 100;

export const rowLinks = ".rollouts tbody a";

export function Table({ rows }: { rows: Row[] }) {
  const [limit, setLimit] = useState(pageSize);
  useKeys({ j: () => moveFocus(rowLinks, 1), k: () => moveFocus(rowLinks, -1) });
  // The page is drawn every second for its clock, and then only the ages change.
  const drawn = useMemo(() => rows.slice(0, limit).map((row) => <TableRow key={row.key} row={row} />), [rows, limit]);
  return (
    <div class="card rollouts">
      <table>
        <thead>
          <tr>
            <th>Deployment</th>
            <th>State</th>
            <th>Step</th>
            <th>Weight</th>
            <th>Why</th>
            <th>For</th>
          </tr>
        </thead>
        <tbody>{drawn}</tbody>
      </table>
      {rows.length > limit && (
        <button type="button" class="more" onClick={() => setLimit(limit + pageSize)}>
          Show more ({(rows.length - limit).toLocaleString("en")} left)
        </button>
      )}
    </div>
  );
}

function Age({ since }: { since: string }) {
  return <time dateTime={since}>{between(since, undefined, useNow())}</time>;
}

function TableRow({ row }: { row: Row }) {
  const { progress } = row;
  return (
    <tr class={groups[row.group].tone}>
      <td class="name">
        <To href={`/rollouts/${row.key}`}>{row.name}</To>
        <small>{[row.namespace, ...(row.images ?? []).slice(0, 1).map(shortImage)].join(" · ")}</small>
      </td>
      <td class="state">
        <StateBadge group={row.group} state={row.state} />
      </td>
      <td class="step">
        {progress && (
          <>
            {progress.step} <span class="muted">of {progress.steps}</span>
            <StepBar {...progress} />
          </>
        )}
      </td>
      <td class="weight">
        {progress && (!progress.aborted || progress.actual > 0) && (
          <>
            {percent(progress.actual)}{" "}
            {progress.set !== progress.actual && <span class="muted">set {percent(progress.set)}</span>}
            <WeightBar {...progress} />
          </>
        )}
      </td>
      <td class="message">
        <span class={row.group === "rest" ? "muted" : undefined}>{capital(row.message ?? "")}</span>
      </td>
      <td class="age muted">{row.since && <Age since={row.since} />}</td>
    </tr>
  );
}
