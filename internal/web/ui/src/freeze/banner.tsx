import { useState } from "preact/hooks";
import { giveFreezeOrder } from "../api";
import { clock } from "../format";
import { Action } from "../parts/action";
import { Confirm } from "../parts/confirm";
import { Icon } from "../parts/icon";
import type { Freeze } from "../wire";
import { useFreezeRights } from "./rights";

/** One banner for the cluster and for each namespace, since an unfreeze lifts all of its freezes. */
export function FreezeBanners({ freezes }: { freezes: Freeze[] }) {
  return [...new Set(freezes.map((freeze) => freeze.namespace))].sort().map((namespace) => {
    const own = freezes.filter((freeze) => freeze.namespace === namespace);
    // A new key closes the dialog, so that it cannot lift a freeze that came while it was open.
    return <Banner key={[namespace, ...own.map(describe)].join()} namespace={namespace} freezes={own} />;
  });
}

const describe = (freeze: Freeze) => `${freeze.who}: ${freeze.reason}`;

function Banner({ namespace, freezes }: { namespace: string; freezes: Freeze[] }) {
  const [open, setOpen] = useState(false);
  const rights = useFreezeRights(namespace);
  return (
    <section class="freeze cold" aria-label="Freeze">
      <Icon name="frozen" />
      <div>
        {freezes.map((freeze) => (
          <p key={describe(freeze)}>
            <strong>{namespace ? `Namespace ${namespace}` : "The cluster"} is frozen</strong> by {freeze.who}
            {freeze.until && ` until ${clock(freeze.until)}`}: <bdi>{freeze.reason}</bdi>
            {freeze.letThrough && <small>This revision was let through by {freeze.letThrough}</small>}
          </p>
        ))}
      </div>
      <Action label="Unfreeze" icon="play" refusal={rights.unfreeze} onClick={() => setOpen(true)} />
      {open && (
        <Confirm
          title={namespace ? `Unfreeze namespace ${namespace}` : "Unfreeze the cluster"}
          verb="Unfreeze"
          facts={freezes.map((freeze, i) => [i ? "And by" : "Frozen by", describe(freeze)])}
          send={(reason) => giveFreezeOrder({ namespace, lift: true, minutes: 0, reason })}
          onClose={() => setOpen(false)}
        >
          <p>Held rollouts go on, and waiting templates start, unless {namespace ? "the cluster" : "their namespace"} is frozen too.</p>
        </Confirm>
      )}
    </section>
  );
}
