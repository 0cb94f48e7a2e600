// Opens a Report for editing: with what was left unsaved, and following what others save.
import { useEffect, useState } from "react";
import { body, type Schemas, useProject } from "../api";
import { readHistory } from "../documents";
import { differ, draftOf } from "./draft/draft";
import { merge } from "./draft/merge";
import { refresh } from "./draft/server";
import { openDesk } from "./draft/store";
import { keep, recall } from "./draft/unsaved";

const LOOK_EVERY_MS = 3000;

export function useReport(head: Schemas["ReportHead"]) {
  const project = useProject();
  const key = head.document.metadata.name;
  const id = `${project.id}/${key}`;
  const [store] = useState(() => {
    const [base, left] = [draftOf(head.document), recall(id)];
    if (!left) return openDesk(base, { head });
    const { draft, conflicts } = merge(left.base, left.draft, base);
    return openDesk(base, { head, draft, conflicts: [...left.conflicts, ...conflicts] });
  });

  useEffect(() => {
    const remember = () => {
      const { base, draft, conflicts } = store.getState();
      keep(id, differ(draft, base) ? { base, draft, conflicts } : undefined);
    };
    remember();
    return store.subscribe(remember);
  }, [id, store]);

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
