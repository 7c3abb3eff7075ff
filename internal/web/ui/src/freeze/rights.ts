import { useEffect, useState } from "preact/hooks";
import { readFreezeRights } from "../api";
import { useOffline } from "../context";
import type { FreezeRights } from "../wire";

const unknown = "Your rights are being checked";

/** Why the user may not freeze or unfreeze a namespace, or with "" the cluster. */
export function useFreezeRights(namespace: string): FreezeRights {
  const [known, setKnown] = useState<{ namespace: string; rights: FreezeRights }>();
  const offline = useOffline();
  useEffect(() => {
    if (offline) return;
    let wanted = true;
    readFreezeRights(namespace)
      // Without an answer nothing is disabled: the API server still decides.
      .catch(() => ({}))
      .then((rights) => wanted && setKnown({ namespace, rights }));
    return () => {
      wanted = false;
    };
  }, [namespace, offline]);
  return known?.namespace === namespace ? known.rights : { freeze: unknown, unfreeze: unknown };
}
