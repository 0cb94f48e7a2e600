//! What stands around a Report's body: its title block, its sign-offs, and the appendix of where it came from.

use pxflow_core::report::{ComputedBy, PaperArtifact, ReportDocument, SigningRole, Standing};
use pxflow_core::{Diagnostic, Digest};

use crate::Sheet;
use crate::compose::{Composer, Files, warning};
use crate::notation::SPACE;
use crate::sheet::{Kind, Rich, Style};
use crate::tables::{Filled, lay_out};

type Facts = Vec<(&'static str, Rich)>;

fn code(text: impl ToString) -> Rich {
    Rich::styled(text.to_string(), Style::Code)
}

impl Sheet {
    /// `files` gives the bytes of an attachment or an artifact.
    pub fn of_report(
        report: &ReportDocument,
        revision_ref: Digest,
        files: Files<'_>,
    ) -> Result<Self, Diagnostic> {
        let mut composer = Composer::new(report, report.standings(), files)?;
        let mut parts = vec![(
            Rich::styled("Report", Style::Bold),
            vec![
                ("Key", code(report.key())),
                ("Revision", code(revision_ref)),
                ("Content", code(report.content_digest())),
            ],
        )];
        for connection in &report.flow_connections {
            let last = report.input_projections.get(&connection.connection_key);
            let flow_ref = last.map_or(connection.flow_target.revision_ref, |last| last.flow_revision_ref);
            let mut facts =
                vec![("Flow", code(&connection.flow_target.flow_key)), ("Flow revision", code(flow_ref))];
            match last.map(|last| &last.computed_by) {
                Some(ComputedBy::Run { run_ref, snapshot_ref, input_digest }) => {
                    facts.extend([
                        ("Run", code(run_ref)),
                        ("Snapshot", code(snapshot_ref)),
                        ("Inputs", code(input_digest)),
                    ]);
                }
                Some(ComputedBy::Batch { batch_key, generation, case_keys }) => {
                    facts.push((
                        "Batch",
                        code(batch_key)
                            .and(", ", format!("generation {generation}, {} cases", case_keys.len())),
                    ));
                }
                None => {}
            }
            for last in last.iter() {
                let lists = [
                    ("Functions", &last.functions),
                    ("Packages", &last.packages),
                    ("Environment", &last.environment),
                ];
                let lines = |all: &std::collections::BTreeSet<String>| {
                    if all.is_empty() {
                        "none".into()
                    } else {
                        Vec::from_iter(all.iter().map(|it| it.replace(' ', SPACE))).join("; ")
                    }
                };
                facts.extend(lists.map(|(name, all)| (name, lines(all).into())));
            }
            let mut standings =
                connection.result_mappings.iter().filter_map(|it| composer.standings.get(&it.target.item()));
            let worst = warning(standings.find(|standing| **standing != Standing::Current));
            parts.push((
                Rich::styled("Connection", Style::Bold)
                    .and(" ", code(&connection.connection_key))
                    .and("\u{2002}", worst),
                facts,
            ));
        }
        appendix(&mut composer, parts);
        Ok(finish(composer, revision_ref))
    }

    pub fn of_paper(paper: &PaperArtifact, artifact_ref: Digest) -> Result<Self, Diagnostic> {
        // Its own Run has just filled it.
        let mut standings = paper.document.standings();
        standings.retain(|_, standing| *standing == Standing::Missing);
        let no_files = |_| {
            Err(Diagnostic::new(pxflow_core::Code::DeclarationInvalid, "an Engineering Paper has no files"))
        };
        let (mut composer, from) = (Composer::new(&paper.document, standings, &no_files)?, &paper.provenance);
        let release = from
            .evaluator_release
            .release()
            .map(|it| format!("{}/{} {}", it.publisher, it.package.package_key, it.package.package_version));
        let facts = vec![
            ("Document", code(artifact_ref)),
            ("Flow revision", code(from.source_flow_revision)),
            ("Node", code(&from.node_key)),
            ("Inputs", code(from.input_digest)),
            ("Evaluator", release.unwrap_or_default().into()),
        ];
        appendix(&mut composer, vec![(Rich::styled("Engineering Paper", Style::Bold), facts)]);
        Ok(finish(composer, artifact_ref))
    }
}

fn appendix(composer: &mut Composer<'_>, parts: Vec<(Rich, Facts)>) {
    composer.add(Kind::Heading { level: 1, number: "A".into(), text: "Provenance".into() });
    for (caption, facts) in parts {
        let (names, values) =
            facts.into_iter().map(|(name, value)| (Rich::styled(name, Style::Muted), value)).unzip();
        for mut table in
            lay_out(&caption, &[names, values].map(|cells| Filled::new(Rich::default(), false, cells)), false)
        {
            (table.columns[0].width, table.columns[1].width) = (1, 5);
            composer.add(Kind::Table(table));
        }
    }
}

fn finish(Composer { report, standings, pieces, images, .. }: Composer<'_>, revision_ref: Digest) -> Sheet {
    let (metadata, settings, content) =
        (&report.metadata, &report.metadata.settings, report.content_digest());
    let facts = [
        ("Project", &settings.project),
        ("Client", &settings.client),
        ("Document", &settings.document_number),
        ("Issue", &settings.issue),
    ];
    let facts = facts.into_iter().filter_map(|(name, text)| Some((name, text.as_deref()?.into())));
    let signed = |role| match metadata.sign_offs.iter().find(|signed| signed.role == role) {
        None => Rich::styled("Not signed", Style::Muted),
        Some(signed) => {
            let who = Rich::styled(&signed.name, Style::Bold).and(", ", signed.date.as_str());
            match signed.content_digest == content {
                true => {
                    who.and("\n", Rich::styled("for content ", Style::Muted).and("", code(content.short())))
                }
                false => who
                    .with(Style::Struck)
                    .and("\n", Rich::styled("VOID", Style::Warning))
                    .and(" ", Rich::styled("changed since", Style::Muted)),
            }
        }
    };
    let doubtful = standings.values().filter(|standing| **standing != Standing::Current).count();
    let sections = report.blocks().filter(|(_, block)| block.level().is_some()).count();
    let footer = [
        settings.document_number.clone(),
        settings.issue.as_ref().map(|issue| format!("issue {issue}")),
        Some(format!("revision {}", revision_ref.short())),
    ];
    Sheet {
        title: metadata.title.clone(),
        description: metadata.description.clone(),
        organization: settings.organization.clone().unwrap_or_default(),
        facts: facts.chain([("Revision", code(revision_ref.short()))]).collect(),
        sign_offs: vec![
            ("Prepared", signed(SigningRole::Prepared)),
            ("Checked", signed(SigningRole::Checked)),
        ],
        alert: (doubtful > 0).then(|| {
            format!(
                "NOT FOR ISSUE: {doubtful} {} stale or missing",
                if doubtful == 1 { "result is" } else { "results are" }
            )
        }),
        footer: footer.into_iter().flatten().collect::<Vec<_>>().join(" · "),
        has_contents: settings.contents.unwrap_or(sections >= 3),
        paper: settings.paper,
        pieces,
        images,
    }
}
