//! The index of a Project's heads: by key, by word, and by what they pin.

use std::collections::BTreeSet;

use pxflow_core::change::{Kind, Listing, words};
use pxflow_core::flow::CONSTANT;
use pxflow_core::{Digest, Project};

use crate::sql::{Row, cells};
use crate::{Reader, Result, Store, Writer};

/// After every character of a term.
const LAST: char = char::MAX;
/// A word that finds no more than this is looked up first. With only commoner ones, a walk by key soon fills a page.
const RARE: u32 = 2000;
const WALKED_AT_ONCE: u32 = 500;

fn pin_term(kind: Kind, key: &str) -> String {
    format!("#{} {key}", kind.as_str())
}

fn listing(kind: Kind, row: &mut Row) -> Result<Listing> {
    Ok(Listing {
        kind,
        key: row.text()?,
        reference: row.parsed()?,
        label: row.text()?,
        description: row.text()?,
        pins: BTreeSet::new(),
    })
}

impl Reader<'_> {
    pub fn listing(&self, kind: Kind, key: &str) -> Result<Option<Listing>> {
        let query = "SELECT key, reference, label, description FROM listings WHERE project = $1 AND kind = $2 AND key = $3";
        self.sql
            .first(query, cells![self.access, kind.as_str(), key])?
            .map(|mut row| listing(kind, &mut row))
            .transpose()
    }

    /// In the order of their keys, those that have a word beginning with each word of `query`.
    pub fn search(&self, kind: Kind, query: &str, after: &str, limit: usize) -> Result<Vec<Listing>> {
        let (wanted, mut found) = (words(query), Vec::new());
        let matches = |it: &Listing| {
            let own = if wanted.is_empty() { BTreeSet::new() } else { it.words() };
            wanted.iter().all(|word| own.iter().any(|own| own.starts_with(word)))
        };
        if let Some(keys) = self.keys_with_rare(kind, &wanted)? {
            for key in keys.iter().filter(|key| key.as_str() > after) {
                found.extend(self.listing(kind, key)?.filter(matches));
                if found.len() == limit {
                    break;
                }
            }
            return Ok(found);
        }
        let query = "SELECT key, reference, label, description FROM listings WHERE project = $1 AND kind = $2 AND key > $3
                     ORDER BY key LIMIT $4";
        let (mut last, step) =
            (after.to_owned(), if wanted.is_empty() { limit as u32 } else { WALKED_AT_ONCE });
        loop {
            let rows = self.sql.query(query, cells![self.access, kind.as_str(), last.clone(), step])?;
            let is_end = rows.len() < step as usize;
            for mut row in rows {
                let next = listing(kind, &mut row)?;
                last.clone_from(&next.key);
                found.extend(Some(next).filter(matches));
                if found.len() == limit {
                    return Ok(found);
                }
            }
            if is_end {
                return Ok(found);
            }
        }
    }

    /// The keys that have all those of the words that are rare, if any is.
    fn keys_with_rare(&self, kind: Kind, words: &BTreeSet<String>) -> Result<Option<BTreeSet<String>>> {
        let count = "SELECT count(*) FROM (SELECT 1 FROM terms WHERE project = $1 AND kind = $2 AND term >= $3 AND term < $4 LIMIT $5) AS found";
        let query = "SELECT key FROM terms WHERE project = $1 AND kind = $2 AND term >= $3 AND term < $4";
        let mut common: Option<BTreeSet<String>> = None;
        for word in words {
            let range = cells![self.access, kind.as_str(), word.as_str(), format!("{word}{LAST}"), RARE];
            if self.sql.first(count, range)?.map_or(Ok(0), |mut row| row.integer::<u32>())? < RARE {
                let keys: BTreeSet<_> =
                    self.sql.query(query, &range[..4])?.iter_mut().map(Row::text).collect::<Result<_>>()?;
                common = Some(common.map_or_else(|| keys.clone(), |common| &common & &keys));
            }
        }
        Ok(common)
    }

    /// The keys of the heads of kind `holder` that pin some revision or version of this.
    pub fn holders<K: std::str::FromStr>(&self, holder: Kind, kind: Kind, key: &str) -> Result<Vec<K>> {
        let query = "SELECT key FROM terms WHERE project = $1 AND kind = $2 AND term = $3 ORDER BY key";
        self.sql
            .query(query, cells![self.access, holder.as_str(), pin_term(kind, key)])?
            .iter_mut()
            .map(Row::parsed)
            .collect()
    }
}

