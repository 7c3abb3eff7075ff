import { useState } from "preact/hooks";
import { giveFreezeOrder } from "../api";
import { clock } from "../format";
import { Action } from "../parts/action";
import { Confirm } from "../parts/confirm";
import { Icon } from "../parts/icon";
import type { Freeze } from "../wire";
import { useFreezeRights } from "./rights";

/** One banner for the cluster, and one for each namespace. */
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
  const lifted = freezes.find((freeze) => !freeze.endWith);
  return (
    <section class="freeze cold" aria-label="Freeze">
      <Icon name="frozen" />
      <div>
        {freezes.map((freeze) => (
          <p key={describe(freeze)}>
            <strong>{namespace ? `Namespace ${namespace}` : "The cluster"} is frozen</strong> by {freeze.who}
            {freeze.until && ` until ${clock(freeze.until)}`}: <bdi>{freeze.reason}</bdi>
            {freeze.letThrough && <small>This revision was let through by {freeze.letThrough}</small>}
            {freeze.endWith && (
              <small>
                To end it, run <code>{freeze.endWith}</code>
              </small>
            )}
          </p>
        ))}
      </div>
      {lifted && <Action label="Unfreeze" icon="play" refusal={rights.unfreeze} onClick={() => setOpen(true)} />}
      {lifted && open && (
        <Confirm
          title={namespace ? `Unfreeze namespace ${namespace}` : "Unfreeze the cluster"}
          verb="Unfreeze"
          facts={[["Frozen by", describe(lifted)]]}
          send={(reason) => giveFreezeOrder({ namespace, lift: true, minutes: 0, reason })}
          onClose={() => setOpen(false)}
        >
          <p>Held rollouts go on, and waiting templates start, unless another freeze covers them.</p>
        </Confirm>
      )}
    </section>
  );
}
