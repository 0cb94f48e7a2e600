// How a Batch's cases stand, as a bar and in words.
import { looks } from "../runs";
import type { Counts } from "./useBatch";

const ENDS = ["succeeded", "failed", "indeterminate", "cancelled"] as const;

export function Tally({ counts, brief }: { counts: Counts; brief?: boolean }) {
  const ended = counts.cases - counts.unfinished;
  const present = ENDS.filter((state) => counts[state] > 0);
  const number = (cases: number) => cases.toLocaleString("en");
  return (
    <div className={brief ? "row" : "stack batch-tally"}>
      <div
        className="batch-bar"
        role="progressbar"
        aria-label="Cases that have ended"
        aria-valuemax={counts.cases}
        aria-valuenow={ended}
      >
        {present.map((state) => (
          <i
            key={state}
            className={`tone-${looks[state].tone}`}
            style={{ width: `${(100 * counts[state]) / counts.cases}%` }}
          />
        ))}
      </div>
      {brief ? (
        <span className="muted small batch-count">
          {number(counts.succeeded)} of {number(counts.cases)}
        </span>
      ) : (
        <ul className="plain-list row wrap">
          {present.map((state) => (
            <li key={state} className={`tone-${looks[state].tone}`}>
              <strong>{number(counts[state])}</strong> {state}
            </li>
          ))}
          {counts.unfinished > 0 && (
            <li>
              <strong>{number(counts.unfinished)}</strong> to go
            </li>
          )}
        </ul>
      )}
    </div>
  );
}