impl Writer<'_> {
    /// Writes only the terms that have changed.
    pub fn list(&self, listing: &Listing) -> Result<()> {
        let (kind, key) = (listing.kind.as_str(), listing.key.as_str());
        let pins = listing.pins.iter().map(|(kind, key)| pin_term(*kind, key));
        let terms: Vec<_> = listing.words().into_iter().chain(pins).collect();
        let query = "SELECT terms FROM listings WHERE project = $1 AND kind = $2 AND key = $3";
        let before =
            self.sql.first(query, cells![self.access, kind, key])?.map(|mut row| row.text()).transpose()?;
        let (old, new): (BTreeSet<_>, BTreeSet<_>) =
            (before.iter().flat_map(|it| it.lines()).collect(), terms.iter().map(String::as_str).collect());
        for term in old.difference(&new) {
            self.sql.perform(
                "DELETE FROM terms WHERE project = $1 AND kind = $2 AND term = $3 AND key = $4",
                cells![self.access, kind, *term, key],
            )?;
        }
        for term in new.difference(&old) {
            self.sql.perform(
                "INSERT INTO terms VALUES ($1, $2, $3, $4)",
                cells![self.access, kind, *term, key],
            )?;
        }
        self.sql.perform(
            "INSERT INTO listings VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (project, kind, key) DO UPDATE
             SET reference = excluded.reference, label = excluded.label, description = excluded.description, terms = excluded.terms",
            cells![self.access, kind, key, listing.reference, &*listing.label, &*listing.description, terms.join("\n")],
        )
    }

    /// For a revision that has the words and pins of the last.
    pub(crate) fn list_again(&self, kind: Kind, key: &str, reference: Digest) -> Result<()> {
        let statement = "UPDATE listings SET reference = $4 WHERE project = $1 AND kind = $2 AND key = $3";
        self.sql.perform(statement, cells![self.access, kind.as_str(), key, reference])
    }

    /// Lists all that a Project saved before the ledger had listings. What is damaged is left for `pxlab check` to name.
    pub fn list_all(&self) -> Result<()> {
        if self.sql.execute("DELETE FROM unlisted WHERE project = $1", cells![self.access])? == 0 {
            return Ok(());
        }
        let list = |found: Result<Option<Listing>>| match found {
            Err(crate::Error::Damaged(_)) => Ok(()),
            found => found?.iter().try_for_each(|listing| self.list(listing)),
        };
        for key in self.flow_keys()? {
            list(
                self.flow_head(&key)
                    .map(|head| head.map(|it| Listing::of_flow(&it.document, it.revision_ref))),
            )?;
        }
        for key in self.report_keys(None, u32::MAX)? {
            let listed = |head: crate::ReportRevision| {
                Ok(Listing::of_report(&self.report_document(&head)?, head.revision_ref))
            };
            list(self.report_head(&key)?.map(listed).transpose())?;
        }
        let query = "SELECT function_key, version_ref FROM function_versions WHERE project = $1 AND function_key <> $2 ORDER BY created_at";
        let rows = self.sql.query(query, cells![self.access, CONSTANT])?.into_iter();
        let latest = rows
            .map(|mut row| Ok((row.text()?, row.parsed()?)))
            .collect::<Result<std::collections::BTreeMap<_, Digest>>>()?;
        latest.into_values().try_for_each(|version_ref| {
            list(
                self.function(version_ref)
                    .map(|it| it.map(|it| Listing::of_function(&it.descriptor, version_ref))),
            )
        })
    }
}

impl Store {
    /// Those that need [`Writer::list_all`].
    pub fn unlisted(&self) -> Result<Vec<Project>> {
        self.with_connection(|sql| sql.query("SELECT project FROM unlisted", &[]))?
            .iter_mut()
            .map(Row::parsed)
            .collect()
    }
}
