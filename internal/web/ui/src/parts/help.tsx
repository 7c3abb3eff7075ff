import { Modal } from "./modal";

const shortcuts: [keys: string, does: string][] = [
  ["/", "Search"],
  ["j k", "Next and previous rollout, or attempt"],
  ["Enter", "Open it"],
  ["g", "Go to the list"],
  ["p", "Promote"],
  ["h", "Pause or resume"],
  ["a", "Abort"],
  ["r", "Retry"],
  ["u", "Undo"],
  ["f", "Freeze"],
  ["c", "Copy a link"],
  ["t", "Light or dark"],
];

export function Help({ onClose }: { onClose: () => void }) {
  return (
    <Modal title="Keyboard shortcuts" onClose={onClose}>
      <dl class="shortcuts">
        {shortcuts.map(([keys, does]) => (
          <div key={keys}>
            <dt>
              {keys.split(" ").map((key) => (
                <kbd key={key}>{key}</kbd>
              ))}
            </dt>
            <dd>{does}</dd>
          </div>
        ))}
      </dl>
      <footer>
        <span class="muted">Every order asks first.</span>
        <button type="button" class="button" onClick={onClose}>
          Close
        </button>
      </footer>
    </Modal>
  );
}
