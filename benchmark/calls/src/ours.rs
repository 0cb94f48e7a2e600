//! Our call, exactly as a worker makes it: async, with fuel and the default limits.

use std::path::Path;

use pxflow_core::flow::Draft;
use pxflow_core::json;
use pxflow_sandbox::{Image, Limits, Outcome};
use tokio::runtime::Runtime;
use wasmtime::{Result, format_err};

use crate::FreshCall;

pub struct Python {
    executor: Runtime,
    python: pxflow_sandbox::Python,
    image: Image,
    program: Vec<u8>,
}

impl Python {
    pub fn new(cache: &Path, flows: &Path) -> Result<Self> {
        let executor = pxflow_runtime::executor()?;
        let (python, image, program) = executor.block_on(async {
            let python = pxflow_sandbox::Python::open(cache, &std::env::temp_dir(), 64, &|_| {}).await?;
            let file = flows.file_name().unwrap_or_default().to_string_lossy();
            let declared = python.describe(&flows.with_file_name(""), &file, Some("one_node")).await;
            let function = Draft::materialize(&returned(declared)?)?.functions.remove(0);
            let program = returned(python.compile(json::compact(&function).as_bytes()).await)?;
            let image = python.image("benchmark", &function.source.imports).await;
            wasmtime::error::Ok((python, image, program))
        })?;
        Ok(Self { executor, python, image, program })
    }
}

impl FreshCall for Python {
    fn moment(&mut self, span: f64) -> Result<f64> {
        let inputs = format!(r#"{{"span":{span}}}"#);
        let call = self.python.execute(&self.image, &self.program, inputs.as_bytes(), Limits::default());
        let results: serde_json::Value = serde_json::from_slice(&returned(self.executor.block_on(call))?)?;
        results["moment"].as_f64().ok_or_else(|| format_err!("no moment in {results}"))
    }
}

fn returned(outcome: Outcome) -> Result<Vec<u8>> {
    outcome.result.map_err(|stop| format_err!("{stop:?}"))
}
