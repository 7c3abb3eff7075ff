import { useEffect } from "preact/hooks";
import { sentence } from "../format";
import { FreezeBanners } from "../freeze/banner";
import { useKeys } from "../keys";
import { Blank } from "../parts/blank";
import { Card } from "../parts/card";
import { Icon } from "../parts/icon";
import { Prose } from "../parts/prose";
import { StateBadge } from "../parts/tone";
import { navigate, To } from "../route";
import type { Problem, Rollout } from "../wire";
import { Attempts } from "./attempts";
import { Chart } from "./chart";
import { Checks } from "./checks";
import { TemplateDiff } from "./diff";
import { Figures } from "./figures";
import { Orders } from "./orders";
import { Revisions } from "./revisions";
import { Steps } from "./steps";
import { Timeline } from "./timeline";
import { EarlierAttempt, Why } from "./why";

export interface RolloutView {
  rollout?: Rollout;
  problem?: Problem;
}

export function RolloutPage({ rollout, problem }: RolloutView) {
  useKeys({ g: () => navigate("/") });
  const title = rollout ? `${rollout.row.name} · ${rollout.row.state}` : "No rollout";
  useEffect(() => {
    document.title = `${title} · Plimsoll`;
  }, [title]);

  if (!rollout) {
    const back = (
      <To href="/" class="button">
        All rollouts
      </To>
    );
    return (
      <Blank
        icon={problem?.missing ? "search" : "alert"}
        title={problem?.missing ? "No such rollout" : "Cannot read this rollout"}
        action={back}
      >
        <Prose text={sentence(problem?.message ?? "")} />
      </Blank>
    );
  }

  const { row, shown } = rollout;
  const earlier = shown?.current === false;
  return (
    <>
      <nav class="crumbs" aria-label="Breadcrumbs">
        <To href="/">
          <Icon name="back" />
          Rollouts
        </To>
        /<To href={`/?namespace=${row.namespace}`}>{row.namespace}</To>
      </nav>
      <div class="heading">
        <div class="title">
          <h1>{row.name}</h1>
          <StateBadge group={row.group} state={row.state} />
        </div>
        <Orders rollout={rollout} />
      </div>
      {problem && (
        <p class="note bad" role="alert">
          <strong>This page is out of date.</strong> <Prose text={sentence(problem.message)} />
        </p>
      )}
      <FreezeBanners freezes={row.freezes ?? []} />
      {earlier ? <EarlierAttempt attempt={shown.attempt} rolloutKey={row.key} /> : <Why why={rollout.why} group={row.group} />}
      <div class="columns">
        <div>
          <Card
            name="traffic"
            title="Traffic and pods"
            aside={shown && `Attempt ${shown.attempt.number} · ${shown.attempt.revision}`}
          >
            {!earlier && row.progress && <Figures progress={row.progress} />}
            {shown?.points ? (
              <Chart shown={shown} points={shown.points} />
            ) : (
              <p class="empty">
                {shown
                  ? "The weights of this attempt are not on record."
                  : "The next change to the pod template starts a rollout, which is drawn here as it runs."}
              </p>
            )}
            {!earlier && <Revisions revisions={rollout.revisions ?? []} series={shown?.series ?? []} />}
          </Card>
          {shown && <Checks checks={shown.checks ?? []} />}
          {shown && <TemplateDiff diff={shown.diff} changeCause={shown.attempt.changeCause} />}
        </div>
        <div>
          {shown?.steps && <Steps steps={shown.steps} />}
          {shown && <Timeline shown={shown} />}
          <Attempts rollout={rollout} />
        </div>
      </div>
    </>
  );
}
