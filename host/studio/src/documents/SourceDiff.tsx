// A unified diff of a source file, with its line numbers.
import { ChevronRight } from "lucide-react";

function* lines(diff: string) {
  let [before, after, inHunk] = [0, 0, false];
  for (const line of diff.replace(/\n$/, "").split("\n")) {
    const hunk = /^@@ -(\d+)(?:,\d+)? \+(\d+)/.exec(line);
    if (hunk) {
      if (inHunk) yield { kind: "gap", text: "⋯" };
      [before, after, inHunk] = [Number(hunk[1]), Number(hunk[2]), true];
    } else if (!inHunk || line[0] === "\\") continue;
    else if (line[0] === "+") yield { kind: "added", after: after++, text: line };
    else if (line[0] === "-") yield { kind: "removed", before: before++, text: line };
    else yield { kind: "same", before: before++, after: after++, text: line };
  }
}

export function SourceDiff({ name, diff, folded }: { name: string; diff: string; folded?: boolean }) {
  return (
    <details className="source-diff" open={!folded}>
      <summary className="row">
        <ChevronRight />
        <code>{name}</code>
      </summary>
      {[...lines(diff)].map((line, index) => (
        <div key={index} className={`source-line ${line.kind}`}>
          <span aria-hidden>{line.before}</span>
          <span aria-hidden>{line.after}</span>
          <code>{line.text}</code>
        </div>
      ))}
    </details>
  );
}
