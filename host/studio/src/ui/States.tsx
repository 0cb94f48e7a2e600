// What a screen shows when it has nothing, is waiting, or has failed.
import type { UseQueryResult } from "@tanstack/react-query";
import { CloudAlert, LoaderCircle, type LucideIcon, RotateCw } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "./Button";
import { ErrorNotice } from "./Diagnostics";

export function Empty({
  icon: Icon,
  title,
  action,
  children,
}: {
  icon: LucideIcon;
  title: string;
  action?: ReactNode;
  children?: ReactNode;
}) {
  return (
    <div className="state">
      <div className="state-icon tone-accent">
        <Icon />
      </div>
      <h2>{title}</h2>
      {children && <p>{children}</p>}
      {action && <div className="row">{action}</div>}
    </div>
  );
}

export function Busy({ label = "Loading" }: { label?: string }) {
  return (
    <div className="state muted" role="status">
      <LoaderCircle className="spin" />
      {label}…
    </div>
  );
}

export function Failed({
  error,
  title = "This could not be loaded",
  onRetry,
}: {
  error: unknown;
  title?: string;
  onRetry?(): void;
}) {
  return (
    <div className="state">
      <div className="state-icon tone-danger">
        <CloudAlert />
      </div>
      <h2>{title}</h2>
      <div className="stack">
        <ErrorNotice error={error} />
      </div>
      {onRetry && (
        <div className="row">
          <Button icon={RotateCw} onClick={onRetry}>
            Try again
          </Button>
        </div>
      )}
    </div>
  );
}

/** The data of a query once it is there. Data that is already shown stays when reading it again fails. */
export function Loaded<T>({ query, children }: { query: UseQueryResult<T>; children(data: T): ReactNode }) {
  if (query.data !== undefined) return children(query.data);
  return query.isError ? <Failed error={query.error} onRetry={() => query.refetch()} /> : <Busy />;
}
