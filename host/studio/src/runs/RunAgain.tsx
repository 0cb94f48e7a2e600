// Starts another Run of the same revision, with the same inputs or with changed ones.
import { ChevronDown, Pencil, RefreshCw, RotateCw } from "lucide-react";
import { useState } from "react";
import { useNavigate } from "react-router";
import { api, body, newCommandId, type Project, useProject, useProjectMutation } from "../api";
import { Button, Dialog, ErrorNotice, FormDialog, Menu, MenuItem, toastError } from "../ui";
import { InputForm, type Members } from "../values";
import type { FlowDocument, Run } from "./states";
import { useInputs } from "./useInputs";
import { glimpse } from "./useRun";

const inputsOf = (project: Project, runRef: string) =>
  body(project.api.GET("/runs/{runRef}/inputs", { params: { path: { runRef } } }));

interface AgainProps {
  run: Run;
  document: FlowDocument;
}

function ChangeInputs({
  run,
  document,
  given,
  onRun,
  onClose,
}: AgainProps & { given: Members; onRun(runRef: string): void; onClose(): void }) {
  const { form, starting, ref } = useInputs(document, document.inputs, given);
  const options = { revisionRef: run.flowRevisionRef, results: run.requestedResults };
  const start = () => starting.mutate(options, { onSuccess: (next) => next && onRun(next) });
  const footer = (
    <>
      <Button onClick={onClose}>Close</Button>
      <Button variant="primary" busy={starting.isPending} onClick={start}>
        Run
      </Button>
    </>
  );
  return (
    <Dialog title="Run with other inputs" footer={footer} onClose={onClose}>
      <div ref={ref}>
        <InputForm {...form} />
      </div>
      <ErrorNotice error={starting.error} />
    </Dialog>
  );
}

export function RunAgain({ run, document }: AgainProps) {
  const { href } = useProject();
  const navigate = useNavigate();
  const [toConfirm, confirm] = useState<{ refresh: boolean }>();
  const show = (runRef: string) => navigate(href("runs", runRef));
  const reading = useProjectMutation((project) => inputsOf(project, run.runRef));
  const again = useProjectMutation(
    async (project, { refresh }: { refresh: boolean }) => {
      const target = { scope: project.scope, flowKey: run.flowKey, revisionRef: run.flowRevisionRef };
      const inputs = await inputsOf(project, run.runRef);
      const command = { commandId: newCommandId(), target, inputs, requestedResults: run.requestedResults, refresh };
      const next = await body(api.POST("/v1/runs", { body: { ...command, reason: "user" } }));
      show(await glimpse(project, next.runRef));
    },
    ["runs"],
  );
  const start = (refresh: boolean) =>
    run.effects?.length ? confirm({ refresh }) : again.mutate({ refresh }, { onError: toastError });
  const given =
    reading.data && Object.fromEntries(Object.entries(reading.data).map(([key, wire]) => [key, wire.value]));
  return (
    <div className="run-again">
      <Button icon={RotateCw} busy={again.isPending || reading.isPending} onClick={() => start(false)}>
        Run again
      </Button>
      <Menu trigger={<Button className="icon" icon={ChevronDown} aria-label="Other ways to run again" />}>
        <MenuItem
          icon={Pencil}
          disabled={document.inputs.length === 0}
          onSelect={() => reading.mutate(undefined, { onError: toastError })}
        >
          With other inputs…
        </MenuItem>
        <MenuItem icon={RefreshCw} onSelect={() => start(true)}>
          Without the cache
        </MenuItem>
      </Menu>
      {given && <ChangeInputs run={run} document={document} given={given} onRun={show} onClose={reading.reset} />}
      {toConfirm && (
        <FormDialog
          title="Repeat its effects?"
          action="Run again"
          onSubmit={() => again.mutateAsync(toConfirm)}
          onClose={() => confirm(undefined)}
        >
          <p>This Run has acted on the world, or may have. A new Run will act again.</p>
        </FormDialog>
      )}
    </div>
  );
}
