//! Reports and Engineering Papers, as HTML and as PDF.

use pxflow_core::access::{Authorized, Permission};
use pxflow_core::flow::MAX_DOCUMENT_BYTES;
use pxflow_core::report::{PaperArtifact, PdfArtifact};
use pxflow_core::{Code, Diagnostic, Digest, Faults, PrincipalRef, Project, ReportKey, json};
use pxflow_report::Sheet;
use tokio::sync::Semaphore;
use tokio::task::block_in_place;

use crate::{Service, failure};

/// Typesetting a long Report takes gigabytes.
static PRESS: Semaphore = Semaphore::const_new(1);

#[derive(Clone, Copy)]
pub enum Print {
    Html,
    Pdf,
    /// JSON: which blocks begin on each page of the PDF.
    Pages,
}

impl Service {
    /// The head, unless a revision is named.
    pub async fn print_report(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        (key, revision_ref): (&ReportKey, Option<Digest>),
        print: Print,
    ) -> Result<Vec<u8>, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::ReadReport)?;
        let _turn = match print {
            Print::Html => None,
            Print::Pdf | Print::Pages => PRESS.acquire().await.ok(),
        };
        block_in_place(|| {
            let (revision, report) = self.stored_report(&access, key, revision_ref)?;
            let sheet =
                Sheet::of_report(&report, revision.revision_ref, &|file| self.read_artifact(&access, file))?;
            Ok(match print {
                Print::Html => sheet.html().into_bytes(),
                Print::Pdf => sheet.pdf()?,
                Print::Pages => json::compact(&sheet.pages()?).into_bytes(),
            })
        })
    }

    /// Makes another artifact, of the Document artifact that an Engineering Paper Node gave.
    pub async fn print_paper(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        document: Digest,
    ) -> Result<PdfArtifact, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::ReadArtifact)?;
        let turn = PRESS.acquire().await;
        let pdf = block_in_place(|| {
            let paper = PaperArtifact::decode(&self.read_artifact(&access, document)?).map_err(|faults| {
                faults.map(|fault| {
                    fault.help("only the `document` of an Engineering Paper Node can be exported")
                })
            })?;
            let mut file = self.store.incoming()?;
            file.write(&Sheet::of_paper(&paper, document)?.pdf()?)?;
            Ok::<_, Faults>(file.finish()?)
        })?;
        drop(turn);
        let artifact_ref =
            self.store.write(&access, move |writer| writer.add_artifact(&pdf).map(|()| pdf.digest)).await?;
        Ok(PdfArtifact {
            schema_version: 1,
            artifact_ref,
            source_document_ref: document,
            export_profile_digest: pxflow_report::profile_digest(),
        })
    }

    fn read_artifact(&self, access: &Authorized, digest: Digest) -> Result<Vec<u8>, Diagnostic> {
        if self
            .store
            .read(access, |reader| reader.artifact_size(digest))?
            .is_some_and(|size| size > MAX_DOCUMENT_BYTES as u64)
        {
            return Err(Diagnostic::new(
                Code::ResourceLimit,
                format!("a file to print may be {} MiB", MAX_DOCUMENT_BYTES >> 20),
            ));
        }
        std::fs::read(self.artifact_file(access, digest)?).map_err(|error| failure::of_host(&error))
    }
}
