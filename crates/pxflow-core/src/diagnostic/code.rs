//! The one registry of diagnostic codes.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

macro_rules! codes {
    ($($name:ident = $text:literal: $meaning:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
        pub enum Code {
            $(#[doc = $meaning] #[serde(rename = $text)] $name,)*
        }

        impl Code {
            /// Every code with its meaning.
            pub const ALL: &[(Self, &str)] = &[$((Self::$name, $meaning),)*];

            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$name => $text,)*
                }
            }
        }
    };
}

codes! {
    AmbiguousTarget = "PX_AMBIGUOUS_TARGET": "More than one thing could be meant, such as two Flows in one file.",
    ApprovalRequired = "PX_APPROVAL_REQUIRED": "An assistant's change must first be approved by a person.",
    CapabilityDenied = "PX_CAPABILITY_DENIED": "A target declares a capability that its Project has not granted.",
    CardinalityAmbiguous = "PX_CARDINALITY_AMBIGUOUS": "One input was given more than one value or source.",
    CommandConflict = "PX_COMMAND_CONFLICT": "A `commandId` was sent again with a different body, or the command does not fit what its Run or Batch has come to.",
    ComponentContractMismatch = "PX_COMPONENT_CONTRACT_MISMATCH": "A built file or a package does not offer the world or contract that is expected of it.",
    ComponentFailed = "PX_COMPONENT_FAILED": "A Component failed, panicked, or returned what it did not declare.",
    ComponentNotFound = "PX_COMPONENT_NOT_FOUND": "The package or the built file has no Component of that key.",
    DeclarationInvalid = "PX_DECLARATION_INVALID": "A Function, record or Flow is declared in a way that cannot be used.",
    DependencyResolutionFailed = "PX_DEPENDENCY_RESOLUTION_FAILED": "A Python distribution or an interpreter cannot be added, or is needed and not there.",
    DocumentLegacyFormat = "PX_DOCUMENT_LEGACY_FORMAT": "The file is a YAML or manifest document from before V1.",
    EffectIndeterminate = "PX_EFFECT_INDETERMINATE": "A Node with effects was interrupted, and may or may not have acted.",
    ExecutionInfrastructureFailed = "PX_EXECUTION_INFRASTRUCTURE_FAILED": "The host failed, not the calculation: a full disk, say, or no supervisor.",
    FileUnreadable = "PX_FILE_UNREADABLE": "A file that was named cannot be read, or is of a kind that the command does not take.",
    FlowCycle = "PX_FLOW_CYCLE": "Nodes depend on each other in a circle.",
    FlowHeadAlreadyExists = "PX_FLOW_HEAD_ALREADY_EXISTS": "`CreateFlow` named a Flow that the Project already has.",
    FunctionFailed = "PX_FUNCTION_FAILED": "A Function raised an exception, or returned what it did not declare.",
    FunctionNotFound = "PX_FUNCTION_NOT_FOUND": "The Project does not have the Function version that a Node pins.",
    FunctionVersionMismatch = "PX_FUNCTION_VERSION_MISMATCH": "An explicit version was saved before with other source.",
    GroupInvalid = "PX_GROUP_INVALID": "A Group is empty, repeats a member or names a Node that does not exist.",
    KeyConflict = "PX_KEY_CONFLICT": "Two things of one kind have the same key.",
    KeyInvalid = "PX_KEY_INVALID": "A key is not lower_snake_case of 1 to 128 characters.",
    PackageAccessDenied = "PX_PACKAGE_ACCESS_DENIED": "The release is in quarantine: it is installed, but not active in this Project.",
    PackageCatalogUnavailable = "PX_PACKAGE_CATALOG_UNAVAILABLE": "A registry cannot be reached, or refused.",
    PackageInvalid = "PX_PACKAGE_INVALID": "The safe reader refused a package. `params.reason` says why.",
    PackageNotInstalled = "PX_PACKAGE_NOT_INSTALLED": "The Project does not have the package release that a Node pins.",
    PackageUntrusted = "PX_PACKAGE_UNTRUSTED": "A package is unsigned, or its signature, its key or the revocation list does not hold. `params.reason` says which.",
    PackageVersionMismatch = "PX_PACKAGE_VERSION_MISMATCH": "The Project has that package, but not the exact release that is named.",
    PermissionDenied = "PX_PERMISSION_DENIED": "The caller lacks a valid token or a permission.",
    PortDirectionMismatch = "PX_PORT_DIRECTION_MISMATCH": "An input was used as a result, or a result as an input.",
    PortNotFound = "PX_PORT_NOT_FOUND": "No port has that key.",
    ReportConnectionNotFound = "PX_REPORT_CONNECTION_NOT_FOUND": "The Report has no connection of that key.",
    ReportFlowRevisionNotFound = "PX_REPORT_FLOW_REVISION_NOT_FOUND": "The Project does not have the Flow revision that a connection pins.",
    ReportHeadAlreadyExists = "PX_REPORT_HEAD_ALREADY_EXISTS": "`CreateReport` or an import named a Report that the Project already has.",
    ReportMappingConflict = "PX_REPORT_MAPPING_CONFLICT": "An input would have two sources, or a slot or a column two results.",
    ReportMappingIncompatible = "PX_REPORT_MAPPING_INCOMPATIBLE": "The two ends of a mapping are of types that do not fit.",
    ReportMappingSourceNotFound = "PX_REPORT_MAPPING_SOURCE_NOT_FOUND": "A mapping reads a value, a table or a field that is not there.",
    ReportMappingTargetNotFound = "PX_REPORT_MAPPING_TARGET_NOT_FOUND": "A mapping fills a slot, a table or a field that is not there.",
    ReportNotPrintable = "PX_REPORT_NOT_PRINTABLE": "No font has one of the Report's characters, or one of its figures cannot be read.",
    ReportTableRowKeyInvalid = "PX_REPORT_TABLE_ROW_KEY_INVALID": "A table has no row key, repeats one, or lacks one that was named.",
    RequiredInputUnbound = "PX_REQUIRED_INPUT_UNBOUND": "A required input has no value or source.",
    ResourceLimit = "PX_RESOURCE_LIMIT": "A limit of time, fuel, memory, size or nesting was passed.",
    ResultNotFound = "PX_RESULT_NOT_FOUND": "A result that was asked for or declared is missing.",
    RunInputConstraintViolation = "PX_RUN_INPUT_CONSTRAINT_VIOLATION": "A value is not among its port's `allowedValues`.",
    RuntimeIncompatible = "PX_RUNTIME_INCOMPATIBLE": "The client, the supervisor and the ledger are of releases that cannot work together.",
    SchemaInvalid = "PX_SCHEMA_INVALID": "The text is not JSON, or a member is missing, repeated or of the wrong form.",
    SchemaUnknownField = "PX_SCHEMA_UNKNOWN_FIELD": "A closed object has a member that its schema does not.",
    SchemaUnsupportedVersion = "PX_SCHEMA_UNSUPPORTED_VERSION": "The document is of a version that this release cannot read.",
    SourceCaptureFailed = "PX_SOURCE_CAPTURE_FAILED": "Something that a Function refers to cannot be captured.",
    SourceNotEditable = "PX_SOURCE_NOT_EDITABLE": "A command cannot safely be written into the Python source of an SDK-linked Flow.",
    StaleRevision = "PX_STALE_REVISION": "The Flow or the Report changed after it was read, or after the plan was made.",
    StorageDamaged = "PX_STORAGE_DAMAGED": "A stored record or object is missing, or does not match its digest.",
    TargetNotFound = "PX_TARGET_NOT_FOUND": "No Project, Flow, Report, block, revision, Node, record or Run has that name.",
    TargetNotPortable = "PX_TARGET_NOT_PORTABLE": "Something that a package needs would be left outside it.",
    TypeIncompatible = "PX_TYPE_INCOMPATIBLE": "A value or a source is not of the type that its port declares.",
    UnitIncompatible = "PX_UNIT_INCOMPATIBLE": "A unit is unknown or has two readings, or two units do not convert.",
}

impl Code {
    /// Whether sending the same request again could succeed.
    pub fn is_retryable(self) -> bool {
        self == Self::ExecutionInfrastructureFailed
    }
}

impl fmt::Display for Code {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.as_str())
    }
}
