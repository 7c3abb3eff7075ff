import type { ComponentChildren } from "preact";
import { Icon, type IconName } from "./icon";
import type { Tone } from "./tone";

/** Stands where there is nothing to show, and says what to do. */
export function Blank(props: {
  icon: IconName;
  tone?: Tone;
  title: string;
  children: ComponentChildren;
  action?: ComponentChildren;
}) {
  return (
    <section class={`blank ${props.tone ?? "plain"}`}>
      <Icon name={props.icon} />
      <h2>{props.title}</h2>
      <p>{props.children}</p>
      {props.action}
    </section>
  );
}

export function Loading() {
  return (
    <section class="loading" aria-busy="true">
      <p>Reading the cluster…</p>
      <div />
      <div />
      <div />
    </section>
  );
}
