// The text being edited, kept for this tab until it is saved, and what the server makes of it.
import { keepPreviousData } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { ownName, useProject, useProjectQuery } from "../api";
import { useLeaveWarning } from "../ui";
import { validate, type Work } from "./work";

/** Each check starts a sandbox, so it waits for a pause in typing. */
const PAUSE_MS = 600;

export function useSource(work: Work, readOnly: boolean) {
  const base = JSON.stringify([work.functionKey, work.saved?.target]);
  const name = ownName(`source.${useProject().id}/${base}`);
  const [source, setSource] = useState(() => sessionStorage.getItem(name) ?? work.source);
  const [checked, setChecked] = useState(source);
  useEffect(() => {
    const timer = setTimeout(() => setChecked(source), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [source]);

  const isChanged = source !== work.saved?.source;
  useLeaveWarning(source !== work.source);
  const needsCheck = !readOnly && checked !== work.saved?.source;
  const check = useProjectQuery(
    ["function check", base, checked],
    (project, signal) => validate(project, work, checked, signal),
    {
      enabled: needsCheck,
      placeholderData: keepPreviousData,
      staleTime: Number.POSITIVE_INFINITY,
      gcTime: 0,
    },
  );
  return {
    source,
    isChanged,
    isChecking: source !== checked || check.isFetching,
    error: check.error,
    diagnostics: needsCheck ? check.data?.diagnostics : NONE,
    descriptor: (needsCheck && check.data?.functions[0]?.descriptor) || work.saved?.descriptor,
    forget: () => sessionStorage.removeItem(name),
    edit(text: string) {
      setSource(text);
      sessionStorage.setItem(name, text);
    },
  };
}

const NONE: never[] = [];
