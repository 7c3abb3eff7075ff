import type { AnchorHTMLAttributes } from "preact";
import { useEffect, useState } from "preact/hooks";

export interface Route {
  /** The rollout's namespace/name, or undefined on the list. */
  rollout?: string;
  query: URLSearchParams;
}

function currentRoute(): Route {
  return { rollout: /^\/rollouts\/([^/]+\/[^/]+)$/.exec(location.pathname)?.[1], query: new URLSearchParams(location.search) };
}

export function useRoute(): Route {
  const [route, setRoute] = useState(currentRoute);
  useEffect(() => {
    const update = () => setRoute(currentRoute());
    addEventListener("popstate", update);
    return () => removeEventListener("popstate", update);
  }, []);
  return route;
}

export function navigate(address: string) {
  history.pushState(null, "", address);
  dispatchEvent(new PopStateEvent("popstate"));
  scrollTo(0, 0);
}

/** Changes part of the query without adding to the history. An empty value removes it. */
export function setQuery(changes: Record<string, string>) {
  const address = new URL(location.href);
  for (const [name, value] of Object.entries(changes)) {
    if (value) address.searchParams.set(name, value);
    else address.searchParams.delete(name);
  }
  history.replaceState(null, "", address);
  dispatchEvent(new PopStateEvent("popstate"));
}

/** A link within the dashboard. */
export function To({ href, ...rest }: Omit<AnchorHTMLAttributes<HTMLAnchorElement>, "role"> & { href: string }) {
  const onClick = (event: MouseEvent) => {
    if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(href);
  };
  return <a {...rest} href={href} onClick={onClick} />;
}
