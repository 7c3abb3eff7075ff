import { useContext, useState } from "preact/hooks";
import { giveFreezeOrder } from "../api";
import { LinkContext } from "../context";
import { sentence } from "../format";
import { Action } from "../parts/action";
import { Choice, Confirm } from "../parts/confirm";
import { useFreezeRights } from "./rights";

const lengths: [minutes: number, label: string][] = [
  [0, "Until it is lifted"],
  [30, "30 minutes"],
  [120, "2 hours"],
  [480, "8 hours"],
  [1440, "24 hours"],
];

/** Freezes the namespace in view, if there is one, or the cluster. */
export function FreezeButton({ namespace }: { namespace: string }) {
  const [open, setOpen] = useState(false);
  const here = useFreezeRights(namespace).freeze;
  const everywhere = useFreezeRights("").freeze;
  const readOnly = useContext(LinkContext).session?.readOnly;
  const hint = namespace || readOnly || !here ? here : `${here}. To freeze one namespace, choose it first`;
  return (
    <>
      <Action label="Freeze" icon="frozen" shortcut="f" refusal={everywhere && hint} onClick={() => setOpen(true)} />
      {open && <FreezeDialog namespace={namespace} here={here} everywhere={everywhere} onClose={() => setOpen(false)} />}
    </>
  );
}

function FreezeDialog(props: { namespace: string; here?: string; everywhere?: string; onClose: () => void }) {
  const [namespace, setNamespace] = useState(props.namespace);
  const [minutes, setMinutes] = useState(0);
  return (
    <Confirm
      title="Freeze rollouts"
      verb={namespace ? "Freeze the namespace" : "Freeze the cluster"}
      send={(reason) => giveFreezeOrder({ namespace, lift: false, minutes, reason })}
      onClose={props.onClose}
    >
      <p>Running rollouts hold, and new templates wait. Weights still follow lost pods, and checks, abort and undo still work.</p>
      {props.namespace && (
        <Choice
          title={`Namespace ${props.namespace}`}
          detail="Every rollout in it."
          refusal={props.here && sentence(props.here)}
          checked={namespace !== ""}
          onPick={() => setNamespace(props.namespace)}
        />
      )}
      <Choice
        title="The whole cluster"
        detail="Every rollout in every namespace."
        refusal={props.everywhere && sentence(props.everywhere)}
        checked={namespace === ""}
        onPick={() => setNamespace("")}
      />
      <label class="field">
        For how long
        <select name="minutes" value={minutes} onChange={(event) => setMinutes(Number(event.currentTarget.value))}>
          {lengths.map(([value, label]) => (
            <option key={value} value={value}>
              {label}
            </option>
          ))}
        </select>
      </label>
    </Confirm>
  );
}
