import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { isLive, type Link } from "./stream";
import type { Answer } from "./wire";

export const LinkContext = createContext<Link>({ server: "connecting", knownUntil: 0 });

/** Shows a message at the foot of the page. */
export const ToastContext = createContext((_answer: Answer) => {});

export const useNow = () => useContext(LinkContext).knownUntil;

/** Why no order can be given now, if none can. */
export function useOffline(): string | undefined {
  return isLive(useContext(LinkContext)) ? undefined : "The page is not connected, so what it shows may be out of date.";
}
