//! The AppSurfaceDescriptor: a standalone screen for one exact Flow revision.
//! The order of fields here is the order of members in its canonical bytes.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::capability::Capability;
use crate::{Code, Diagnostic, Digest, Faults, FlowKey, FlowTarget, PackageKey, SurfaceKey, json};

const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AppSurfaceDescriptor {
    #[serde(rename = "$schema")]
    schema: SurfaceSchema,
    #[schemars(range(min = 1, max = 1))]
    descriptor_version: u32,
    adapter_category: AdapterCategory,
    #[schemars(range(min = 1, max = 1))]
    category_contract_version: u32,
    pub surface_key: SurfaceKey,
    pub format_key: SurfaceFormat,
    #[schemars(range(min = 1, max = 1))]
    format_contract_version: u32,
    #[schemars(length(min = 1, max = 200))]
    pub title: String,
    #[schemars(length(max = 4000))]
    pub description: String,
    source: SurfaceSource,
    entry: SurfaceEntry,
    #[schemars(length(min = 1, max = 1))]
    targets: Vec<SurfaceTarget>,
    #[schemars(length(max = 0))]
    host_capabilities: Vec<Capability>,
    /// Of all the members before it, in RFC 8785 form.
    pub descriptor_digest: Digest,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
enum SurfaceSchema {
    #[serde(rename = "https://schemas.pipelinexlab.com/app-surface-descriptor/v1.json")]
    V1,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum AdapterCategory {
    AppSurface,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SurfaceFormat {
    PxflowApp,
    Streamlit,
}

/// Who supplies the screen.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
enum SurfaceSource {
    Package {
        package_key: PackageKey,
        #[schemars(length(min = 1, max = 200))]
        package_version: String,
    },
    Project,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "camelCase")]
enum SurfaceEntry {
    /// The host never imports it.
    PythonModule {
        #[schemars(length(min = 1, max = 400))]
        module: String,
    },
    /// The web app's own form, made from the Flow's ports.
    FlowForm,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "camelCase")]
enum SurfaceTarget {
    Flow {
        #[serde(flatten)]
        flow: FlowTarget,
    },
}

/// What a descriptor is made from, for a Flow of the Project.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PublishApp {
    pub surface_key: SurfaceKey,
    pub flow_key: FlowKey,
    /// The head, if it is left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision_ref: Option<Digest>,
    /// The Flow's label, if it is left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// The Flow's description, if it is left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// With one, it describes that Streamlit page instead of a `pxflow_app`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub streamlit_module: Option<String>,
}

impl PublishApp {
    /// `label` and `about` are those of the Flow that `flow` pins.
    pub fn describe(
        self,
        flow: FlowTarget,
        label: &str,
        about: &str,
    ) -> Result<AppSurfaceDescriptor, Faults> {
        let (format_key, entry) = match self.streamlit_module {
            Some(module) => (SurfaceFormat::Streamlit, SurfaceEntry::PythonModule { module }),
            None => (SurfaceFormat::PxflowApp, SurfaceEntry::FlowForm),
        };
        let label = if label.is_empty() { flow.flow_key.as_str() } else { label };
        let mut descriptor = AppSurfaceDescriptor {
            schema: SurfaceSchema::V1,
            descriptor_version: VERSION,
            adapter_category: AdapterCategory::AppSurface,
            category_contract_version: VERSION,
            surface_key: self.surface_key,
            format_key,
            format_contract_version: VERSION,
            title: self.title.unwrap_or_else(|| label.into()),
            description: self.description.unwrap_or_else(|| about.into()),
            source: SurfaceSource::Project,
            entry,
            descriptor_digest: flow.revision_ref,
            targets: vec![SurfaceTarget::Flow { flow }],
            host_capabilities: Vec::new(),
        };
        descriptor.descriptor_digest = descriptor.digest();
        AppSurfaceDescriptor::decode(&descriptor.encode())
    }
}

impl AppSurfaceDescriptor {
    pub fn decode(bytes: &[u8]) -> Result<Self, Faults> {
        let tree = json::Json::parse(bytes)?;
        for name in ["descriptorVersion", "categoryContractVersion", "formatContractVersion"] {
            if let Some(json::Json::Int(version @ 2..)) = tree.get(name) {
                let message = format!("`{name}` is {version}, and this release reads only {VERSION}");
                return Err(Diagnostic::new(Code::SchemaUnsupportedVersion, message)
                    .at(format!("/{name}"))
                    .into());
            }
        }
        json::from_tree::<Self>(&tree)?.checked()
    }

    pub fn encode(&self) -> Vec<u8> {
        json::readable(self)
    }

    pub fn target(&self) -> &FlowTarget {
        let SurfaceTarget::Flow { flow } = &self.targets[0];
        flow
    }

    fn digest(&self) -> Digest {
        let mut members = json::to_value(self);
        members.as_object_mut().and_then(|members| members.remove("descriptorDigest"));
        Digest::of_json(&members)
    }

    fn checked(self) -> Result<Self, Faults> {
        let mut faults = Faults::default();
        let mut refuse =
            |path: &str, why: &str| faults.push(Diagnostic::new(Code::SchemaInvalid, why).at(path));
        match (self.format_key, &self.entry) {
            (SurfaceFormat::PxflowApp, SurfaceEntry::FlowForm) => {}
            (SurfaceFormat::PxflowApp, _) => {
                refuse("/entry", "a `pxflow_app` runs no code, so its entry is `flowForm`")
            }
            (SurfaceFormat::Streamlit, SurfaceEntry::PythonModule { module }) if is_module(module) => {}
            (SurfaceFormat::Streamlit, _) => {
                refuse("/entry", "a `streamlit` entry is a `pythonModule`, such as `checks.apps.bearing`")
            }
        }
        if self.targets.len() != 1 {
            refuse("/targets", "an App Surface has exactly one target");
        }
        if !self.host_capabilities.is_empty() {
            refuse("/hostCapabilities", "an App Surface cannot ask for a capability of the host");
        }
        if self.descriptor_digest != self.digest() {
            refuse("/descriptorDigest", &format!("the other members have the digest {}", self.digest()));
        }
        faults.or(self)
    }
}

fn is_module(name: &str) -> bool {
    name.split('.').all(|part| {
        part.starts_with(|c: char| !c.is_numeric()) && part.chars().all(|c| c.is_alphanumeric() || c == '_')
    })
}
