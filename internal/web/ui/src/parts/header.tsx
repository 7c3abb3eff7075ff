import { useContext, useState } from "preact/hooks";
import { ToastContext } from "../context";
import { useKeys } from "../keys";
import { To } from "../route";
import type { Link } from "../stream";
import { switchTheme } from "../theme";
import { LinkState } from "./connection";
import { Help } from "./help";
import { Icon, type IconName } from "./icon";
import { Badge } from "./tone";

function Tool({ icon, label, onClick }: { icon: IconName; label: string; onClick: () => void }) {
  return (
    <button type="button" class="tool" aria-label={label} title={label} onClick={onClick}>
      <Icon name={icon} />
    </button>
  );
}

export function Header({ link }: { link: Link }) {
  const { session } = link;
  const [help, setHelp] = useState(false);
  const toast = useContext(ToastContext);
  const copyLink = () => {
    const address = new URL(location.href);
    if (session) address.searchParams.set("server", session.server);
    navigator.clipboard.writeText(address.href).then(
      () => toast({ message: "Link copied. It opens in the reader's own dashboard, with their own rights." }),
      () => toast({ message: `The browser refused to copy ${address.href}` }),
    );
  };
  useKeys({ "?": () => setHelp(true), t: switchTheme, c: copyLink });
  return (
    <header class="bar">
      <To href="/" class="brand">
        <img src="/static/icon.svg" alt="Plimsoll" width="26" height="26" />
        <span aria-hidden="true">Plimsoll</span>
      </To>
      {session && (
        <span class="whose" title={session.server}>
          <strong>{session.context || session.server}</strong>
          {session.user && <span class="muted"> as {session.user}</span>}
        </span>
      )}
      {session?.readOnly && (
        <Badge tone="plain" icon="lock">
          Read-only
        </Badge>
      )}
      <LinkState link={link} />
      <Tool icon="link" label="Copy a link to this page" onClick={copyLink} />
      <Tool icon="theme" label="Switch between light and dark" onClick={switchTheme} />
      <Tool icon="keyboard" label="Keyboard shortcuts" onClick={() => setHelp(true)} />
      {help && <Help onClose={() => setHelp(false)} />}
    </header>
  );
}
