// Beside the source: the ports that it declares, where the Function is used, and its versions.
import { Workflow } from "lucide-react";
import { Link, useLocation } from "react-router";
import { type Schemas, useProject } from "../api";
import { originName, PortLine } from "../documents";
import { Badge, Digest, Section, Time } from "../ui";
import type { Saved } from "./work";

export function About({ descriptor, saved }: { descriptor?: Schemas["FunctionDescriptor"]; saved?: Saved }) {
  const project = useProject();
  const { state } = useLocation();
  const shown = saved?.target.kind === "projectFunction" ? saved.target.versionRef : undefined;
  return (
    <aside className="side-panel function-about" aria-label="About the Function" tabIndex={0}>
      {descriptor ? (
        <>
          <Section title="Inputs">
            {descriptor.inputs.length === 0 && <p className="muted small">None. Each parameter is one.</p>}
            {descriptor.inputs.map((port) => (
              <PortLine key={port.portKey} slot={port}>
                {port.required === false && <Badge>Optional</Badge>}
              </PortLine>
            ))}
          </Section>
          <Section title="Results">
            {descriptor.results.map((port) => (
              <PortLine key={port.portKey} slot={port} />
            ))}
          </Section>
          {descriptor.capabilities.length > 0 && (
            <Section title="Asks to use">
              {descriptor.capabilities.map((each) => (
                <code key={each}>{each}</code>
              ))}
            </Section>
          )}
        </>
      ) : (
        <Section title="Ports">
          <p className="muted small">They are read from the annotations, once the source has no problems.</p>
        </Section>
      )}
      {saved && (
        <>
          <Section title="Used by">
            {saved.usages.length === 0 && <p className="muted small">No Flow uses it yet.</p>}
            {saved.usages.map(({ flowKey, nodeKeys, versionRef }) => (
              <div key={flowKey + versionRef} className="row">
                <Workflow className="muted" />
                <Link to={project.href("flows", flowKey)}>{flowKey}</Link>
                <code className="grow truncate muted">{nodeKeys.join(", ")}</code>
                {versionRef !== shown && <Badge title={versionRef}>Other version</Badge>}
              </div>
            ))}
          </Section>
          <Section title="Versions">
            <ol className="plain-list function-versions" aria-label="Versions">
              {saved.versions.map(({ versionRef, version, savedAtMicros, provenance }) => (
                <li key={versionRef} className="revision">
                  <Link
                    to={`?${new URLSearchParams({ version: versionRef })}`}
                    state={state}
                    aria-current={versionRef === shown}
                  >
                    <span className="row">
                      <strong>{version ?? <Digest value={versionRef} />}</strong>
                    </span>
                    <span className="muted small">
                      <Time micros={savedAtMicros} /> {provenance && `· ${originName(provenance)}`}
                    </span>
                  </Link>
                </li>
              ))}
            </ol>
          </Section>
        </>
      )}
    </aside>
  );
}
