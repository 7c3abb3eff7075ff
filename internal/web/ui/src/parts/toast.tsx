import { useEffect } from "preact/hooks";
import { sentence } from "../format";
import type { Answer } from "../wire";
import { Prose } from "./prose";

const shownMs = 6000;

/** Says what an order did. One with warnings stays until it is dismissed. */
export function Toast({ answer, onDone }: { answer?: Answer; onDone: (none: undefined) => void }) {
  useEffect(() => {
    if (!answer || answer.warnings) return;
    const timer = setTimeout(() => onDone(undefined), shownMs);
    return () => clearTimeout(timer);
  }, [answer, onDone]);
  return (
    <output class="toast">
      {answer && <p>{answer.message}</p>}
      {answer?.warnings?.map((warning) => (
        <p key={warning}>
          <strong>Warning:</strong> <Prose text={sentence(warning)} />
        </p>
      ))}
      {answer?.warnings && (
        <button type="button" class="button" onClick={() => onDone(undefined)}>
          Dismiss
        </button>
      )}
    </output>
  );
}
