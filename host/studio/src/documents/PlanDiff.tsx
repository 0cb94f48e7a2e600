// What a plan will do: to its own document, to source files, and to what depends on it.
import "./documents.css";
import { FileText, Workflow } from "lucide-react";
import type { ReactNode } from "react";
import type { Schemas } from "../api";
import { Badge, count, Diagnostics, Prose, type Tone } from "../ui";
import { SourceDiff } from "./SourceDiff";

export type Plan = Schemas["Plan"] | Schemas["FunctionPlan"];
type Difference = Schemas["Difference"];

const TONES: Record<Difference["change"], Tone> = {
  added: "success",
  removed: "danger",
  changed: "accent",
  renamed: "accent",
};
const NOUNS: Record<string, string> = {
  nodes: "Node",
  externalSubflows: "Subflow",
  inputs: "Input",
  results: "Result",
  groups: "Group",
  viewers: "Viewer",
  label: "Name",
  description: "Description",
  typeDefinitions: "Record",
  blocks: "Block",
  flowConnections: "Connected Flow",
};

/** A value in one line. A binding and a target read as they do on the canvas. */
function brief(value: unknown): string {
  if (typeof value === "string") return value.replace(/^sha256:(\w{8})\w+$/, "$1");
  if (typeof value !== "object" || value === null) return String(value);
  if (Array.isArray(value)) return value.map(brief).join(", ");
  const it = value as Record<string, unknown>;
  if (it.kind && it.portKey) return [it.nodeKey ?? it.subflowKey, it.portKey].filter(Boolean).join(".");
  if (it.versionRef) return `${it.functionKey} ${brief(it.versionRef)}`;
  const inner = it.source ?? it.target ?? it.componentKey ?? it.functionKey ?? it.flowKey ?? it.label;
  if (inner) return brief(inner);
  return it.type ? [(it.type as { kind: string }).kind, it.unit].filter(Boolean).join(" ") : JSON.stringify(value);
}

const isMove = ({ path }: Difference) => path.startsWith("/presentation/nodes/");

function Place({ path }: { path: string }) {
  const [first = "", ...rest] = path
    .split("/")
    .filter((part) => !["", "inputBindings", "presentation", "target"].includes(part));
  return (
    <span>
      {NOUNS[first] ?? first} <code>{rest.join(".")}</code>
    </span>
  );
}

export function Differences({ diff }: { diff: readonly Difference[] }) {
  const ofLayout = diff.filter((each) => isMove(each)).length;
  return (
    <ul className="plain-list differences" aria-label="Changes">
      {diff
        .filter((each) => !isMove(each))
        .map((each, index) => (
          <li key={index} className="row">
            <Badge tone={TONES[each.change]}>{each.change}</Badge>
            <Place path={each.change === "renamed" ? each.path.replace(/[^/]*$/, "") : each.path} />
            <code className="grow truncate muted">
              {[each.before, each.after]
                .filter((side) => side != null)
                .map(brief)
                .join(" → ")}
            </code>
          </li>
        ))}
      {ofLayout > 0 && (
        <li className="row muted">
          <Badge>layout</Badge>
          {count(ofLayout, "position")} on the canvas
        </li>
      )}
    </ul>
  );
}

function Part({ title, children }: { title: string; children: ReactNode }) {
  return (
    <section className="stack tight">
      <h3>{title}</h3>
      {children}
    </section>
  );
}

export function PlanDiff({ plan }: { plan: Partial<Plan> }) {
  const { diff = [], sourceEdits = [], functions = [], affected = [], diagnostics = [] } = plan;
  return (
    <div className="stack loose">
      {diagnostics.length > 0 && (
        <Part title="It can be saved, but not yet run">
          <Diagnostics tone="warning" diagnostics={diagnostics} />
        </Part>
      )}
      {diff.length > 0 && (
        <Part title="Changes">
          <Differences diff={diff} />
        </Part>
      )}
      {sourceEdits.length + functions.length > 0 && (
        <Part title="Python source">
          {sourceEdits.map((edit) => (
            <SourceDiff key={edit.file} name={edit.file} diff={edit.diff} />
          ))}
          {functions.map((each) => (
            <SourceDiff
              key={each.functionKey}
              name={each.functionKey}
              diff={each.diff}
              folded={sourceEdits.length > 0}
            />
          ))}
        </Part>
      )}
      {affected.length > 0 && (
        <Part title="Affected Flows and Reports">
          <ul className="plain-list differences" aria-label="Affected">
            {affected.map((each) => (
              <li key={`${each.kind}/${each.key}`} className="row wrap">
                {each.kind === "flow" ? <Workflow aria-label="Flow" /> : <FileText aria-label="Report" />}
                <strong>{each.key}</strong>
                <span className="grow truncate muted">
                  through <code>{each.through.join(", ")}</code>
                </span>
                {each.notUpdated ? (
                  <Badge tone="warning">Stays as it is</Badge>
                ) : (
                  <Badge tone="accent">Will be updated</Badge>
                )}
                {each.notUpdated && (
                  <p className="affected-reason muted">
                    <Prose text={each.notUpdated} />
                  </p>
                )}
              </li>
            ))}
          </ul>
        </Part>
      )}
    </div>
  );
}
