import { useState } from "preact/hooks";
import { LinkContext, ToastContext } from "./context";
import { sentence } from "./format";
import { ListPage } from "./list/page";
import { applyChange, type Rows } from "./list/rows";
import { Blank, Loading } from "./parts/blank";
import { LinkBanner, OtherClusterBanner } from "./parts/connection";
import { Header } from "./parts/header";
import { Prose } from "./parts/prose";
import { Toast } from "./parts/toast";
import { RolloutPage, type RolloutView } from "./rollout/page";
import { type Route, useRoute } from "./route";
import { type Link, useStream } from "./stream";
import type { Answer, Update } from "./wire";

function streamPath({ rollout, query }: Route) {
  return rollout ? `/api/rollouts/${rollout}?${new URLSearchParams({ attempt: query.get("attempt") ?? "" })}` : "/api/rollouts";
}

/** What the server has sent for one page: the list, or with a key that rollout. */
interface Content extends RolloutView {
  server?: string;
  key?: string;
  rows?: Rows;
}

/** Nothing is kept from another page or cluster, since it would pass for current. */
function contentAfter(last: Content, { session: { server }, list, rollout, problem }: Update, key?: string): Content {
  const kept: Content = last.server === server && last.key === key ? last : { server, key };
  if (list) return { server, key, rows: applyChange(kept.rows, list) };
  if (rollout) return { server, key, rollout };
  // What was last read stays on the screen, under the problem.
  if (problem) return { server, key, problem, rollout: problem.missing ? undefined : kept.rollout };
  return kept;
}

export function App() {
  const route = useRoute();
  const path = streamPath(route);
  const [content, setContent] = useState<Content>({});
  const link = useStream(path, (update) => setContent((last) => contentAfter(last, update, route.rollout)));
  const [toast, setToast] = useState<Answer>();

  const { rows, rollout, problem }: Content = content.key === route.rollout ? content : {};
  const page = route.rollout
    ? (rollout || problem) && <RolloutPage key={route.rollout} rollout={rollout} problem={problem} />
    : rows && <ListPage rows={rows} query={route.query} />;
  const shown = link.server !== "locked" && page;
  const stale = link.server === "lost" || link.cluster?.state === "lost";

  return (
    <LinkContext.Provider value={link}>
      <ToastContext.Provider value={setToast}>
        <div class="top">
          <Header link={link} />
          {shown && <LinkBanner link={link} />}
          <OtherClusterBanner link={link} server={route.query.get("server")} />
        </div>
        <main class={shown && stale ? "stale" : undefined}>{shown || <NoPage link={link} />}</main>
        <Toast answer={toast} onDone={setToast} />
      </ToastContext.Provider>
    </LinkContext.Provider>
  );
}

function NoPage({ link }: { link: Link }) {
  if (link.server === "locked") {
    return (
      <Blank icon="lock" title="This browser does not have the token">
        <Prose text="Open the address that 'plimsoll dashboard' printed. It is new each time the command starts. This page then carries on by itself." />
      </Blank>
    );
  }
  if (link.server === "lost") {
    return (
      <Blank icon="unplugged" tone="bad" title="The dashboard's server does not answer">
        <Prose text="Run 'plimsoll dashboard' again." />
      </Blank>
    );
  }
  if (link.cluster?.state === "lost") {
    return (
      <Blank icon="unplugged" tone="bad" title="Cannot read the cluster">
        <Prose text={`${sentence(link.cluster.error ?? "")} Trying again every second.`} />
      </Blank>
    );
  }
  return <Loading />;
}
