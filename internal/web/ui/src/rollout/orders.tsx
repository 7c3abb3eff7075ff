import { useState } from "preact/hooks";
import { giveOrder } from "../api";
import { sentence } from "../format";
import { FreezeButton } from "../freeze/button";
import { Action } from "../parts/action";
import { Choice, Confirm } from "../parts/confirm";
import type { Offer, Pin, Rollout } from "../wire";
import { wording } from "./wording";

/** The order that the rollout waits for, which gets the one filled button. */
function isAwaited(offer: Offer, rollout: Rollout) {
  return rollout.row.group === "waiting" && (offer.kind === "resume" || (offer.kind === "promote" && !offer.plain));
}

export function Orders({ rollout }: { rollout: Rollout }) {
  // The dialog keeps the rollout as it was when the button was pressed, whatever arrives later.
  const [asked, setAsked] = useState<{ offer: Offer; seen: Rollout }>();
  return (
    <div class="actions">
      {rollout.offers.map((offer) => {
        const { label, icon, shortcut } = wording[offer.kind];
        return (
          <Action
            key={shortcut ?? label}
            label={label}
            icon={icon}
            shortcut={shortcut}
            look={isAwaited(offer, rollout) ? "primary" : offer.kind === "abort" ? "danger" : undefined}
            refusal={offer.refusal}
            subject={rollout.row.name}
            onClick={() => setAsked({ offer, seen: rollout })}
          />
        );
      })}
      <FreezeButton namespace={rollout.row.namespace} />
      {asked && <OrderDialog {...asked} current={rollout.pin} onClose={() => setAsked(undefined)} />}
    </div>
  );
}

function OrderDialog({ offer, seen, current, onClose }: { offer: Offer; seen: Rollout; current: Pin; onClose: () => void }) {
  const { label, danger, detail, forms } = wording[offer.kind];
  const { row, pin } = seen;
  // The stronger form is never chosen for the user.
  const [full, setFull] = useState(offer.plain ? undefined : false);

  const facts: [string, string][] = [
    ["Deployment", row.key],
    ["Revision", `${row.revision}, attempt ${pin.attempt}`],
  ];
  const images = seen.revisions?.find((revision) => revision.hash === pin.revision)?.images;
  if (images) facts.push(["Images", images.join(", ")]);
  if (offer.kind === "promote") facts.push(["Step", `${pin.step}: ${seen.shown?.steps?.[pin.step - 1]?.action ?? ""}`]);
  if (offer.toLabel) facts.push(["Back to", offer.toLabel]);

  return (
    <Confirm
      title={`${label} ${row.name}`}
      verb={label}
      danger={danger}
      facts={facts}
      send={(reason) => giveOrder(row.key, { kind: offer.kind, pin, full: full === true, to: offer.to, reason })}
      onClose={onClose}
    >
      <p>{detail}</p>
      {forms && (
        <Choice
          {...forms.plain}
          refusal={offer.plain && sentence(offer.plain, row.name)}
          checked={full === false}
          onPick={() => setFull(false)}
        />
      )}
      {forms && (
        <Choice
          {...forms.full}
          refusal={offer.full && sentence(offer.full, row.name)}
          checked={full === true}
          onPick={() => setFull(true)}
        />
      )}
      {(current.attempt !== pin.attempt || current.uid !== pin.uid) && (
        <p class="note warn" role="alert">
          Another attempt has started since you opened this. The order is for attempt {pin.attempt} only, and will be refused.
        </p>
      )}
    </Confirm>
  );
}
