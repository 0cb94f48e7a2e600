//! Reads `profile.txt`, whose first lines give its form.

use std::collections::HashMap;

use crate::Result;

#[derive(Default)]
pub struct Counts<'a> {
    pub entries: f64,
    /// By the place of an instruction: each outcome, most frequent first.
    sites: HashMap<usize, Vec<(&'a str, f64)>>,
}

/// By the name of a function.
pub struct Profile<'a>(pub HashMap<&'a str, Counts<'a>>);

impl<'a> Profile<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        let mut functions = HashMap::new();
        for line in text.lines().filter(|line| !line.starts_with('#')) {
            let mut words = line.split(' ');
            let (name, entries) =
                words.next().zip(words.next()).ok_or("a line of the profile is cut short")?;
            let mut counts = Counts { entries: entries.parse()?, ..Counts::default() };
            for word in words {
                let (site, count) = word.split_once('=').ok_or("a site of the profile has no count")?;
                let (at, outcome) = site.split_once(':').unwrap_or((site, ""));
                counts.sites.entry(at.parse()?).or_default().push((outcome, count.parse()?));
            }
            functions.insert(name, counts);
        }
        Ok(Self(functions))
    }
}

impl<'a> Counts<'a> {
    pub fn at(&self, site: usize) -> &[(&'a str, f64)] {
        self.sites.get(&site).map_or(&[], Vec::as_slice)
    }

    pub fn total(&self, site: usize) -> f64 {
        self.at(site).iter().map(|(_, count)| count).sum()
    }
}
