// The screen on which a Function's source is edited, checked and saved.
import "./functions.css";
import { useMutation } from "@tanstack/react-query";
import { CircleCheck, FileCode, LoaderCircle } from "lucide-react";
import { useRef } from "react";
import { useNavigate } from "react-router";
import { type Diagnostic, useProject } from "../api";
import { type Crumb, ReviewDialog, useTrail } from "../documents";
import { Badge, Button, count, Diagnostics, ErrorNotice, Notice, Page, toast, useShortcuts } from "../ui";
import { About } from "./About";
import { CodeEditor, type CodeHandle, lineOf } from "./CodeEditor";
import { useSource } from "./useSource";
import { apply, plan, type Work } from "./work";

function Verdict({ isChecking, problems }: { isChecking: boolean; problems: number }) {
  if (isChecking)
    return (
      <>
        <LoaderCircle className="spin" />
        Checking in the sandbox…
      </>
    );
  return problems > 0 ? (
    <Badge tone="danger">{count(problems, "problem")}</Badge>
  ) : (
    <>
      <CircleCheck className="function-fine" />
      No problems
    </>
  );
}

export default function FunctionEditor({ work, crumbs, onSaved }: { work: Work; crumbs: Crumb[]; onSaved(): void }) {
  const project = useProject();
  const navigate = useNavigate();
  const from = useTrail().at(-1);
  const { saved, node, functionKey } = work;
  const readOnly = saved?.isWhole === false;
  const text = useSource(work, readOnly);
  const code = useRef<CodeHandle>(null);
  const review = useMutation({ mutationFn: () => plan(project, work, text.source) });
  const canSave = !readOnly && text.isChanged && !review.isPending;
  useShortcuts({ "mod+s": () => canSave && review.mutate() });

  const action = node ? "Create the branch" : saved ? "Save a new version" : "Create Function";
  const save = async ({ change, plan }: NonNullable<typeof review.data>) => {
    await apply(project, change, plan);
    text.forget();
    toast(`Saved \`${functionKey}\``);
    if (from) return navigate(from.to, { state: from.state });
    await navigate(project.href("functions", functionKey), { replace: true });
    onSaved();
  };
  const toLine = (fault: Diagnostic) =>
    lineOf(fault) > 0 && (
      <Button small onClick={() => code.current?.goTo(lineOf(fault))}>
        Line {lineOf(fault)}
      </Button>
    );
  const problems = text.diagnostics ?? [];
  const planned = review.data;
  return (
    <Page
      flush
      title={(!node && saved?.descriptor.label) || functionKey}
      crumbs={crumbs}
      status={
        <>
          {saved?.sourceFile && (
            <Badge icon={FileCode} title={saved.sourceFile}>
              {saved.sourceFile.split(/[\\/]/).at(-1)}
            </Badge>
          )}
          {text.isChanged ? <Badge tone="warning">Not saved</Badge> : <Badge>{readOnly ? "Read-only" : "Saved"}</Badge>}
        </>
      }
      actions={
        <Button variant="primary" disabled={!canSave} busy={review.isPending} onClick={() => review.mutate()}>
          Review and save
        </Button>
      }
    >
      <div className="stage">
        <div className="banner">
          {readOnly && (
            <Notice tone="accent">
              These definitions were captured from a script that is not here, or has changed since. Edit that script,
              and run it again.
            </Notice>
          )}
          {node && (
            <Notice tone="accent">
              A branch of <code>{saved?.descriptor.functionKey}</code>. Only the Node <code>{node.nodeKey}</code> of{" "}
              <code>{node.flowKey}</code> will move to it.
            </Notice>
          )}
        </div>
        <CodeEditor
          ref={code}
          source={text.source}
          readOnly={readOnly}
          diagnostics={text.diagnostics}
          onChange={(source) => {
            review.reset();
            text.edit(source);
          }}
        />
        {(problems.length > 0 || text.error || review.error) && (
          <div className="function-problems" tabIndex={0}>
            {problems.length > 0 ? (
              <Diagnostics diagnostics={problems} action={toLine} />
            ) : (
              <ErrorNotice error={review.error ?? text.error} />
            )}
          </div>
        )}
        <div className="function-status row muted small">
          <span className="row grow" role="status">
            {!readOnly && !text.error && <Verdict isChecking={text.isChecking} problems={problems.length} />}
          </span>
          <span>
            <kbd>Esc</kbd> then <kbd>Tab</kbd> leaves the editor
          </span>
        </div>
      </div>
      <About descriptor={text.descriptor} saved={saved} />
      {planned && (
        <ReviewDialog
          title={`Review ${functionKey}`}
          action={action}
          plan={planned.plan}
          onApply={() => save(planned)}
          onClose={review.reset}
        />
      )}
    </Page>
  );
}
