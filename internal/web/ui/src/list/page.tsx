import { useContext, useEffect, useMemo } from "preact/hooks";
import { LinkContext } from "../context";
import { count } from "../format";
import { FreezeBanners } from "../freeze/banner";
import { FreezeButton } from "../freeze/button";
import { Blank } from "../parts/blank";
import { Prose } from "../parts/prose";
import { setQuery } from "../route";
import { Filters, GroupTiles } from "./filters";
import { freezesOf, matching, type Rows, sorted } from "./rows";
import { Table } from "./table";

export function ListPage({ rows, query }: { rows: Rows; query: URLSearchParams }) {
  const watched = useContext(LinkContext).session?.namespace ?? "";
  const search = query.get("q") ?? "";
  const namespace = query.get("namespace") ?? "";
  const group = query.get("show") ?? "";

  const all = useMemo(() => sorted(rows), [rows]);
  const found = useMemo(() => matching(all, namespace, search), [all, namespace, search]);
  const shown = useMemo(() => found.filter((row) => !group || row.group === group), [found, group]);
  const freezes = useMemo(() => freezesOf(matching(all, namespace, "")), [all, namespace]);
  const namespaces = useMemo(
    () => [...new Set([namespace, ...all.map((row) => row.namespace)])].filter(Boolean).sort(),
    [all, namespace],
  );

  useEffect(() => {
    document.title = "Rollouts · Plimsoll";
  }, []);

  const where = watched ? `namespace ${watched}` : count(new Set(all.map((row) => row.namespace)).size, "namespace");
  const clear = (
    <button type="button" class="button" onClick={() => setQuery({ q: "", namespace: "", show: "" })}>
      Clear the filters
    </button>
  );
  return (
    <>
      <div class="heading">
        <div>
          <h1>Rollouts</h1>
          {all.length > 0 && (
            <p class="muted">
              {count(all.length, "Deployment")} in {where}
            </p>
          )}
        </div>
        <div class="actions">
          <FreezeButton namespace={namespace || watched} />
        </div>
      </div>
      <FreezeBanners freezes={freezes} />
      {all.length === 0 ? (
        <Blank icon="running" title={`No Deployment is managed in ${watched ? where : "this cluster"}`}>
          <Prose text="'plimsoll init NAME' proposes a policy for one. It appears here as soon as the controller takes it on." />
        </Blank>
      ) : (
        <>
          <GroupTiles rows={found} chosen={group} />
          <Filters search={search} namespace={namespace} namespaces={namespaces} found={shown.length} />
          {shown.length > 0 ? (
            <Table key={query.toString()} rows={shown} />
          ) : (
            <Blank icon="search" title="No rollout matches" action={clear}>
              The search looks at names, namespaces, states, revisions and messages.
            </Blank>
          )}
        </>
      )}
    </>
  );
}
