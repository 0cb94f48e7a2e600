// A value on one line, and the name of its slot.
import clsx from "clsx";
import { Check as Tick, X } from "lucide-react";
import { Badge } from "../ui";
import { brief } from "./brief";
import { type Check, isCheck, verdict } from "./checks";
import { unitText } from "./format";
import { type Definitions, type Slot, slotName } from "./slots";

export function Verdict({ check }: { check: Check }) {
  return (
    <Badge tone={check.passed ? "success" : "danger"} icon={check.passed ? Tick : X}>
      {verdict(check)}
    </Badge>
  );
}

interface InlineProps {
  slot: Slot;
  value: unknown;
  definitions?: Definitions;
  /** Under a heading that has the unit. */
  bare?: boolean;
}

export function Inline({ slot, value, definitions, bare }: InlineProps) {
  if (isCheck(value)) return <Verdict check={value} />;
  const text = brief(value, slot, definitions);
  const unit = bare || value === null || value === undefined ? "" : unitText(slot.unit);
  return (
    <span
      className={clsx("value-line", { muted: value === null })}
      title={typeof value === "number" ? `${value}` : text}
    >
      {text}
      {unit && <span className="value-unit"> {unit}</span>}
    </span>
  );
}

export const heading = (slot: Slot, name = slotName(slot)) =>
  unitText(slot.unit) ? `${name} [${unitText(slot.unit)}]` : name;
