ALTER TABLE flow_revisions ADD COLUMN provenance TEXT;
ALTER TABLE report_revisions ADD COLUMN provenance TEXT;
ALTER TABLE function_versions ADD COLUMN provenance TEXT;
-- The module that a command brought, as a JSON string. A version that the SDK saved has none.
ALTER TABLE function_versions ADD COLUMN module TEXT;

-- The head of each Flow and Report, and the current version of each Function.
CREATE TABLE listings (
    project TEXT NOT NULL REFERENCES projects,
    kind TEXT NOT NULL,
    key TEXT NOT NULL,
    reference TEXT NOT NULL,
    label TEXT NOT NULL,
    description TEXT NOT NULL,
    terms TEXT NOT NULL,
    PRIMARY KEY (project, kind, key)
);

-- What finds a listing: each of its words, and `#flow KEY` or `#function KEY` for each thing that it pins.
CREATE TABLE terms (
    project TEXT NOT NULL REFERENCES projects,
    kind TEXT NOT NULL,
    term TEXT NOT NULL,
    key TEXT NOT NULL,
    PRIMARY KEY (project, kind, term, key)
);

-- Projects whose listings have yet to be made from their documents, which SQL cannot read.
CREATE TABLE unlisted (
    project TEXT PRIMARY KEY REFERENCES projects
);
INSERT INTO unlisted SELECT project FROM projects;

-- Where an SDK-linked Flow is written, on the machine of the home's owner.
CREATE TABLE source_files (
    project TEXT NOT NULL REFERENCES projects,
    flow_key TEXT NOT NULL,
    source TEXT NOT NULL,
    PRIMARY KEY (project, flow_key)
);

-- What each person last put in a Flow's form.
CREATE TABLE input_drafts (
    project TEXT NOT NULL REFERENCES projects,
    flow_key TEXT NOT NULL,
    principal TEXT NOT NULL,
    inputs TEXT NOT NULL,
    PRIMARY KEY (project, flow_key, principal)
);

-- Assistants' changes that need a person. One waits while it has no `approval`, and goes when it is applied.
CREATE TABLE change_approvals (
    project TEXT NOT NULL REFERENCES projects,
    plan_digest TEXT NOT NULL,
    requested_at BIGINT NOT NULL,
    request TEXT NOT NULL,
    approval TEXT,
    PRIMARY KEY (project, plan_digest)
);

CREATE TABLE app_surfaces (
    project TEXT NOT NULL REFERENCES projects,
    surface_key TEXT NOT NULL,
    descriptor TEXT NOT NULL,
    saved_by TEXT NOT NULL,
    saved_at BIGINT NOT NULL,
    PRIMARY KEY (project, surface_key)
);
