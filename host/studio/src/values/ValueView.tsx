// Shows a canonical value of any type.
import { Fragment } from "react";
import { type Artifact, ArtifactView } from "./ArtifactView";
import { presentFields } from "./brief";
import { isCheck } from "./checks";
import { Inline } from "./Inline";
import { RowsView } from "./RowsView";
import { type Definitions, isMembers, type Slot, slotKey, slotName } from "./slots";
import { CheckView, type Evidence, EvidenceView, type Trace, TraceView } from "./Working";

export interface Shown {
  slot: Slot;
  definitions?: Definitions;
  /** What is known of the files that the value names. */
  artifacts?: readonly Artifact[];
}

export function ValueView({ value, inline, ...shown }: Shown & { value: unknown; inline?: boolean }) {
  const { slot, definitions, artifacts } = shown;
  const { kind } = slot.type;
  if (inline || !value) return <Inline slot={slot} value={value} definitions={definitions} />;
  if (isCheck(value)) return <CheckView check={value} />;
  if (kind === "trace") return <TraceView trace={value as Trace} />;
  if (kind === "evidence") return <EvidenceView evidence={value as Evidence} />;
  if (Array.isArray(value)) return <RowsView {...shown} rows={value} />;
  if (isMembers(value)) {
    return (
      <dl className="value-record">
        {presentFields(value, slot, definitions).map((field) => (
          <Fragment key={slotKey(field)}>
            <dt>{slotName(field)}</dt>
            <dd>
              <ValueView {...shown} slot={field} value={value[slotKey(field)]} />
            </dd>
          </Fragment>
        ))}
      </dl>
    );
  }
  if (typeof value === "string" && kind === "artifact") {
    const known = artifacts?.find((artifact) => artifact.artifactRef === value);
    return <ArtifactView digest={value} known={known} name={slotName(slot)} />;
  }
  if (typeof value === "string" && (value.length > 80 || value.includes("\n"))) {
    return (
      <pre className="value-text" tabIndex={0}>
        {value}
      </pre>
    );
  }
  return <Inline slot={slot} value={value} />;
}
