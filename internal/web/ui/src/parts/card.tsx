import type { ComponentChildren } from "preact";

export function Card(props: { name: string; title: string; aside?: ComponentChildren; children: ComponentChildren }) {
  return (
    <section class={`card ${props.name}`} aria-label={props.title}>
      <header>
        <h2>{props.title}</h2>
        {props.aside && <span class="muted">{props.aside}</span>}
      </header>
      {props.children}
    </section>
  );
}
