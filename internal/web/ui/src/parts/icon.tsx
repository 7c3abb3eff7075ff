const ring = "M8 1.75a6.25 6.25 0 1 0 0 12.5 6.25 6.25 0 0 0 0-12.5";

const paths = {
  alert: "M8 2.2 14.3 13.4H1.7zM8 6.5v3M8 11.5v.01",
  back: "M9.5 3.5 5 8l4.5 4.5",
  check: "M3.2 8.5 6.5 11.7 12.8 4.7",
  cross: "M4 4l8 8M12 4l-8 8",
  forward: "M2.5 8h10.5M9 4l4 4-4 4",
  frozen: "M8 1.5v13M2.4 4.75l11.2 6.5M2.4 11.25l11.2-6.5M6.3 2.4 8 4l1.7-1.6M6.3 13.6 8 12l1.7 1.6",
  healthy: `${ring}M5.4 8.2l1.8 1.8 3.4-3.7`,
  keyboard: "M1.75 4h12.5v8.5H1.75zM4.5 6.7v.01M7 6.7v.01M9.3 6.7v.01M11.6 6.7v.01M5.3 9.8h5.4",
  link: "M6.6 9.4l2.8-2.8M7.3 4.4l1-1a3 3 0 0 1 4.3 4.3l-1 1M8.7 11.6l-1 1a3 3 0 0 1-4.3-4.3l1-1",
  lock: "M3.5 7.2h9v6.6h-9zM5.5 7.2V5a2.5 2.5 0 0 1 5 0v2.2",
  pause: "M5.7 3.5v9M10.3 3.5v9",
  person: "M8 2.2a2.7 2.7 0 1 0 0 5.4 2.7 2.7 0 0 0 0-5.4M2.8 13.8a5.3 4.2 0 0 1 10.4 0",
  play: "M4.8 3l8 5-8 5z",
  retry: "M13 8a5 5 0 1 1-1.6-3.7L13 5.8M13 2.5v3.3H9.7",
  running: `${ring}M5 8h5.7M8.4 5.5 10.9 8l-2.5 2.5`,
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9M10.4 10.4l3.3 3.3",
  stop: "M5.5 2h5L14 5.5v5L10.5 14h-5L2 10.5v-5zM5.5 8h5",
  theme: "M13.5 9.6A5.8 5.8 0 0 1 6.4 2.5a5.8 5.8 0 1 0 7.1 7.1",
  undo: "M5.5 3 2.5 6l3 3M2.5 6h7.3a3.6 3.6 0 0 1 0 7.2H6.5",
  unplugged: "M2 2l12 12M4.3 6.2a3.2 3.2 0 0 0 .4 6.3h5.5M7.2 3.6a4 4 0 0 1 4.8 3.3 2.8 2.8 0 0 1 1.9 4.2",
};

export type IconName = keyof typeof paths;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={paths[name]} />
    </svg>
  );
}
