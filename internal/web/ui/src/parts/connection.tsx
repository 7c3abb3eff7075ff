import { clock, sentence } from "../format";
import { isLive, type Link } from "../stream";
import { Icon } from "./icon";
import { Prose } from "./prose";

export function LinkState({ link }: { link: Link }) {
  if (isLive(link)) return <span class="link-state good">Live</span>;
  if (link.server === "locked") return <span class="link-state plain">Locked</span>;
  if (link.server === "lost" || link.cluster?.state === "lost") return <span class="link-state bad">Offline</span>;
  return <span class="link-state plain">Connecting</span>;
}

/** Says that the page below it is out of date. */
export function LinkBanner({ link }: { link: Link }) {
  const serverLost = link.server === "lost";
  if (!serverLost && link.cluster?.state !== "lost") return null;
  return (
    <div class="alarm" role="alert">
      <Icon name="unplugged" />
      <p>
        <strong>{serverLost ? "Lost the dashboard's server." : "Lost the cluster."}</strong> This is how things stood at{" "}
        <time dateTime={new Date(link.knownUntil).toISOString()}>{clock(link.knownUntil)}</time>. Trying again every second.
        <small>
          <Prose text={serverLost ? "If 'plimsoll dashboard' has ended, run it again." : sentence(link.cluster?.error ?? "")} />
        </small>
      </p>
    </div>
  );
}

/** Warns of a shared link that was made for another cluster, which may well have a rollout of the same name. */
export function OtherClusterBanner({ link, server }: { link: Link; server: string | null }) {
  if (!server || !link.session || server === link.session.server) return null;
  return (
    <div class="alarm other-cluster" role="alert">
      <Icon name="alert" />
      <p>
        <strong>This link may be for another cluster.</strong>
        <small>
          It was made for {server}, and this dashboard shows {link.session.server}.
        </small>
      </p>
    </div>
  );
}
