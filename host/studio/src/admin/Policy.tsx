// Whether effects wait for approval, and the most that the Project may use.
import type { FormEvent } from "react";
import { type Schemas, useIdentity, useProjectMutation, useProjectQuery } from "../api";
import { Button, Card, Checkbox, ErrorNotice, Field, Input, Loaded, toast } from "../ui";
import { Topic, useFields } from "./parts";

type Settings = Schemas["Policy"];

const limits = {
  seconds: ["Time", "Seconds for one call"],
  memoryMb: ["Memory", "MiB for one call"],
  fuel: ["Fuel", "Roughly instructions, for one call"],
  scratchMb: ["Written to files", "MiB for one call"],
  files: ["New files", "For one call"],
  openFiles: ["Open files", "For one call"],
  concurrency: ["Concurrency", "Runs that one process computes at once"],
  queueDepth: ["Queue depth", "Unfinished Runs, cases included"],
} as const;
const names = Object.keys(limits) as (keyof typeof limits)[];

function useSetPolicy(reset: boolean) {
  return useProjectMutation(
    ({ api }, body: Settings) => api.PUT("/policy", { params: { query: { reset } }, body }),
    ["policy", "audit"],
  );
}

function Effects({ policy }: { policy: Settings }) {
  const set = useSetPolicy(false);
  return (
    <Topic title="Effects" about="A Run has effects if it can write to a granted folder or reach a granted host.">
      <Card>
        <Checkbox
          label="A Run with effects waits until someone approves it"
          checked={Boolean((set.isPending ? set.variables : policy).approveEffects)}
          onChange={(event) =>
            set.mutate({ approveEffects: event.target.checked }, { onSuccess: () => toast("Saved") })
          }
        />
        <ErrorNotice error={set.error} />
      </Card>
    </Topic>
  );
}

function Limits({ policy }: { policy: Settings }) {
  const saved = Object.fromEntries(names.map((name) => [name, String(policy[name] ?? "")]));
  const [fields, bind] = useFields(saved);
  const isAdministrator = useIdentity().data?.isAdministrator;
  // Only a reset can take a limit away, so the whole policy is sent.
  const set = useSetPolicy(true);
  const save = (event: FormEvent) => {
    event.preventDefault();
    const given = names.map((name) => [name, fields[name] ? Number(fields[name]) : undefined]);
    set.mutate({ ...policy, ...Object.fromEntries(given) }, { onSuccess: () => toast("Saved the limits") });
  };
  return (
    <Topic title="Limits" about="The most that a Node may ask for. Only the installation's administrator sets them.">
      <Card>
        <form className="stack" onSubmit={save}>
          <div className="admin-fields">
            {names.map((name) => (
              <Field key={name} label={limits[name][0]} hint={limits[name][1]}>
                <Input type="number" step="any" placeholder="Default" readOnly={!isAdministrator} {...bind(name)} />
              </Field>
            ))}
          </div>
          <ErrorNotice error={set.error} />
          {isAdministrator && (
            <div className="row">
              <Button
                type="submit"
                variant="primary"
                busy={set.isPending}
                disabled={names.every((name) => fields[name] === saved[name])}
              >
                Save limits
              </Button>
            </div>
          )}
        </form>
      </Card>
    </Topic>
  );
}

export function Policy() {
  return (
    <Loaded query={useProjectQuery(["policy"], ({ api }) => api.GET("/policy"))}>
      {(policy) => (
        <div className="stack loose">
          <Effects policy={policy} />
          <Limits policy={policy} />
        </div>
      )}
    </Loaded>
  );
}
