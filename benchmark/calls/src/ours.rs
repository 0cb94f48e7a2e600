//! Our calls, exactly as a worker makes them: async, with fuel and the default limits.

use std::path::Path;
use std::sync::Arc;

use pxflow_core::flow::Draft;
use pxflow_sandbox::{Authority, Body, Kind, Outcome, Program, Python, Sandbox, Settings, Values};
use tokio::runtime::Runtime;
use wasmtime::{Result, format_err};

pub struct Ours {
    executor: Runtime,
    sandbox: Arc<Sandbox>,
}

impl Ours {
    pub fn new(cache: &Path, pxlab: &Path) -> Result<Self> {
        let settings = Settings {
            cache: cache.into(),
            scratch: std::env::temp_dir(),
            compiler: pxlab.into(),
            memory_mb: None,
        };
        Ok(Self { executor: pxflow_runtime::executor()?, sandbox: Sandbox::new(settings)? })
    }

    /// The Function of the Flow `one_node` in `flows`.
    pub fn python(&self, flows: &Path) -> Result<(Python, Program)> {
        self.executor.block_on(async {
            let python = Python::open(&self.sandbox, Kind::Core, &|_| {}).await?;
            let file = flows.file_name().unwrap_or_default().to_string_lossy();
            let declared = returned(
                python
                    .evaluate(
                        &flows.with_file_name(""),
                        "describe",
                        serde_json::json!({"file": file, "flowKey": "one_node"}),
                        "benchmark",
                        &[],
                    )
                    .await,
            )?;
            let program = returned(python.compile(&Draft::materialize(&declared.json)?.functions[0]).await)?;
            Ok((python, program))
        })
    }

    pub fn body(&self, wasm: &Path) -> Result<Body> {
        self.executor
            .block_on(Body::load(&self.sandbox, std::fs::read(wasm)?))
            .map_err(|unusable| format_err!("{unusable:?}"))
    }

    pub fn call_python(
        &self,
        (python, program): &(Python, Program),
        inputs: String,
        result: &str,
    ) -> Result<f64> {
        number(
            self.executor.block_on(python.execute(
                "benchmark",
                program,
                &values(inputs),
                "{}",
                Authority::default(),
            )),
            result,
        )
    }

    pub fn call_body(&self, body: &Body, key: &str, inputs: String) -> Result<f64> {
        number(
            self.executor.block_on(body.execute(key, &values(inputs), "{}", Authority::default())),
            "result",
        )
    }
}

fn values(json: String) -> Values {
    Values { json: json.into_bytes(), data: Vec::new() }
}

fn returned<T>(outcome: Outcome<T>) -> Result<T> {
    outcome.result.map_err(|stop| format_err!("{stop:?}"))
}

fn number(outcome: Outcome, key: &str) -> Result<f64> {
    let results: serde_json::Value = serde_json::from_slice(&returned(outcome)?.json)?;
    results[key].as_f64().ok_or_else(|| format_err!("no {key} in {results}"))
}
