// What the server says is wrong with one part, in a line or two beside it.
import type { Diagnostic } from "../../api";
import { Prose } from "../../ui";

const MOST = 3;

export function Faults({ faults }: { faults: Diagnostic[] }) {
  if (faults.length === 0) return null;
  return (
    <ul className="rp-faults plain-list" aria-label="Problems">
      {faults.slice(0, MOST).map((fault, index) => (
        <li key={index}>
          <Prose text={fault.message} />. {fault.help && <Prose text={fault.help} />}
        </li>
      ))}
      {faults.length > MOST && <li>And {faults.length - MOST} more.</li>}
    </ul>
  );
}
