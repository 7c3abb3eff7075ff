import { Card } from "../parts/card";
import type { Diff } from "../wire";

function Line({ text }: { text: string }) {
  if (text.startsWith("+")) return <ins class="good">{text}</ins>;
  if (text.startsWith("-")) return <del class="bad">{text}</del>;
  return text.startsWith("@") ? <span class="gap">⋯</span> : <span>{text}</span>;
}

export function TemplateDiff({ diff, changeCause }: { diff: Diff; changeCause?: string }) {
  const lines = diff.lines?.map((text, number) => ({ text, number }));
  return (
    <Card name="diff" title="Template changes" aside={diff.against && `Against ${diff.against}`}>
      {changeCause && <p class="change-cause">{changeCause}</p>}
      {lines ? (
        <pre>
          {lines.map(({ text, number }) => (
            <Line key={number} text={text} />
          ))}
        </pre>
      ) : (
        <p class="empty">{diff.note}</p>
      )}
    </Card>
  );
}
