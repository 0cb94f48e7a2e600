// Runs one revision of a Flow: its form, and the Run that was last started from it.
import { ArrowUpRight, Ellipsis, Layers, Play, RefreshCw } from "lucide-react";
import { type KeyboardEvent, useEffect, useRef, useState } from "react";
import { Link, useNavigate } from "react-router";
import { useProject, useProjectQuery } from "../api";
import { Badge, Busy, Button, Empty, ErrorNotice, IconButton, Menu, MenuItem, mod, Time } from "../ui";
import { InputForm, type Members, member, withMember } from "../values";
import { chosenPorts } from "./RunValues";
import { CancelButton, RunStatus, RunView, Took } from "./RunView";
import { createdAt, type FlowDocument } from "./states";
import { draftKey, useDraftSaver, useInputs } from "./useInputs";
import { useRun } from "./useRun";

interface RunPanelProps {
  document: FlowDocument;
  revisionRef: string;
  runRef?: string | null;
  onRun(runRef: string): void;
  /** Why it cannot be run now. */
  blocked?: string;
  layout?: "stack" | "split";
  /** The keys of the only inputs and results to show. */
  inputs?: readonly string[];
  results?: readonly string[];
}

interface FormProps extends RunPanelProps {
  draft: Members;
  onEdit(): void;
}

function Form({ document, revisionRef, onRun, blocked, inputs, results, draft, onEdit }: FormProps) {
  const { href } = useProject();
  const navigate = useNavigate();
  const { form, starting, setFaults, ref } = useInputs(document, chosenPorts(document.inputs, inputs), draft);
  const saveDraft = useDraftSaver(document.flowKey);
  const current = useRef(form.values);
  current.current = form.values;

  const commit = async (key: string, value: unknown) => {
    onEdit();
    const saved = withMember(form.values, key, value);
    const faults = await saveDraft(saved);
    // The draft says nothing of a value that is missing, or that has been edited since.
    const isJudged = ({ path }: { path: string }) => {
      const port = path.split("/")[2] ?? "";
      return member(saved, port) !== undefined && member(saved, port) === member(current.current, port);
    };
    setFaults((known) => [...known.filter((fault) => !isJudged(fault)), ...faults.filter(isJudged)]);
  };
  const start = (refresh: boolean) => {
    if (blocked || starting.isPending) return;
    saveDraft(form.values);
    starting.mutate(
      { revisionRef, refresh, results: results && [...results] },
      { onSuccess: (runRef) => runRef && onRun(runRef) },
    );
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || !ref.current?.contains(event.target as Node))
      return;
    event.preventDefault();
    event.stopPropagation();
    start(false);
  };
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: the keys are pressed in the fields inside it
    <div className="stack run-form" ref={ref} onKeyDown={onKeyDown}>
      {form.ports.length === 0 ? (
        <p className="muted">This Flow has no inputs.</p>
      ) : (
        <InputForm {...form} onCommit={commit} />
      )}
      <ErrorNotice error={starting.error} />
      <div className="row run-start">
        <Button
          variant="primary"
          icon={Play}
          busy={starting.isPending}
          disabled={Boolean(blocked)}
          onClick={() => start(false)}
        >
          Run
        </Button>
        <span className="muted small grow">{blocked || <kbd>{mod("Enter")}</kbd>}</span>
        <Menu trigger={<IconButton icon={Ellipsis} label="Other ways to run" disabled={Boolean(blocked)} />}>
          <MenuItem icon={RefreshCw} onSelect={() => start(true)}>
            Run without the cache
          </MenuItem>
          <MenuItem icon={Layers} onSelect={() => navigate(`${href("batches")}?new=${document.flowKey}`)}>
            Run many cases…
          </MenuItem>
        </Menu>
      </div>
    </div>
  );
}

function Outcome({ runRef, revisionRef, results, layout, isEdited }: RunPanelProps & { isEdited: boolean }) {
  const { href } = useProject();
  const { run, error } = useRun(runRef);
  const [tab, setTab] = useState<string>();
  const ref = useRef<HTMLElement>(null);
  const seen = useRef(runRef);
  // Below a long form, a Run that has just been started would be out of sight.
  useEffect(() => {
    if (!run || run.runRef === seen.current) return;
    seen.current = run.runRef;
    ref.current?.scrollIntoView({ block: "nearest" });
  }, [run]);
  if (!runRef) {
    return (
      layout === "split" && (
        <Empty icon={Play} title="Nothing has run yet">
          Fill in the inputs and press Run. The results appear here.
        </Empty>
      )
    );
  }
  if (!run) return error ? <ErrorNotice error={error} /> : <Busy />;
  return (
    <section className="stack run-outcome" aria-label="Run" ref={ref}>
      <div className="row wrap">
        <RunStatus run={run} />
        <span className="muted small run-when">
          <Took run={run} /> · <Time micros={createdAt(run)} />
        </span>
        {run.flowRevisionRef !== revisionRef && <Badge tone="warning">Of another revision</Badge>}
        {isEdited && <Badge tone="warning">Inputs edited since</Badge>}
        <CancelButton run={run} small />
        <Link className="button ghost small" to={href("runs", run.runRef)} aria-label="Open the Run's page">
          Open <ArrowUpRight />
        </Link>
      </div>
      <ErrorNotice error={error} />
      <RunView run={run} tab={tab} onTab={setTab} results={results} narrow={layout !== "split"} />
    </section>
  );
}

export function RunPanel(props: RunPanelProps) {
  const { flowKey } = props.document;
  // Results beside other inputs than their own would mislead.
  const [editedAfter, setEditedAfter] = useState<string | null>();
  const draft = useProjectQuery(
    draftKey(flowKey),
    ({ api }) => api.GET("/flows/{flowKey}/input-draft", { params: { path: { flowKey } } }),
    { staleTime: Infinity },
  );
  return (
    <div className={`run-panel ${props.layout === "split" ? "split" : ""}`}>
      {draft.isPending ? (
        <Busy />
      ) : (
        <Form key={flowKey} {...props} draft={draft.data?.inputs ?? {}} onEdit={() => setEditedAfter(props.runRef)} />
      )}
      <Outcome {...props} isEdited={editedAfter === props.runRef} />
    </div>
  );
}
