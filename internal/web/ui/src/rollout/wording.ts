import type { IconName } from "../parts/icon";
import type { Kind } from "../wire";

interface Form {
  title: string;
  detail: string;
}

interface Wording {
  label: string;
  icon: IconName;
  shortcut?: string;
  danger?: boolean;
  detail: string;
  /** The two forms of an order that has --full or --force. */
  forms?: { plain: Form; full: Form };
}

export const wording: Record<Kind, Wording> = {
  promote: {
    label: "Promote",
    icon: "forward",
    shortcut: "p",
    detail: "Traffic moves only as the new revision's pods become available.",
    forms: {
      plain: { title: "End this step", detail: "Go on to the next. A step of analysis ends without its verdict." },
      full: { title: "Skip every remaining step", detail: "No more pauses, and no more analysis." },
    },
  },
  pause: {
    label: "Pause",
    icon: "pause",
    shortcut: "h",
    detail: "The rollout holds where it is until it is resumed. Traffic still moves away from a revision that loses pods.",
  },
  resume: { label: "Resume", icon: "play", shortcut: "h", detail: "The rollout goes on. This does not end a pause step." },
  abort: {
    label: "Abort",
    icon: "stop",
    shortcut: "a",
    danger: true,
    detail: "Traffic returns to the stable revision. This one stays aborted until a retry or a new template.",
    forms: {
      plain: { title: "As fast as stable has pods", detail: "Stable never gets more than it can carry." },
      full: { title: "At once", detail: "Take all traffic from the canary now, even if that overloads stable." },
    },
  },
  retry: {
    label: "Retry",
    icon: "retry",
    shortcut: "r",
    detail: "The revision starts again from its first step. Approvals, timers and results of checks are not kept.",
  },
  undo: {
    label: "Undo",
    icon: "undo",
    shortcut: "u",
    danger: true,
    detail:
      "The earlier template goes back on the Deployment. If that comes from Git, revert there too, or the next sync undoes this.",
    forms: {
      plain: {
        title: "Follow the policy",
        detail: "Going back to stable runs no steps. An older revision may have to run them.",
      },
      full: { title: "With no steps", detail: "Traffic moves as soon as the revision has pods." },
    },
  },
  letThrough: {
    label: "Let through",
    icon: "running",
    detail: "This one revision rolls out in spite of the freeze. Everything else stays held.",
  },
};
