// The few facts at the top of a Run's or a Batch's page.
import type { ReactNode } from "react";

export function Summary({ facts }: { facts: Record<string, ReactNode> }) {
  return (
    <dl className="run-summary">
      {Object.entries(facts)
        .filter(([, value]) => value)
        .map(([name, value]) => (
          <div key={name}>
            <dt className="muted small">{name}</dt>
            <dd className="truncate">{value}</dd>
          </div>
        ))}
    </dl>
  );
}
