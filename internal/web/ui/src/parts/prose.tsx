/** Shows a message of the command line's, with the commands that it quotes set as code. */
export function Prose({ text }: { text: string }) {
  const parts = text.split(/'((?:plimsoll|kubectl) [^']*)'/);
  return <>{parts.map((part, i) => (i % 2 ? <code key={part}>{part}</code> : part))}</>;
}
