-- The head of a Report is its highest generation. `revision_ref` names the object that holds the document, and
-- `authored_digest` is of all in it that is not a result.
CREATE TABLE report_revisions (
    project TEXT NOT NULL REFERENCES projects,
    report_key TEXT NOT NULL,
    generation BIGINT NOT NULL,
    revision_ref TEXT NOT NULL,
    authored_digest TEXT NOT NULL,
    saved_by TEXT NOT NULL,
    saved_at BIGINT NOT NULL,
    PRIMARY KEY (project, report_key, generation)
);
CREATE INDEX report_revisions_by_ref ON report_revisions (project, revision_ref);

-- How the script that writes a Report last left its parts.
CREATE TABLE report_scripts (
    project TEXT NOT NULL REFERENCES projects,
    report_key TEXT NOT NULL,
    marks TEXT NOT NULL,
    PRIMARY KEY (project, report_key)
);

-- One for each Run or Batch of a connection, which `owner_ref` names. The highest `intent` is the current one.
CREATE TABLE intents (
    project TEXT NOT NULL REFERENCES projects,
    report_key TEXT NOT NULL,
    connection_key TEXT NOT NULL,
    intent BIGINT NOT NULL,
    owner_ref TEXT NOT NULL,
    PRIMARY KEY (project, report_key, connection_key, intent)
);
ALTER TABLE batches ADD COLUMN report TEXT;

-- One for each Run of a connection, a Batch's included. It is pending while it has no `outcome`.
CREATE TABLE projections (
    project TEXT NOT NULL REFERENCES projects,
    run_ref TEXT NOT NULL,
    report_key TEXT NOT NULL,
    origin TEXT NOT NULL,
    outcome TEXT,
    PRIMARY KEY (project, run_ref)
);
CREATE INDEX projections_pending ON projections (project, report_key, run_ref) WHERE outcome IS NULL;
