// Starts a Batch. The server reads the cases and shows what it made of them before anything runs.
import { Play, Workflow } from "lucide-react";
import { useEffect, useState } from "react";
import { Link, useNavigate, useSearchParams } from "react-router";
import { body, Refusal, type Schemas, useProject, useProjectMutation, useProjectQuery } from "../api";
import { useListing } from "../documents";
import { type FlowDocument, useRevision } from "../runs";
import { Busy, Button, Card, Checkbox, count, Empty, ErrorNotice, Field, Input, Loaded, Page, Select } from "../ui";
import { InputForm, type Members, member } from "../values";
import { CaseSource, isWorkbook, ReadingFields, type Uploaded } from "./CaseSource";
import { Preview } from "./Preview";

const MOST_FAULTS = 8;

/** `value`, once it has stopped changing. */
function useSettled(value: string): string {
  const [settled, settle] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => settle(value), 300);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}

function Setup({ document, revisionRef }: { document: FlowDocument; revisionRef: string }) {
  const { href } = useProject();
  const navigate = useNavigate();
  const [uploaded, setUploaded] = useState<Uploaded>();
  const [reading, setReading] = useState({ sheet: "", decimal: "", ignore: "" });
  const [inputs, setInputs] = useState<Members>({});
  const [batchKey, setBatchKey] = useState(
    () => `${document.flowKey.slice(0, 100)} ${new Date().toLocaleString("sv")}`,
  );
  const [parallel, setParallel] = useState("");
  const [refresh, setRefresh] = useState(false);

  const params = { path: { flowKey: document.flowKey } };
  const cases = uploaded && {
    ...uploaded,
    revisionRef,
    sheet: (isWorkbook(uploaded) && reading.sheet) || undefined,
    decimal: reading.decimal || undefined,
    ignore: reading.ignore
      .split(",")
      .map((name) => name.trim())
      .filter(Boolean),
    // An emptied field gives nothing, and leaves that input to its column.
    inputs: Object.fromEntries(Object.entries(inputs).filter(([, value]) => value !== "")),
  };
  const asked = JSON.stringify(cases ?? null);
  const settled = useSettled(asked);
  const preview = useProjectQuery(
    ["case-preview", settled],
    ({ api }, signal) => api.POST("/flows/{flowKey}/cases", { params, body: JSON.parse(settled), signal }),
    { enabled: settled !== "null", staleTime: Infinity, gcTime: 0 },
  );
  const starting = useProjectMutation(
    async ({ api }, sheet: Schemas["CaseSheet"]) => {
      const options = { batchKey: batchKey || undefined, boundedParallelism: Number(parallel) || undefined, refresh };
      const batch = await body(api.POST("/flows/{flowKey}/batches", { params, body: { cases: sheet, ...options } }));
      navigate(`${href("batches", batch.batchKey)}?generation=${batch.generation}`);
    },
    ["batches", "batch"],
  );

  const faults = preview.error instanceof Refusal ? preview.error.diagnostics : [];
  // A fault of a cell has its row and column. One of a shared input has only its field.
  const shared = faults.filter(
    (fault) => !fault.location && member(inputs, fault.path.split("/")[2] ?? "") !== undefined,
  );
  const others = faults.filter((fault) => !shared.includes(fault));
  const read = asked === settled ? preview.data : undefined;
  return (
    <>
      <Card title="Cases">
        <CaseSource document={document} uploaded={uploaded} onUploaded={setUploaded} />
        {uploaded && <ReadingFields uploaded={uploaded} options={reading} onChange={setReading} />}
        {uploaded && preview.data && <Preview preview={preview.data} document={document} />}
        {uploaded && preview.isPending && <Busy label="Reading the cases" />}
        {uploaded && (
          <ErrorNotice
            error={faults.length ? others.length && new Refusal(422, others.slice(0, MOST_FAULTS)) : preview.error}
          />
        )}
        {uploaded && others.length > MOST_FAULTS && (
          <p className="muted">And {count(others.length - MOST_FAULTS, "more fault")}.</p>
        )}
      </Card>
      {document.inputs.length > 0 && (
        <details className="card batch-shared">
          <summary>
            <strong>Inputs for every case</strong> <span className="muted">For those that have no column</span>
          </summary>
          <div className="card-body">
            <InputForm
              ports={document.inputs.map((port) => ({ ...port, required: false }))}
              definitions={document.typeDefinitions}
              values={inputs}
              onChange={setInputs}
              diagnostics={shared}
            />
          </div>
        </details>
      )}
      <div className="batch-fields">
        <Field label="Key" hint="An earlier Batch's key resumes or replaces it.">
          <Input value={batchKey} onChange={({ target }) => setBatchKey(target.value)} />
        </Field>
        <Field label="Cases at once">
          <Input
            type="number"
            min={1}
            max={64}
            placeholder="Twice the cores"
            value={parallel}
            onChange={({ target }) => setParallel(target.value)}
          />
        </Field>
        <Checkbox
          label="Reuse nothing from the cache"
          checked={refresh}
          onChange={({ target }) => setRefresh(target.checked)}
        />
      </div>
      <ErrorNotice error={starting.error} />
      <div>
        <Button
          variant="primary"
          icon={Play}
          disabled={!read}
          busy={starting.isPending}
          onClick={() => cases && starting.mutate(cases)}
        >
          {read ? `Run ${count(read.total, "case")}` : "Run"}
        </Button>
      </div>
    </>
  );
}

function OfFlow({ flowKey, revisionRef }: { flowKey: string; revisionRef: string }) {
  return (
    <Loaded query={useRevision(flowKey, revisionRef)}>
      {(document) => <Setup document={document} revisionRef={revisionRef} />}
    </Loaded>
  );
}

export function NewBatch() {
  const { href } = useProject();
  const [search, setSearch] = useSearchParams();
  const form = (flows: Schemas["Listing"][]) => {
    const flow = flows.find(({ key }) => key === search.get("new")) ?? flows[0];
    if (!flow) {
      const toFlows = (
        <Link className="button" to={href("flows")}>
          Go to Flows
        </Link>
      );
      return <Empty icon={Workflow} title="A Batch needs a Flow" action={toFlows} />;
    }
    return (
      <div className="stack batch-new">
        <div className="batch-fields">
          <Field label="Flow">
            <Select value={flow.key} onChange={({ target }) => setSearch({ new: target.value }, { replace: true })}>
              {flows.map(({ key, label }) => (
                <option key={key} value={key}>
                  {label || key}
                </option>
              ))}
            </Select>
          </Field>
        </div>
        <OfFlow key={flow.key} flowKey={flow.key} revisionRef={flow.ref} />
      </div>
    );
  };
  return (
    <Page title="New Batch" crumbs={[{ label: "Batches", to: href("batches") }]}>
      <Loaded query={useListing("flow")}>{form}</Loaded>
    </Page>
  );
}
