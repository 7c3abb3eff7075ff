import { useEffect, useRef, useState } from "preact/hooks";
import { fetchWithToken } from "./token";
import type { Cluster, Session, Update } from "./wire";

const retryMs = 1000;
// The server sends a line every second. A tunnel that has died says nothing at all.
const silenceMs = 8000;

/** How far the page can be trusted. */
export interface Link {
  server: "connecting" | "live" | "lost" | "locked";
  session?: Session;
  cluster?: Cluster;
  /** The time up to which the page is known to be right, in milliseconds. Ages on the page count up to it. */
  knownUntil: number;
}

export const isLive = (link: Link) => link.server === "live" && link.cluster?.state === "live";

/** Without the cluster nothing new is known, however often the server speaks. */
function linkAfter(last: Link, { session, cluster }: Update): Link {
  const heard = cluster.heard ? Date.parse(cluster.heard) : last.knownUntil;
  const knownUntil = cluster.state === "live" ? Date.now() : Math.min(last.knownUntil, heard);
  return { server: "live", session, cluster, knownUntil };
}

async function readLines(body: NonNullable<Response["body"]>, onLine: (line: string) => void) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop() ?? "";
    lines.forEach(onLine);
  }
}

/** Reads a stream until it breaks, and says how it did. */
async function follow(path: string, stop: AbortSignal, onUpdate: (update: Update) => void): Promise<"lost" | "locked"> {
  const silent = new AbortController();
  const startTimer = () => setTimeout(() => silent.abort(), silenceMs);
  let timer = startTimer();
  try {
    const response = await fetchWithToken(path, { signal: AbortSignal.any([stop, silent.signal]) });
    if (response.status === 401) return "locked";
    if (!response.ok || !response.body) return "lost";
    await readLines(response.body, (line) => {
      clearTimeout(timer);
      timer = startTimer();
      onUpdate(JSON.parse(line));
    });
    return "lost";
  } catch {
    return "lost";
  } finally {
    clearTimeout(timer);
  }
}

function useVisible() {
  const [visible, setVisible] = useState(!document.hidden);
  useEffect(() => {
    const update = () => setVisible(!document.hidden);
    document.addEventListener("visibilitychange", update);
    return () => document.removeEventListener("visibilitychange", update);
  }, []);
  return visible;
}

/** Follows a stream, and connects again whenever it breaks. */
export function useStream(path: string, onUpdate: (update: Update) => void): Link {
  const [link, setLink] = useState<Link>({ server: "connecting", knownUntil: Date.now() });
  const handler = useRef(onUpdate);
  handler.current = onUpdate;
  // A browser allows six connections to a server, so hidden tabs give theirs up.
  const visible = useVisible();

  useEffect(() => {
    if (!visible) {
      setLink((last) => ({ ...last, server: "connecting" }));
      return;
    }
    const stop = new AbortController();
    (async () => {
      while (!stop.signal.aborted) {
        const server = await follow(path, stop.signal, (update) => {
          setLink((last) => linkAfter(last, update));
          handler.current(update);
        });
        if (!stop.signal.aborted) setLink((last) => ({ ...last, server }));
        await new Promise((resolve) => setTimeout(resolve, retryMs));
      }
    })();
    return () => stop.abort();
  }, [path, visible]);
  return link;
}
