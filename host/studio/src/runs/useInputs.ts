// The values of a Flow's form: kept on the server as a draft, judged there, and run.
import { useEffect, useRef, useState } from "react";
import { body, type Diagnostic, newCommandId, queryClient, Refusal, useProject, useProjectMutation } from "../api";
import { isWithin, type Members, type Slot, slotKey, withBlanks } from "../values";
import type { FlowDocument } from "./states";
import { glimpse } from "./useRun";

const faultsOf = (error: unknown) => (error instanceof Refusal ? error.diagnostics : []);
const isAt = (fault: Diagnostic, key: string) => isWithin(fault, `/inputs/${key}`);
const only = (values: Members, keep: (key: string) => boolean) =>
  Object.fromEntries(Object.entries(values).filter(([key]) => keep(key)));

/** Starts a Run from values as a person writes them. If some are refused, the first within `ref` gets the focus. */
export function useInputs(document: FlowDocument, ports: readonly Slot[], initial: Members) {
  const [typed, setTyped] = useState(initial);
  const [faults, setFaults] = useState<Diagnostic[]>([]);
  // A port may have been removed or renamed since its value was typed.
  const values = only(typed, (key) => ports.some((port) => slotKey(port) === key));
  const isAtField = (fault: Diagnostic) => ports.some((port) => isAt(fault, slotKey(port)));
  const starting = useProjectMutation(
    async (project, options: { revisionRef: string; refresh?: boolean; results?: string[] }) => {
      const inputs = withBlanks(ports, values, document.typeDefinitions);
      const params = { path: { flowKey: document.flowKey } };
      try {
        const run = await body(
          project.api.POST("/flows/{flowKey}/runs", {
            params,
            body: { ...options, inputs, commandId: newCommandId() },
          }),
        );
        setFaults([]);
        return glimpse(project, run.runRef);
      } catch (error) {
        setFaults(faultsOf(error).filter(isAtField));
        const others = faultsOf(error).filter((fault) => !isAtField(fault));
        if (faultsOf(error).length > 0 && others.length === 0) return undefined;
        throw error instanceof Refusal ? new Refusal(error.status, others) : error;
      }
    },
    ["runs"],
  );
  const ref = useRef<HTMLDivElement>(null);
  const refusedAt = starting.isSuccess && !starting.data ? starting.submittedAt : 0;
  useEffect(() => {
    if (refusedAt) ref.current?.querySelector<HTMLElement>("[aria-invalid=true], [data-invalid=true]")?.focus();
  }, [refusedAt]);
  const onChange = (next: Members, key: string) => {
    setTyped(next);
    setFaults((known) => known.filter((fault) => !isAt(fault, key)));
  };
  const form = { ports, values, onChange, diagnostics: faults, definitions: document.typeDefinitions };
  return { form, starting, setFaults, ref };
}

export const draftKey = (flowKey: string) => ["draft", flowKey];

/** Saves values, and gives their faults. The server refuses a draft with any, so the sound ones are then saved alone. */
export function useDraftSaver(flowKey: string) {
  const project = useProject();
  const last = useRef<Promise<unknown>>(Promise.resolve());
  const put = (inputs: Members) =>
    project.api.PUT("/flows/{flowKey}/input-draft", { params: { path: { flowKey } }, body: { inputs } });
  const save = async (values: Members) => {
    const faults = await put(values).then(() => [], faultsOf);
    const sound = only(values, (key) => !faults.some((fault) => isAt(fault, key)));
    // The draft is a convenience: someone who may not keep one can still use the form.
    if (Object.keys(sound).length < Object.keys(values).length) await put(sound).catch(() => {});
    // A draft is of the head, which may have lost an input of the revision that is run.
    return faults.filter((fault) => fault.code !== "PX_PORT_NOT_FOUND");
  };
  return (values: Members) => {
    queryClient.setQueryData([project.id, ...draftKey(flowKey)], { inputs: values });
    // One at a time, so that an earlier draft never lands on a later one.
    const saved = last.current.then(() => save(values));
    last.current = saved;
    return saved;
  };
}
