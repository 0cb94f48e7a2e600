// Text in the panel, which is the person's own until they leave the field.
import { useState } from "react";
import { Field, Input, Textarea } from "../../ui";
import { useReadOnly } from "../state/editor";

/** What is being typed, which gives way whenever the Flow's own value changes. */
export function useTyped<T>(value: T) {
  const saved = JSON.stringify(value);
  const [typed, setTyped] = useState({ over: saved, value });
  if (typed.over !== saved) setTyped({ over: saved, value });
  return [typed.value, (next: T) => setTyped({ over: saved, value: next })] as const;
}

/** Text that becomes an edit when the person leaves it. */
export function TextField({
  label,
  value,
  long,
  onCommit,
}: {
  label: string;
  value: string;
  long?: boolean;
  onCommit(text: string): void;
}) {
  const [text, setText] = useTyped(value);
  const commit = () => text !== value && onCommit(text);
  const shared = { value: text, readOnly: useReadOnly(), onBlur: commit };
  return (
    <Field label={label}>
      {long ? (
        <Textarea {...shared} rows={2} onChange={(event) => setText(event.target.value)} />
      ) : (
        <Input
          {...shared}
          onChange={(event) => setText(event.target.value)}
          onKeyDown={(event) => event.key === "Enter" && commit()}
        />
      )}
    </Field>
  );
}
