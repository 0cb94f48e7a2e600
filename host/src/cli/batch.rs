//! `pxlab batch`: saves a Flow and runs it for each case in a file. Ctrl-C cancels what has not ended.

use std::path::{Path, PathBuf};

use pxflow_core::BatchKey;
use pxflow_core::run::BatchCommand;
use pxflow_sheets::Reading;

use super::Done;
use super::batches::{Output, follow};
use super::interrupt::Interrupt;
use super::run::Request;
use super::source::Source;
use crate::client::{BatchAction, Payload, unique_name};
use crate::files;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    source: Source,
    /// A CSV or xlsx file with a row for each case, under headers such as `span [mm]`
    cases: PathBuf,
    /// Names the Batch, so that the same command resumes it
    #[arg(long)]
    key: Option<BatchKey>,
    /// When resuming, also run again the cases that failed
    #[arg(long, requires = "key")]
    retry: bool,
    /// How many cases may run at once [default: twice the cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=64))]
    parallel: Option<u32>,
    /// Which sheet of a workbook
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// The decimal mark, `.` or `,`, where the file leaves it in doubt
    #[arg(long, value_name = "MARK")]
    decimal: Option<char>,
    /// A column to leave out
    #[arg(long, value_name = "HEADER")]
    ignore: Vec<String>,
    #[command(flatten)]
    request: Request,
    #[command(flatten)]
    output: Output,
}

pub fn run(arguments: &Arguments) -> Done {
    arguments.output.or_refusal(execute(arguments))
}

/// Everything is checked first, so that a mistake saves no Flow and wastes no computing.
fn execute(arguments: &Arguments) -> Done {
    let Arguments { request, output, cases: path, .. } = arguments;
    let client = request.project.client()?;
    let draft = client.while_connecting(|| arguments.source.open(&client)).draft?;
    let (interface, bytes) = (&draft.flow.wiring().interface, files::read(path)?);
    let requested = interface.results.requested(&request.results)?;
    output.check(&draft.flow, &requested, Some(path))?;
    let upload = |file: &Path| client.upload(Payload::File(file));
    let cases = request.inputs.read_with(&interface.inputs, &upload, |shared| {
        let reading = Reading {
            ports: &interface.inputs,
            definitions: draft.flow.type_definitions.as_ref(),
            upload: &|file| file.parse().or_else(|_| upload(&files::beside(path).join(file))),
            sheet: arguments.sheet.as_deref(),
            decimal: arguments.decimal,
            ignore: &arguments.ignore,
            shared,
        };
        reading.file(&path.to_string_lossy(), &bytes)
    })?;
    let target = client.target(&draft.flow.flow_key, client.save(&draft)?.new_revision_ref);
    let key = arguments.key.clone().map_or_else(|| unique_name().parse(), Ok)?;
    let mut command = BatchCommand::new(key, target, requested);
    (command.bounded_parallelism, command.refresh) = (arguments.parallel, request.refresh);
    let interrupt = Interrupt::catch()?;
    let mut batch = client.submit_batch(&command, &interface.inputs, cases)?;
    if arguments.retry {
        batch = client.change_batch(&(&batch).into(), BatchAction::Retry(Vec::new()))?;
    }
    let done = output.show(&client, &follow(&client, batch, &interrupt)?, &draft.flow);
    interrupt.pass_on();
    done
}
