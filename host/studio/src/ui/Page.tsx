// The frame of a screen, and the blocks that it is usually made of.
import clsx from "clsx";
import { ChevronRight } from "lucide-react";
import { Fragment, type ReactNode, useEffect } from "react";
import { Link } from "react-router";

interface PageProps {
  title: string;
  crumbs?: { label: string; to: string; state?: unknown }[];
  /** Beside the title. */
  status?: ReactNode;
  actions?: ReactNode;
  /** For an editor: the body is a flex row that fills the window, without padding or scrolling. */
  flush?: boolean;
  children: ReactNode;
}

export function Page({ title, crumbs = [], status, actions, flush, children }: PageProps) {
  useEffect(() => {
    document.title = `${title} · PipelineXLab`;
  }, [title]);
  return (
    <div className="page">
      <header className="page-head">
        {crumbs.map((crumb) => (
          <Fragment key={crumb.to}>
            <Link className="crumb truncate" to={crumb.to} state={crumb.state}>
              {crumb.label}
            </Link>
            <ChevronRight />
          </Fragment>
        ))}
        <h1 className="truncate">{title}</h1>
        {status}
        <div className="grow" />
        {actions}
      </header>
      <div className={clsx("page-body", { flush })}>{children}</div>
    </div>
  );
}

export function Card({ title, actions, children }: { title?: ReactNode; actions?: ReactNode; children: ReactNode }) {
  return (
    <section className="card">
      {title && (
        <div className="card-head">
          <h3 className="grow truncate">{title}</h3>
          {actions}
        </div>
      )}
      <div className="card-body stack">{children}</div>
    </section>
  );
}

/** Names and their values. One without a value is left out. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }) {
  return (
    <dl className="facts">
      {Object.entries(facts)
        .filter(([, value]) => value || value === 0)
        .map(([name, value]) => (
          <Fragment key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </Fragment>
        ))}
    </dl>
  );
}

/** One part of an editor's `.side-panel`. */
export function Section({ title, action, children }: { title: string; action?: ReactNode; children: ReactNode }) {
  return (
    <section className="side-section stack" aria-label={title}>
      <div className="row">
        <h2 className="grow">{title}</h2>
        {action}
      </div>
      {children}
    </section>
  );
}
