import { useRef } from "preact/hooks";
import { count } from "../format";
import { moveFocus, useKeys } from "../keys";
import { Icon } from "../parts/icon";
import { groups } from "../parts/tone";
import { setQuery } from "../route";
import type { Row } from "../wire";
import { groupOrder } from "./rows";
import { rowLinks } from "./table";

/** Counts each group. Pressing one shows only that group. */
export function GroupTiles({ rows, chosen }: { rows: Row[]; chosen: string }) {
  return (
    <div class="tiles">
      {groupOrder.map((group) => {
        const n = rows.filter((row) => row.group === group).length;
        return (
          <button
            key={group}
            type="button"
            class={`tile ${n ? groups[group].tone : "plain"}`}
            aria-pressed={chosen === group}
            onClick={() => setQuery({ show: chosen === group ? "" : group })}
          >
            <strong>{n.toLocaleString("en")}</strong>
            <span>
              <Icon name={groups[group].icon} />
              {groups[group].title}
            </span>
          </button>
        );
      })}
    </div>
  );
}

export function Filters(props: { search: string; namespace: string; namespaces: string[]; found: number }) {
  const input = useRef<HTMLInputElement>(null);
  useKeys({ "/": () => input.current?.select() });
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key !== "Enter" && event.key !== "ArrowDown") return;
    event.preventDefault();
    moveFocus(rowLinks, 1);
  };
  return (
    <div class="filters">
      <label class="search">
        <Icon name="search" />
        <input
          ref={input}
          type="search"
          name="search"
          aria-label="Search"
          placeholder="Search rollouts"
          autocomplete="off"
          value={props.search}
          onInput={(event) => setQuery({ q: event.currentTarget.value })}
          onKeyDown={onKeyDown}
        />
        <kbd>/</kbd>
      </label>
      <select
        name="namespace"
        aria-label="Namespace"
        value={props.namespace}
        onChange={(event) => setQuery({ namespace: event.currentTarget.value })}
      >
        <option value="">All namespaces</option>
        {props.namespaces.map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
      <output class="muted">{count(props.found, "rollout")}</output>
    </div>
  );
}
