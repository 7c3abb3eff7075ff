import type { ComponentChildren } from "preact";
import { useContext, useRef, useState } from "preact/hooks";
import type { Result } from "../api";
import { LinkContext, ToastContext, useOffline } from "../context";
import { Modal } from "./modal";
import { Prose } from "./prose";

interface Props {
  title: string;
  verb: string;
  danger?: boolean;
  /** What the order is for, as names and values. */
  facts?: [string, string][];
  children: ComponentChildren;
  send: (reason: string) => Promise<Result>;
  onClose: () => void;
}

/** Asks for a reason and sends an order. A refusal leaves the dialog open, with what was typed. */
export function Confirm({ title, verb, danger, facts = [], children, send, onClose }: Props) {
  const { session } = useContext(LinkContext);
  const toast = useContext(ToastContext);
  const offline = useOffline();
  const [reason, setReason] = useState("");
  const [sending, setSending] = useState(false);
  const [refusal, setRefusal] = useState<string>();
  const form = useRef<HTMLFormElement>(null);

  const submit = async (event: Event) => {
    event.preventDefault();
    if (sending || offline) return;
    setSending(true);
    const result = await send(reason);
    setSending(false);
    // The dialog may have been closed while the order was on its way.
    const open = form.current !== null;
    if (!result.ok && open) return setRefusal(result.message);
    toast(result.ok ? result : { message: `${title}: not confirmed.`, warnings: [result.message] });
    if (open) onClose();
  };
  const problem = offline ?? refusal;

  return (
    <Modal title={title} onClose={onClose}>
      <form ref={form} onSubmit={submit}>
        <dl class="facts">
          {[["Cluster", session?.context || session?.server], ...facts].map(([name, value]) => (
            <div key={`${name} ${value}`}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ))}
        </dl>
        {children}
        <label class="field">
          Reason
          <input
            name="reason"
            required
            autofocus
            autocomplete="off"
            pattern=".*\S.*"
            value={reason}
            onInput={(event) => setReason(event.currentTarget.value)}
          />
          <small>It goes on record{session?.user && `, with the name ${session.user}`}.</small>
        </label>
        {problem && (
          <p class="note bad" role="alert">
            <Prose text={problem} />
          </p>
        )}
        <footer>
          <button type="button" class="button" onClick={onClose}>
            {sending ? "Close" : "Cancel"}
          </button>
          <button
            type="submit"
            class={`button primary ${danger ? "danger" : ""}`}
            aria-disabled={sending || offline !== undefined}
          >
            {sending ? "Sending…" : verb}
          </button>
        </footer>
      </form>
    </Modal>
  );
}

/** One of a dialog's alternatives. */
export function Choice(props: { title: string; detail: string; refusal?: string; checked: boolean; onPick: () => void }) {
  return (
    <label class="choice">
      <input
        type="radio"
        name="choice"
        required
        disabled={props.refusal !== undefined}
        checked={props.checked}
        onChange={props.onPick}
      />
      <span>
        <strong>{props.title}</strong>
        <small>
          <Prose text={props.refusal ?? props.detail} />
        </small>
      </span>
    </label>
  );
}
