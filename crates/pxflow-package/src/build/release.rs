//! Builds what a publisher ships: a `.pxcomponent` or a `.pxrelease`.

use std::io::{Seek, Write};

use pxflow_core::component::{
    ComponentDeclaration, ComponentPresentation, ComponentV1, Description, PortV1, Tables,
};
use pxflow_core::environment::Lock;
use pxflow_core::flow::{Flow, FlowDocument};
use pxflow_core::function::{ExecutionPolicy, ProjectFunction};
use pxflow_core::port::Port;
use pxflow_core::{Diagnostic, Faults};

use super::assembly::Assembly;
use super::{Header, Source};
use crate::contents::{Executor, Executors, FunctionEntry};
use crate::{Kind, Refusal, layout};

#[derive(Clone, Debug)]
pub struct Builder {
    pub header: Header,
    pub description: Description,
    /// The file that runs every export, such as `content/main.py`.
    pub executor_entry: String,
    /// Code and data, each with its path in the package, under `content/`.
    pub files: Vec<(String, Source)>,
    pub flows: Vec<Flow>,
    /// The revisions that they pin as Subflows.
    pub subflows: Vec<FlowDocument>,
    /// The Function versions that the Flows pin.
    pub project_functions: Vec<ProjectFunction>,
    pub python_dependencies: Vec<String>,
    /// Its wheels must be among `files`.
    pub python_lock: Option<Lock>,
    /// Asks for container V1, or version 1 of the release envelope. What they cannot hold is refused.
    pub v1: bool,
}

impl Builder {
    pub fn new(header: Header, description: Description, executor_entry: impl Into<String>) -> Self {
        Self {
            header,
            description,
            executor_entry: executor_entry.into(),
            files: Vec::new(),
            flows: Vec::new(),
            subflows: Vec::new(),
            project_functions: Vec::new(),
            python_dependencies: Vec::new(),
            python_lock: None,
            v1: false,
        }
    }

    /// The container that [`Builder::write`] will use.
    pub fn kind(&self) -> Kind {
        if self.description.functions.is_empty() && self.flows.is_empty() {
            Kind::Component
        } else {
            Kind::Release
        }
    }

    /// Writes the unsigned package to an empty `output`, which is of no use after a fault.
    pub fn write(&self, output: impl Write + Seek) -> Result<(), Faults> {
        let version = if self.v1 { 1 } else { 2 };
        let mut assembly = Assembly::new(&self.header, self.kind(), version, &self.python_dependencies);
        if self.v1 && self.kind() == Kind::Component {
            assembly.add_document(layout::COMPONENT_V1, &self.component_v1()?)?;
        } else {
            self.add_exports(&mut assembly)?;
        }
        for flow in &self.flows {
            assembly.add_document(&layout::FLOWS.path(flow.flow_key.as_str()), flow.document())?;
        }
        self.python_lock
            .iter()
            .try_for_each(|lock| assembly.add_document(layout::PYTHON_LOCK, lock).map(drop))?;
        assembly.add_subflows(&self.subflows, &self.flows)?;
        assembly.add_functions(&self.project_functions)?;
        for (path, source) in &self.files {
            assembly.add_file(path, source)?;
        }
        assembly.check()?;
        Ok(assembly.write(output)?)
    }

    fn add_exports(&self, assembly: &mut Assembly<'_>) -> Result<(), Faults> {
        for mut component in self.description.components.iter().cloned() {
            component.executor_entry = Some(self.executor_entry.clone());
            component.capabilities.sort();
            component.capabilities.dedup();
            assembly.ask_for(&component.capabilities);
            assembly.add_document(&layout::COMPONENTS.path(component.component_key.as_str()), &component)?;
        }
        for mut descriptor in self.description.functions.iter().cloned() {
            descriptor.capabilities.sort();
            descriptor.capabilities.dedup();
            assembly.ask_for(&descriptor.capabilities);
            let path = layout::FUNCTIONS.path(descriptor.function_key.as_str());
            assembly.add_document(
                &path,
                &FunctionEntry { descriptor, executor_entry: self.executor_entry.clone() },
            )?;
        }
        if self.description.tables != Tables::default() {
            let executor = Executor { tables: self.description.tables };
            assembly.add_document(
                layout::EXECUTORS,
                &Executors::from([(self.executor_entry.clone(), executor)]),
            )?;
        }
        Ok(())
    }

    /// V1 drops categories, symbols, shown defaults and the preference for tables. It drops no rule.
    fn component_v1(&self) -> Result<ComponentV1, Diagnostic> {
        let refuse = |what: &str| {
            Refusal::InvalidContent.because(format!("container V1 cannot hold {what}")).help("build it as V2")
        };
        let [component] = &self.description.components[..] else {
            return Err(refuse("anything but exactly one Component"));
        };
        if let Some(what) = beyond_v1(component) {
            return Err(refuse(what));
        }
        let port = |port: &Port| PortV1 {
            port_key: port.port_key.clone(),
            ty: port.ty.clone(),
            unit: port.unit.clone(),
            description: port.description.clone().unwrap_or_default(),
        };
        let plain = || ComponentPresentation { icon: "component".into(), summary_result_keys: None };
        Ok(ComponentV1 {
            component_key: component.component_key.clone(),
            component_contract_version: component.component_contract_version,
            label: component.label.clone(),
            description: component.description.clone(),
            classification: component.classification,
            inputs: component.inputs.iter().map(|input| port(&input.input.port)).collect(),
            results: component.results.iter().map(port).collect(),
            executor_entry: self.executor_entry.clone(),
            presentation: component.presentation.clone().unwrap_or_else(plain),
        })
    }
}

fn beyond_v1(component: &ComponentDeclaration) -> Option<&'static str> {
    let inputs = || component.inputs.iter().map(|input| &input.input);
    let mut ports = inputs().map(|input| &input.port).chain(&component.results);
    let uses = [
        (!component.capabilities.is_empty(), "capabilities"),
        (component.settings.as_ref().is_some_and(|settings| !settings.is_empty()), "declared settings"),
        (
            component.type_definitions.as_ref().is_some_and(|it| *it != Default::default()),
            "record definitions",
        ),
        (component.execution_policy != ExecutionPolicy::default(), "an execution policy"),
        (inputs().any(|input| input.required == Some(false)), "an optional input"),
        (inputs().any(|input| input.constraints.is_some()), "constraints"),
        (ports.any(|port| port.nullable == Some(true)), "a nullable port"),
    ];
    uses.into_iter().find_map(|(is_used, what)| is_used.then_some(what))
}
