// The Project's Reports: their list, and the Workbench of one.
import { Copy, FileText } from "lucide-react";
import { lazy, Suspense, useState } from "react";
import { useNavigate, useParams } from "react-router";
import { queryClient, useIdentity, useProject, useProjectQuery } from "../api";
import { CopyDialog, ListPage, NewDialog } from "../documents";
import { Busy, Failed, MenuItem, Page } from "../ui";
import { change, readReport } from "./draft/server";

const Workbench = lazy(async () => ({ default: (await import("./Workbench")).Workbench }));

function Reports() {
  const [project, navigate] = [useProject(), useNavigate()];
  const [isNew, setNew] = useState(false);
  const [copied, setCopied] = useState<string>();
  const create = async (key: string, title: string) => {
    await change(project, key, undefined, [{ kind: "CreateReport", title }]);
    void queryClient.invalidateQueries({ queryKey: [project.id, "search"] });
    navigate(project.href("reports", key));
  };
  return (
    <>
      <ListPage
        kind="report"
        noun="Report"
        icon={FileText}
        purpose="A Report is the calculation that you hand in: your text, values and tables, with the results of Flows."
        onNew={() => setNew(true)}
        menu={({ key }) => (
          <MenuItem icon={Copy} onSelect={() => setCopied(key)}>
            Copy
          </MenuItem>
        )}
      />
      {isNew && <NewDialog noun="Report" onCreate={create} onClose={() => setNew(false)} />}
      {copied && <CopyDialog kind="report" documentKey={copied} onClose={() => setCopied(undefined)} />}
    </>
  );
}

function Report({ reportKey }: { reportKey: string }) {
  const project = useProject();
  // The Workbench follows the head by itself, and must never start from an old one.
  const once = { gcTime: 0, staleTime: Number.POSITIVE_INFINITY };
  const head = useProjectQuery(["report", reportKey], () => readReport(project, reportKey), once);
  const me = useIdentity();
  const failed = [head, me].find((query) => query.isError);
  const waiting = (
    <Page title={reportKey} crumbs={[{ label: "Reports", to: project.href("reports") }]}>
      {failed ? <Failed error={failed.error} onRetry={() => failed.refetch()} /> : <Busy />}
    </Page>
  );
  return (
    <Suspense fallback={waiting}>
      {head.data && me.data ? <Workbench head={head.data} account={me.data.name} /> : waiting}
    </Suspense>
  );
}

export default function ReportsArea() {
  const [{ key }, project] = [useParams(), useProject()];
  return key ? <Report key={`${project.id}/${key}`} reportKey={key} /> : <Reports />;
}
