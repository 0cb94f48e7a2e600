// What a Node printed, and the faults of a Run with their tracebacks.
import { useLayoutEffect, useRef } from "react";
import type { Diagnostic } from "../api";
import { Diagnostics } from "../ui";

/** It follows its end as it grows, unless the reader has scrolled away. */
export function Log({ title, text }: { title: string; text: string }) {
  const ref = useRef<HTMLPreElement>(null);
  const isFollowing = useRef(true);
  useLayoutEffect(() => {
    if (text && isFollowing.current) ref.current?.scrollTo({ top: ref.current.scrollHeight });
  }, [text]);
  return (
    <figure className="run-log" aria-label={title}>
      <figcaption className="truncate">{title}</figcaption>
      <pre
        ref={ref}
        tabIndex={0}
        onScroll={({ currentTarget: it }) => {
          isFollowing.current = it.scrollHeight - it.scrollTop - it.clientHeight < 24;
        }}
      >
        {text}
      </pre>
    </figure>
  );
}

export function Failure({ diagnostics }: { diagnostics: readonly Diagnostic[] }) {
  return diagnostics.map((diagnostic, index) => {
    const { traceback } = diagnostic.params;
    return (
      <div key={index} className="stack run-fault">
        <Diagnostics
          diagnostics={[diagnostic]}
          tone={diagnostic.code === "PX_EFFECT_INDETERMINATE" ? "warning" : "danger"}
        />
        {typeof traceback === "string" && traceback && <Log title="Traceback" text={traceback} />}
      </div>
    );
  });
}
