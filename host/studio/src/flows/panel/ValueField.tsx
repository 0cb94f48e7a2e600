// The control for a literal or a setting, drawn from its declaration.
import { useRef } from "react";
import { brief, type Slot, ValueInput } from "../../values";
import type { Card } from "../model/cards";
import type { Place } from "../model/types";
import { useReadOnly, useScreen } from "../state/editor";
import { useTyped } from "./TextField";

/** Why the last edit at this place was turned down, unless the canvas is saying so. */
export function useRejection({ id, portKey, settingKey }: Place) {
  const it = useScreen((state) => state.rejection);
  return it && !it.isOnCanvas && it.id === id && it.portKey === portKey && it.settingKey === settingKey
    ? it.diagnostics
    : [];
}

interface ValueFieldProps {
  card: Card;
  slot: Slot;
  label: string;
  value: unknown;
  onCommit(value: unknown): void;
}

export function ValueField({ card, slot, label, value, onCommit }: ValueFieldProps) {
  const [typed, setTyped] = useTyped(value);
  // Enter commits, and leaving the field afterwards must not do so again.
  const isTouched = useRef(false);
  const definitions = card.offer?.typeDefinitions;
  return (
    <ValueInput
      slot={slot}
      label={label}
      value={typed}
      definitions={definitions}
      disabled={useReadOnly()}
      placeholder={slot.default === undefined ? undefined : brief(slot.default, slot, definitions)}
      onChange={(next) => {
        isTouched.current ||= JSON.stringify(next) !== JSON.stringify(typed);
        setTyped(next);
      }}
      onCommit={(next) => {
        if (isTouched.current && JSON.stringify(next) !== JSON.stringify(value)) onCommit(next);
        isTouched.current = false;
      }}
    />
  );
}
