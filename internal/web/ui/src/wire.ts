// Code generated from internal/web/wire by `make generate`. DO NOT EDIT.

export type Kind = "promote" | "pause" | "resume" | "abort" | "retry" | "undo" | "letThrough";

export interface Pin {
  /** UID is the Deployment's. One that is made again counts its attempts afresh. */
  uid: string;
  revision: string;
  attempt: number;
  step: number;
}

export interface Offer {
  kind: Kind;
  /** Refusal says why the order cannot be given in any form. */
  refusal?: string;
  /** Plain says why it cannot be given without Full, and Full why it cannot with it. */
  plain?: string;
  full?: string;
  /** To and ToLabel name the revision that an undo goes back to. */
  to?: string;
  toLabel?: string;
}

export interface Order {
  kind: Kind;
  pin: Pin;
  /** Full is --full for promote and undo, and --force for abort. */
  full: boolean;
  to?: string;
  reason: string;
}

export interface FreezeOrder {
  /** Namespace is empty for the cluster. */
  namespace: string;
  lift: boolean;
  /** Minutes is how long a freeze lasts; 0 is until it is lifted. */
  minutes: number;
  reason: string;
}

export interface FreezeRights {
  freeze?: string;
  unfreeze?: string;
}

export interface Answer {
  message: string;
  /** Warnings say why the order may not have the effect that the user expects. */
  warnings?: string[];
}

export interface Rollout {
  row: Row;
  why: Why;
  /** Pin is what an order must send back. */
  pin: Pin;
  offers: Offer[];
  revisions?: Revision[];
  /** Attempts lists those on record, newest first. */
  attempts?: Attempt[];
  /** Shown is the attempt that was asked for, or else the current one. It is absent if there is no record of that. */
  shown?: Shown;
}

export interface Why {
  summary: string;
  next?: string;
  causes?: string[];
  warnings?: string[];
}

export interface Revision {
  hash: string;
  number: number;
  role: string;
  images?: string[];
  desired: number;
  available: number;
  weight: number;
}

export interface Attempt {
  number: number;
  hash: string;
  revision: string;
  /** Outcome is empty while it runs. */
  outcome: string;
  cause?: string;
  changeCause?: string;
  images?: string[];
  started: string;
  ended?: string;
}

export interface Shown {
  attempt: Attempt;
  /** Current means that it is the attempt of the Deployment's template. */
  current: boolean;
  /** Growing means that the last point holds until now. */
  growing: boolean;
  points?: Point[];
  series?: Series[];
  steps?: Step[];
  checks?: Check[];
  actions?: Action[];
  diff: Diff;
  /** Omitted says what the record has dropped to stay small. */
  omitted?: string;
}

export interface Point {
  at: string;
  set: number;
  actual: number;
  /** Pods has the available pods of each Series. */
  pods: number[];
}

export interface Series {
  hash: string;
  label: string;
  part: Part;
}

export type Part = "new" | "stable" | "other";

export interface Step {
  action: string;
  state: StepState;
  started?: string;
  ended?: string;
}

export type StepState = "done" | "now" | "stopped" | "skipped" | "ahead";

export interface Check {
  name: string;
  /** Step is 0 in the background. */
  step: number;
  verdict: string;
  dryRun: boolean;
  samples?: Sample[];
}

export interface Sample {
  at: string;
  result: string;
  message: string;
  decisive: boolean;
}

export interface Action {
  at: string;
  kind: string;
  detail?: string;
  who?: string;
  reason?: string;
}

export interface Diff {
  against?: string;
  /** Lines are those of a unified diff, without its header. */
  lines?: string[];
  /** Note says why there are none. */
  note?: string;
}

export interface Update {
  session: Session;
  cluster: Cluster;
  /** List or Rollout is set when it has changed. */
  list?: ListChange;
  rollout?: Rollout;
  /** Problem says why the rollout cannot be read. */
  problem?: Problem;
}

export interface Session {
  context: string;
  server: string;
  user: string;
  /** Namespace is empty if all are watched. */
  namespace: string;
  readOnly: boolean;
}

export interface Cluster {
  state: ClusterState;
  error?: string;
  /** Heard is when a cluster that is lost last answered, if it ever did. */
  heard?: string;
}

export type ClusterState = "connecting" | "live" | "lost";

export interface Problem {
  message: string;
  /** Missing means that there is no such rollout. */
  missing: boolean;
}

export interface ListChange {
  /** Whole means that Rows replaces the list. */
  whole: boolean;
  rows?: Row[];
  /** Removed holds keys. */
  removed?: string[];
}

export type Group = "attention" | "waiting" | "running" | "frozen" | "rest";

export interface Row {
  /** Key is namespace/name. */
  key: string;
  namespace: string;
  name: string;
  group: Group;
  /** State is the phase, or a word that says more. */
  state: string;
  message?: string;
  since?: string;
  revision: string;
  /** Images is known only while an attempt is being recorded. */
  images?: string[];
  /** Progress is set while an attempt runs, and after an abort. */
  progress?: Progress;
  freezes?: Freeze[];
}

export interface Progress {
  step: number;
  steps: number;
  set: number;
  actual: number;
  aborted?: boolean;
  /** Cap says why Actual is below Set. */
  cap?: string;
}

export interface Freeze {
  /** Namespace is empty for the cluster's. */
  namespace: string;
  who: string;
  reason: string;
  until?: string;
  /** LetThrough says who let this rollout through, and why. */
  letThrough?: string;
  /** EndWith is the command that ends a freeze which an unfreeze leaves in force. */
  endWith?: string;
}
