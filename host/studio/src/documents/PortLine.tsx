// A port with its type, its unit, and the colour of its kind.
import "./documents.css";
import type { ReactNode } from "react";
import { unitText } from "../values/format";
import { kindName, type Slot, slotName, type Type } from "../values/slots";

const HUES: Partial<Record<Type["kind"], number>> = {
  float64: 1,
  int64: 1,
  decimal: 1,
  string: 6,
  enum: 6,
  boolean: 5,
  record: 4,
  table: 3,
  list: 3,
  artifact: 2,
};

export const portHue = (type?: Type) => (type && HUES[type.kind]) ?? 0;

export function PortLine({ slot, children }: { slot: Slot; children?: ReactNode }) {
  return (
    <div>
      <div className="row port-line">
        <span className={`port-dot hue-${portHue(slot.type)}`} />
        <strong className="truncate">{slotName(slot)}</strong>
        <span className="grow truncate muted small">
          {kindName(slot.type)} {slot.unit && `· ${unitText(slot.unit)}`}
        </span>
        {children}
      </div>
      {slot.description && <p className="port-note muted small">{slot.description}</p>}
    </div>
  );
}
