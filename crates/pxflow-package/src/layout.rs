//! Where things lie in a container.

pub const MIMETYPE: &str = "mimetype";
pub const MANIFEST: &str = "manifest.json";
pub const SIGNATURE: &str = "signature.json";
pub const RESERVED: [&str; 3] = [MIMETYPE, MANIFEST, SIGNATURE];

pub const CONTENT: &str = "content/";
pub const DATA: &str = "content/data/";
pub const COMPONENT_V1: &str = "content/component.json";
pub const EXECUTORS: &str = "content/executors.json";
pub const SETTINGS: &str = "content/settings/project.json";
pub const DEPENDENCIES: &str = "content/dependencies/packages.json";

pub const PYTHON_LOCK: &str = "content/python/lock.json";

pub const COMPONENTS: Shelf = Shelf("content/components/", ".json");
pub const FUNCTIONS: Shelf = Shelf("content/functions/", ".json");
pub const FLOWS: Shelf = Shelf("content/flows/", ".pxflow");
pub const DOCUMENTS: Shelf = Shelf("content/documents/", ".pxflow");
pub const REPORTS: Shelf = Shelf("content/documents/", ".pxreport");
pub const SUBFLOWS: Shelf = Shelf("content/subflows/", ".pxflow");
pub const PROJECT_FUNCTIONS: Shelf = Shelf("content/project-functions/", ".json");
pub const PACKAGES: Shelf = Shelf("content/packages/", ".zip");

/// A folder and an ending, between which stands the name of what an entry holds.
#[derive(Clone, Copy)]
pub struct Shelf(&'static str, &'static str);

impl Shelf {
    pub fn path(self, name: &str) -> String {
        format!("{}{name}{}", self.0, self.1)
    }

    pub fn holds(self, path: &str) -> bool {
        path.starts_with(self.0) && path.ends_with(self.1)
    }
}

/// Where the wheel of that file name lies, beside the lock that names it.
pub fn wheel_path(file: &str) -> String {
    format!("content/python/{file}")
}

/// Where a file that a Report shows lies.
pub fn attachment_path(src: pxflow_core::Digest) -> String {
    format!("content/attachments/{}", src.hex())
}

/// Whether the entry is JSON that is hashed in canonical form.
pub fn is_document(path: &str) -> bool {
    has_ending(path, &[".json", ".pxflow", ".pxreport"])
}

pub fn is_code(path: &str) -> bool {
    has_ending(path, &[".py", ".wasm"])
}

fn has_ending(path: &str, endings: &[&str]) -> bool {
    path.starts_with(CONTENT)
        && !path.starts_with(DATA)
        && endings.iter().any(|ending| path.ends_with(ending))
}
