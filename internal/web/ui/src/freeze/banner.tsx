import { useState } from "preact/hooks";
import { giveFreezeOrder } from "../api";
import { clock } from "../format";
import { Action } from "../parts/action";
import { Confirm } from "../parts/confirm";
import { Icon } from "../parts/icon";
import type { Freeze } from "../wire";
import { useFreezeRights } from "./rights";

export function FreezeBanner({ freeze }: { freeze: Freeze }) {
  const { namespace } = freeze;
  const [open, setOpen] = useState(false);
  const rights = useFreezeRights(namespace);
  return (
    <section class="freeze cold" aria-label="Freeze">
      <Icon name="frozen" />
      <p>
        <strong>{namespace ? `Namespace ${namespace}` : "The cluster"} is frozen</strong> by {freeze.who}
        {freeze.until && ` until ${clock(freeze.until)}`}: <bdi>{freeze.reason}</bdi>
        {freeze.letThrough && <small>This revision was let through by {freeze.letThrough}</small>}
      </p>
      <Action label="Unfreeze" icon="play" refusal={rights.unfreeze} onClick={() => setOpen(true)} />
      {open && (
        <Confirm
          title={namespace ? `Unfreeze namespace ${namespace}` : "Unfreeze the cluster"}
          verb="Unfreeze"
          facts={[
            ["Frozen by", freeze.who],
            ["Because", freeze.reason],
          ]}
          send={(reason) => giveFreezeOrder({ namespace, lift: true, minutes: 0, reason })}
          onClose={() => setOpen(false)}
        >
          <p>Held rollouts go on, and waiting templates start, unless another freeze covers them.</p>
        </Confirm>
      )}
    </section>
  );
}
