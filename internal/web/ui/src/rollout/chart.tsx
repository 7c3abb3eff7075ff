import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useNow } from "../context";
import { clock, percent, span } from "../format";
import type { Point, Shown } from "../wire";
import { scale, stairs, timeTicks } from "./geometry";

const left = 40;
const weightPanel = { top: 30, bottom: 160 };
const podsPanel = { top: 220, bottom: 310 };
const height = 334;

function useWidth() {
  const ref = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(600);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => entry && setWidth(entry.contentRect.width));
    if (ref.current) observer.observe(ref.current);
    return () => observer.disconnect();
  }, []);
  return { ref, width };
}

function Grid({ values, y, right, unit }: { values: number[]; y: (value: number) => number; right: number; unit: string }) {
  return (
    <>
      {values.map((value) => (
        <g key={value}>
          <path class="grid" d={`M${left} ${y(value)}H${right}`} />
          <text x={left - 8} y={y(value) + 4} text-anchor="end">
            {value}
            {unit}
          </text>
        </g>
      ))}
    </>
  );
}

/** The set and the actual weight over time, above each revision's available pods. */
export function Chart({ shown, points }: { shown: Shown; points: Point[] }) {
  const { ref, width } = useWidth();
  const now = useNow();
  const [picked, setPicked] = useState<number>();
  const series = shown.series ?? [];

  const times = points.map((point) => Date.parse(point.at));
  const start = times[0] ?? now;
  const last = Math.max(times.at(-1) ?? now, shown.growing ? now : 0);
  // The last point gets a little room, or it would have no width.
  const length = Math.max(last - start, 2000) * 1.03;
  const right = width - 6;
  const x = scale(start, start + length, left, right);
  const xs = times.map(x);

  const mostPods = 2 * Math.ceil(Math.max(1, ...points.flatMap((point) => point.pods)) / 2);
  const yWeight = scale(0, 100, weightPanel.bottom, weightPanel.top);
  const yPods = scale(0, mostPods, podsPanel.bottom, podsPanel.top);
  const line = (y: (point: Point) => number) => stairs(xs, points.map(y), right);
  const actual = line((point) => yWeight(point.actual));

  const index = Math.min(picked ?? points.length, points.length - 1);
  const point = points[index];
  const onPointerMove = (event: PointerEvent) => {
    const at = event.clientX - (ref.current?.getBoundingClientRect().left ?? 0);
    setPicked(
      Math.max(
        0,
        xs.findLastIndex((pointX) => pointX <= at),
      ),
    );
  };
  const orders = (shown.actions ?? [])
    .map((action) => ({ ...action, x: x(Date.parse(action.at)) }))
    .filter((order) => order.x >= left && order.x <= right);

  return (
    <div class="chart" ref={ref} onPointerMove={onPointerMove} onPointerLeave={() => setPicked(undefined)}>
      <p class="legend weights">
        <strong>
          Weight<span> of the new revision</span>
        </strong>
        <span class="key new">actual {point && <b>{percent(point.actual)}</b>}</span>
        <span class="key set">set {point && <b>{percent(point.set)}</b>}</span>
      </p>
      <p class="legend pods">
        <strong>Available pods</strong>
        {series.map((one, i) => (
          <span key={one.hash} class={`key ${one.part}`}>
            {one.label}: <b>{point?.pods[i]}</b>
          </span>
        ))}
      </p>
      <svg width={width} height={height} role="img" aria-label="Weights and pods over time">
        <Grid values={[0, 50, 100]} y={yWeight} right={right} unit="%" />
        <Grid values={[0, mostPods / 2, mostPods]} y={yPods} right={right} unit="" />
        {timeTicks(length, width / 90).map((offset) => (
          <text key={offset} x={x(start + offset)} y={height - 4} text-anchor={x(start + offset) > right - 24 ? "end" : "middle"}>
            {span(offset)}
          </text>
        ))}
        {orders.map((order, i) => (
          <g key={order.at + order.kind} class="order">
            <path d={`M${order.x} ${weightPanel.top}V${weightPanel.bottom}M${order.x} ${podsPanel.top}V${podsPanel.bottom}`} />
            {order.x - (orders[i - 1]?.x ?? -100) > 60 && (
              <text x={Math.min(order.x, right - 24)} y={weightPanel.bottom + 14} text-anchor="middle">
                {order.kind}
              </text>
            )}
          </g>
        ))}
        <path class="area new" d={`${actual}V${weightPanel.bottom}H${left}Z`} />
        <path class="line new actual" d={actual} />
        <path class="line set" d={line((one) => yWeight(one.set))} />
        {series.map((one, i) => (
          <path key={one.hash} class={`line pods ${one.part}`} d={line((at) => yPods(at.pods[i] ?? 0))} />
        ))}
        {picked !== undefined && point && (
          <g class="cursor">
            <path
              d={`M${xs[index]} ${weightPanel.top}V${weightPanel.bottom}M${xs[index]} ${podsPanel.top}V${podsPanel.bottom}`}
            />
            <text x={Math.min((xs[index] ?? 0) + 6, right - 76)} y={weightPanel.top + 14}>
              {clock(point.at)}
            </text>
          </g>
        )}
      </svg>
      <input
        class="unseen"
        type="range"
        aria-label="Moment in the chart"
        aria-valuetext={point && `${clock(point.at)}: set ${percent(point.set)}, actual ${percent(point.actual)}`}
        max={points.length - 1}
        value={index}
        onInput={(event) => setPicked(event.currentTarget.valueAsNumber)}
        onBlur={() => setPicked(undefined)}
      />
    </div>
  );
}
