// Going to any Flow, Function, Report or area of the Project by name.
import { FileText, SquareFunction, Workflow } from "lucide-react";
import { useNavigate } from "react-router";
import { useProject } from "../api";
import { useListing } from "../documents/listing";
import { type Choice, Picker } from "../ui";
import { areas } from "./areas";

export function Search({ onClose }: { onClose(): void }) {
  const project = useProject();
  const navigate = useNavigate();
  const lists = [
    { group: "Flows", icon: Workflow, query: useListing("flow") },
    { group: "Reports", icon: FileText, query: useListing("report") },
    { group: "Functions", icon: SquareFunction, query: useListing("function") },
  ];
  const choices: Choice[] = [
    ...lists.flatMap(({ group, icon, query }) =>
      (query.data ?? []).map(({ kind, key, label, description }) => ({
        key,
        group,
        icon,
        label: label || key,
        description,
        aside: <code className="muted">{key}</code>,
        choose: () => navigate(project.href(`${kind}s`, key)),
      })),
    ),
    ...areas.map(({ path, label, icon }) => ({
      key: path,
      group: "Go to",
      label,
      icon,
      choose: () => navigate(project.href(path)),
    })),
  ];
  return (
    <Picker
      title="Search this Project"
      choices={choices}
      busy={lists.some(({ query }) => query.isPending)}
      error={lists.find(({ query }) => query.error)?.query.error}
      onClose={onClose}
    />
  );
}
