-- `project` is always `workspace/project`, and is part of every key, so nothing is shared across Projects.
CREATE TABLE projects (
    project TEXT PRIMARY KEY,
    policy TEXT NOT NULL,
    created_by TEXT NOT NULL,
    created_at BIGINT NOT NULL
);

-- A small object's bytes are here, so that it shares its Run's fsync. A large one's are in the folder.
CREATE TABLE objects (
    project TEXT NOT NULL REFERENCES projects,
    digest TEXT NOT NULL,
    size BIGINT NOT NULL,
    bytes BYTEA,
    PRIMARY KEY (project, digest)
);

-- `version_ref` names the object that holds the descriptor and the source.
CREATE TABLE function_versions (
    project TEXT NOT NULL REFERENCES projects,
    version_ref TEXT NOT NULL,
    function_key TEXT NOT NULL,
    version TEXT,
    origins TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (project, version_ref)
);
CREATE UNIQUE INDEX function_versions_by_name ON function_versions (project, function_key, version);

-- The head of a Flow is its highest generation. `revision_ref` names the object that holds the document.
CREATE TABLE flow_revisions (
    project TEXT NOT NULL REFERENCES projects,
    flow_key TEXT NOT NULL,
    generation BIGINT NOT NULL,
    revision_ref TEXT NOT NULL,
    saved_by TEXT NOT NULL,
    saved_at BIGINT NOT NULL,
    PRIMARY KEY (project, flow_key, generation)
);
CREATE INDEX flow_revisions_by_ref ON flow_revisions (project, revision_ref);

-- What each applied change answered, so that sending it again gives the same answer.
CREATE TABLE receipts (
    project TEXT NOT NULL REFERENCES projects,
    command_id TEXT NOT NULL,
    command_digest TEXT NOT NULL,
    answer TEXT NOT NULL,
    PRIMARY KEY (project, command_id)
);

-- `input_digest`, `tasks_digest` and `snapshot_digest` name objects.
CREATE TABLE runs (
    project TEXT NOT NULL REFERENCES projects,
    run_ref TEXT NOT NULL,
    command_id TEXT NOT NULL,
    command_digest TEXT NOT NULL,
    submitted_by TEXT NOT NULL,
    flow_key TEXT NOT NULL,
    revision_ref TEXT NOT NULL,
    input_digest TEXT NOT NULL,
    requested_results TEXT NOT NULL,
    reason TEXT NOT NULL,
    state TEXT NOT NULL,
    history TEXT NOT NULL,
    attempt BIGINT NOT NULL,
    diagnostics TEXT NOT NULL,
    tasks_digest TEXT,
    snapshot_ref TEXT,
    snapshot_digest TEXT,
    PRIMARY KEY (project, run_ref)
);
CREATE UNIQUE INDEX runs_by_command ON runs (project, command_id);
CREATE INDEX runs_unfinished ON runs (run_ref) WHERE state IN ('created', 'validating', 'queued', 'running');

-- Files in the object folder that the Project may read and give to its Nodes.
CREATE TABLE artifacts (
    project TEXT NOT NULL REFERENCES projects,
    digest TEXT NOT NULL,
    size BIGINT NOT NULL,
    PRIMARY KEY (project, digest)
);

-- A secret's value is not here, but in a file of its own.
CREATE TABLE grants (
    project TEXT NOT NULL REFERENCES projects,
    grantee TEXT NOT NULL,
    capability TEXT NOT NULL,
    binding TEXT NOT NULL,
    granted_by TEXT NOT NULL,
    granted_at BIGINT NOT NULL,
    PRIMARY KEY (project, grantee, capability)
);

-- `file_digest` names the package's file in the object folder. `claim` is null for an unsigned one.
CREATE TABLE releases (
    project TEXT NOT NULL REFERENCES projects,
    package_key TEXT NOT NULL,
    byte_digest TEXT NOT NULL,
    release TEXT NOT NULL,
    is_active BIGINT NOT NULL,
    file_digest TEXT NOT NULL,
    claim TEXT,
    contents_digest TEXT NOT NULL,
    installed_by TEXT NOT NULL,
    installed_at BIGINT NOT NULL,
    PRIMARY KEY (project, package_key, byte_digest)
);

-- The newest revocation list that was ever seen, so that an older one cannot be put back.
CREATE TABLE revocation_sequences (
    sequence BIGINT PRIMARY KEY
);

-- Records of exports and imports, as the specification shapes them.
CREATE TABLE derivations (
    project TEXT NOT NULL REFERENCES projects,
    derivation_ref TEXT NOT NULL,
    operation TEXT NOT NULL,
    receipt TEXT NOT NULL,
    PRIMARY KEY (project, derivation_ref)
);
