// What the server says is wrong: what happened, where, and what to do next.
import type { ReactNode } from "react";
import { type Diagnostic, Refusal } from "../api/client";
import { Notice, type Tone } from "./Badge";

/** A message of the server, whose names are between backticks. */
export function Prose({ text }: { text: string }) {
  const sentence = text.replace(/^[a-z](?=[a-z]*[ ,:])/, (first) => first.toUpperCase());
  return sentence.split(/`([^`]*)`/).map((part, index) =>
    index % 2 ? (
      <code key={index} className="prose-code">
        {part}
      </code>
    ) : (
      part
    ),
  );
}

export function Diagnostics({
  diagnostics,
  tone = "danger",
  action,
}: {
  diagnostics: readonly Diagnostic[];
  tone?: Tone;
  action?(diagnostic: Diagnostic): ReactNode;
}) {
  if (diagnostics.length === 0) return null;
  return (
    <ul className="plain-list stack tight" aria-label="Diagnostics">
      {diagnostics.map((diagnostic, index) => (
        <li key={index}>
          <Notice tone={tone} actions={action?.(diagnostic)}>
            <p>
              <Prose text={diagnostic.message} />
            </p>
            {diagnostic.help && (
              <p className="muted">
                <Prose text={diagnostic.help} />
              </p>
            )}
            <p className="notice-meta">{[diagnostic.code, diagnostic.location].filter(Boolean).join(" · ")}</p>
          </Notice>
        </li>
      ))}
    </ul>
  );
}

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

/** Whatever was thrown, or nothing. */
export function ErrorNotice({ error }: { error: unknown }) {
  if (!error) return null;
  return (
    <div role="alert">
      {error instanceof Refusal && error.diagnostics.length > 0 ? (
        <Diagnostics diagnostics={error.diagnostics} />
      ) : (
        <Notice tone="danger">{messageOf(error)}</Notice>
      )}
    </div>
  );
}
