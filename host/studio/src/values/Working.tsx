// Checks, traces and evidence: the values that show how a result was reached.
import { BookOpen } from "lucide-react";
import { useState } from "react";
import { Button, count } from "../ui";
import type { Check } from "./checks";
import { rounded, withUnit } from "./format";
import { Verdict } from "./Inline";

const STEPS_AT_ONCE = 50;

export function CheckView({ check }: { check: Check }) {
  // The bar has room beyond the limit, so that one can see by how much it fails.
  const full = Math.max(1.25, check.utilization);
  return (
    <div className={`value-check tone-${check.passed ? "success" : "danger"}`}>
      <div className="row wrap">
        <Verdict check={check} />
        <span>{withUnit(`${rounded(check.demand)} / ${rounded(check.capacity)}`, check.unit)}</span>
        {check.clause && <span className="muted">{check.clause}</span>}
      </div>
      <div className="value-meter" aria-hidden>
        <span style={{ width: `${(100 * check.utilization) / full}%` }} />
        <i style={{ left: `${100 / full}%` }} />
      </div>
    </div>
  );
}

interface Quantity {
  symbol: string;
  value: number;
  unit?: string;
}

export interface Trace {
  steps: { step_key: string; description?: string; formula: string; values: Quantity[]; result: Quantity }[];
}

const amount = ({ value, unit }: Quantity) => withUnit(rounded(value), unit);

export function TraceView({ trace: { steps } }: { trace: Trace }) {
  const [shown, setShown] = useState(STEPS_AT_ONCE);
  if (steps.length === 0) return <span className="muted">No steps</span>;
  return (
    <div className="stack tight">
      <ol className="value-trace">
        {steps.slice(0, shown).map((step) => (
          <li key={step.step_key}>
            {step.description && <div className="muted small">{step.description}</div>}
            <div className="mono">
              {step.result.symbol} = {step.formula} = <strong>{amount(step.result)}</strong>
            </div>
            {step.values.length > 0 && (
              <div className="muted small">
                where {step.values.map((given) => `${given.symbol} = ${amount(given)}`).join(", ")}
              </div>
            )}
          </li>
        ))}
      </ol>
      {steps.length > shown && (
        <div>
          <Button small onClick={() => setShown(2 * shown)}>
            Show more of {count(steps.length, "step")}
          </Button>
        </div>
      )}
    </div>
  );
}

export interface Evidence {
  source: string;
  locator?: string;
  excerpt?: string;
  url?: string;
}

export function EvidenceView({ evidence: { source, locator, excerpt, url } }: { evidence: Evidence }) {
  return (
    <div className="value-evidence">
      <BookOpen />
      <div className="stack tight">
        <div>
          <strong>{source}</strong>
          {locator && <span className="muted"> · {locator}</span>}
        </div>
        {excerpt && <blockquote>{excerpt}</blockquote>}
        {url && /^https?:\/\//i.test(url) ? (
          <a href={url} target="_blank" rel="noreferrer">
            {url}
          </a>
        ) : (
          url
        )}
      </div>
    </div>
  );
}
