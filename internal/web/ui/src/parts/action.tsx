import { useId, useRef } from "preact/hooks";
import { useOffline } from "../context";
import { sentence } from "../format";
import { useKeys } from "../keys";
import { Icon, type IconName } from "./icon";
import { Prose } from "./prose";

interface Props {
  label: string;
  icon: IconName;
  look?: "primary" | "danger";
  shortcut?: string;
  /** Why it is disabled, if it is. */
  refusal?: string;
  /** The Deployment that the order is for. */
  subject?: string;
  onClick: () => void;
}

/** A button that starts an order. When disabled it can still be focused, and says why. */
export function Action({ label, icon, look, shortcut, refusal, subject, onClick }: Props) {
  const why = useOffline() ?? refusal;
  const button = useRef<HTMLButtonElement>(null);
  const tip = useId();
  const press = () => {
    button.current?.focus();
    if (!why) onClick();
  };
  useKeys(shortcut ? { [shortcut]: press } : {});
  return (
    <span class="action">
      <button
        ref={button}
        type="button"
        class={`button ${look ?? ""}`}
        aria-disabled={why !== undefined}
        aria-describedby={why && tip}
        aria-keyshortcuts={shortcut}
        onClick={press}
      >
        <Icon name={icon} />
        {label}
      </button>
      {why && (
        <span id={tip} role="tooltip">
          <Prose text={sentence(why, subject)} />
        </span>
      )}
    </span>
  );
}
