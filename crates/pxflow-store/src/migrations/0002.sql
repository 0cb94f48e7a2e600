-- A lease covers all of a Run's Tasks. The fence rises whenever the Run gets a new holder.
ALTER TABLE runs RENAME COLUMN attempt TO fence;
ALTER TABLE runs ADD COLUMN lease_owner TEXT;
ALTER TABLE runs ADD COLUMN renewed_at BIGINT NOT NULL DEFAULT 0;
-- Someone has asked to cancel it, which its holder will do.
ALTER TABLE runs ADD COLUMN is_unwanted BIGINT NOT NULL DEFAULT 0;
-- It may have done more than `attempts` says.
ALTER TABLE runs ADD COLUMN is_doubtful BIGINT NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN awaits_approval BIGINT NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN approval TEXT;
ALTER TABLE runs ADD COLUMN refresh BIGINT NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN batch_ref TEXT;
ALTER TABLE runs ADD COLUMN case_key TEXT;
UPDATE runs SET is_doubtful = 1 WHERE state = 'running';

DROP INDEX runs_unfinished;
CREATE INDEX runs_unfinished ON runs (awaits_approval, batch_ref, run_ref)
    WHERE state IN ('created', 'validating', 'queued', 'running');

-- The Attempts that recovery needs. A quick one with no effects is only in its Run's Tasks.
-- `node_key` is empty where the Node is not known, and `outcome_digest` names an object.
CREATE TABLE attempts (
    project TEXT NOT NULL REFERENCES projects,
    run_ref TEXT NOT NULL,
    node_key TEXT NOT NULL,
    ordinal BIGINT NOT NULL,
    attempt_ref TEXT NOT NULL,
    fence BIGINT NOT NULL,
    state TEXT NOT NULL,
    effect_ref TEXT,
    reason TEXT,
    outcome_digest TEXT,
    PRIMARY KEY (project, run_ref, node_key, ordinal)
);
INSERT INTO attempts (project, run_ref, node_key, ordinal, attempt_ref, fence, state, effect_ref)
    SELECT project, run_ref, '', 1, 'attempt_' || substr(run_ref, 5), fence, state, 'effect_' || substr(run_ref, 5)
    FROM runs WHERE state = 'indeterminate';

CREATE TABLE reconciliations (
    project TEXT NOT NULL REFERENCES projects,
    attempt_ref TEXT NOT NULL,
    is_applied BIGINT NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (project, attempt_ref)
);

-- One generation. The three digests say what it computes, and the counts are of its cases' current Runs.
CREATE TABLE batches (
    project TEXT NOT NULL REFERENCES projects,
    batch_ref TEXT NOT NULL,
    batch_key TEXT NOT NULL,
    generation BIGINT NOT NULL,
    submitted_by TEXT NOT NULL,
    flow_key TEXT NOT NULL,
    revision_ref TEXT NOT NULL,
    requested_results TEXT NOT NULL,
    parallelism BIGINT NOT NULL,
    refresh BIGINT NOT NULL,
    has_effects BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    flow_digest TEXT NOT NULL,
    environment_digest TEXT NOT NULL,
    cases_digest TEXT NOT NULL,
    unfinished BIGINT NOT NULL,
    succeeded BIGINT NOT NULL DEFAULT 0,
    failed BIGINT NOT NULL DEFAULT 0,
    cancelled BIGINT NOT NULL DEFAULT 0,
    indeterminate BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (project, batch_ref)
);
CREATE UNIQUE INDEX batches_by_key ON batches (project, batch_key, generation);
CREATE INDEX batches_unfinished ON batches (batch_ref) WHERE unfinished > 0;

-- `run_ref` is the case's current Run. Those before it stay in `runs`.
CREATE TABLE cases (
    project TEXT NOT NULL REFERENCES projects,
    batch_ref TEXT NOT NULL,
    position BIGINT NOT NULL,
    case_key TEXT NOT NULL,
    run_ref TEXT NOT NULL,
    PRIMARY KEY (project, batch_ref, position)
);
CREATE UNIQUE INDEX cases_by_key ON cases (project, batch_ref, case_key);

-- Revisions that were saved as another Flow's Subflows, and need never have been a head.
CREATE TABLE pinned_flows (
    project TEXT NOT NULL REFERENCES projects,
    revision_ref TEXT NOT NULL,
    flow_key TEXT NOT NULL,
    PRIMARY KEY (project, revision_ref)
);

-- A Project's Python distributions, as they are now. Their wheels are among its artifacts.
CREATE TABLE python_locks (
    project TEXT PRIMARY KEY REFERENCES projects,
    lock TEXT NOT NULL
);

CREATE INDEX runs_held ON runs (lease_owner) WHERE lease_owner IS NOT NULL;

CREATE TABLE accounts (
    principal TEXT PRIMARY KEY,
    is_administrator BIGINT NOT NULL,
    is_disabled BIGINT NOT NULL,
    is_personal BIGINT NOT NULL,
    is_entitled BIGINT NOT NULL
);

CREATE TABLE members (
    workspace TEXT NOT NULL,
    principal TEXT NOT NULL REFERENCES accounts,
    PRIMARY KEY (workspace, principal)
);

-- `project_key` is empty for a role in the whole Workspace.
CREATE TABLE roles (
    principal TEXT NOT NULL REFERENCES accounts,
    workspace TEXT NOT NULL,
    project_key TEXT NOT NULL,
    role TEXT NOT NULL,
    expires_at BIGINT,
    PRIMARY KEY (principal, workspace, project_key, role)
);

CREATE TABLE tokens (
    digest TEXT PRIMARY KEY,
    token_ref TEXT NOT NULL UNIQUE,
    principal TEXT NOT NULL REFERENCES accounts,
    label TEXT NOT NULL,
    expires_at BIGINT,
    is_revoked BIGINT NOT NULL
);

-- `place` is a Project, a Workspace, or empty for the installation.
CREATE TABLE audit (
    audit_ref TEXT PRIMARY KEY,
    at_micros BIGINT NOT NULL,
    principal TEXT NOT NULL,
    place TEXT NOT NULL,
    action TEXT NOT NULL,
    detail TEXT NOT NULL
);
CREATE INDEX audit_by_place ON audit (place, audit_ref);

-- Where machines share the ledger, what a home keeps in its `secrets` and `trust` folders.
CREATE TABLE private_files (
    name TEXT PRIMARY KEY,
    bytes BYTEA NOT NULL
);
