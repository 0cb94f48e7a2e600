// Opens a Report for editing: with what was left unsaved, and following what others save.
import { useEffect } from "react";
import { body, type Schemas, useProject } from "../api";
import { readHistory } from "../documents";
import { draftOf } from "./draft/draft";
import { useKeptDesk } from "./draft/keeping";
import { refresh } from "./draft/server";

const LOOK_EVERY_MS = 3000;

export function useReport(head: Schemas["ReportHead"], account: string) {
  const project = useProject();
  const key = head.document.metadata.name;
  const keptAs = `${account}/${project.id}/reports/${key}`;
  const store = useKeptDesk(() => ({ base: draftOf(head.document), head, keptAs }));

  useEffect(() => {
    const look = async () => {
      const [latest] = document.hidden ? [] : await body(readHistory(project, "report", key, { limit: 1 }));
      if (latest && latest.generation !== store.getState().head?.generation) await refresh(project, store);
    };
    // A look that fails is simply made again, and saving says if the server cannot be reached.
    const timer = setInterval(() => look().catch(() => {}), LOOK_EVERY_MS);
    return () => clearInterval(timer);
  }, [project, key, store]);

  return store;
}
