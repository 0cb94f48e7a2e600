//! Where a Report's blocks lie, and how they come, move and go.

use std::collections::HashSet;
use std::ops::Range;

use super::{Block, Placement, ReportDocument};
use crate::{BlockKey, Code, Diagnostic, Faults};

const DEEPEST: u8 = 4;

impl ReportDocument {
    /// From the end, where a Report that is being written grows.
    fn find(&self, key: &BlockKey) -> Option<usize> {
        self.block_anchors.iter().rposition(|known| known == key)
    }

    fn position(&self, key: &BlockKey) -> Result<usize, Diagnostic> {
        self.find(key).ok_or_else(|| {
            Diagnostic::new(Code::TargetNotFound, format!("the Report `{}` has no block `{key}`", self.key()))
                .suggest(key.as_str(), self.block_anchors.iter().map(BlockKey::as_str))
        })
    }

    pub fn block(&self, key: &BlockKey) -> Option<&Block> {
        self.content().get(self.find(key)?)
    }

    /// Of the first heading after `start` that is no deeper than `level`, or of the end.
    fn next_heading(&self, start: usize, level: u8) -> usize {
        let after = &self.content()[start + 1..];
        start
            + 1
            + after
                .iter()
                .position(|block| block.level().is_some_and(|found| found <= level))
                .unwrap_or(after.len())
    }

    fn extent(&self, key: &BlockKey) -> Result<Range<usize>, Diagnostic> {
        let start = self.position(key)?;
        Ok(start..self.content()[start].level().map_or(start + 1, |level| self.next_heading(start, level)))
    }

    /// Where a block goes, and the level that a section would have there.
    fn opening(&self, placement: &Placement, is_section: bool) -> Result<(usize, Option<u8>), Diagnostic> {
        let invalid = |message: String| Diagnostic::new(Code::SchemaInvalid, message);
        match (&placement.parent_key, &placement.before_key) {
            (None, None) => Ok((self.content().len(), Some(1))),
            (Some(parent), None) => {
                let start = self.position(parent)?;
                let level = self.content()[start]
                    .level()
                    .ok_or_else(|| invalid(format!("`{parent}` is not a section")))?;
                Ok((self.next_heading(start, if is_section { level } else { DEEPEST }), Some(level + 1)))
            }
            (None, Some(before)) => self.position(before).map(|at| (at, self.content()[at].level())),
            (Some(_), Some(_)) => Err(invalid("give a parent, or a block to go before, and not both".into())),
        }
    }

    pub(super) fn insert(
        &mut self,
        key: &BlockKey,
        block: Block,
        placement: &Placement,
    ) -> Result<(), Diagnostic> {
        if self.find(key).is_some() {
            return Err(Diagnostic::new(
                Code::KeyConflict,
                format!("the Report already has a block `{key}`"),
            )
            .help("choose another key"));
        }
        let (at, _) = self.opening(placement, block.level().is_some())?;
        self.block_anchors.insert(at, key.clone());
        self.content_mut().insert(at, block);
        Ok(())
    }

    pub(super) fn relocate(&mut self, key: &BlockKey, placement: &Placement) -> Result<(), Diagnostic> {
        let extent = self.extent(key)?;
        let level = self.content()[extent.start].level();
        let (at, new_level) = self.opening(placement, level.is_some())?;
        let anchor = placement.parent_key.as_ref().or(placement.before_key.as_ref());
        if anchor.and_then(|anchor| self.find(anchor)).is_some_and(|position| extent.contains(&position)) {
            return Err(Diagnostic::new(Code::SchemaInvalid, format!("`{key}` cannot be moved into itself")));
        }
        let shift = level.zip(new_level).map_or(0, |(old, new)| new as i8 - old as i8);
        let blocks = &mut self.content_mut()[extent.clone()];
        if blocks.iter().filter_map(Block::level).any(|level| level.saturating_add_signed(shift) > DEEPEST) {
            return Err(Diagnostic::new(Code::ResourceLimit, format!("sections may be {DEEPEST} deep")));
        }
        for block in blocks {
            if let Block::Heading { attrs, .. } = block {
                attrs.level = attrs.level.saturating_add_signed(shift);
            }
        }
        let (span, by) = if at <= extent.start {
            (at..extent.end, extent.start - at)
        } else {
            (extent.start..at, extent.len())
        };
        self.block_anchors[span.clone()].rotate_left(by);
        self.content_mut()[span].rotate_left(by);
        Ok(())
    }

    /// With no `block`, a section goes whole. So does whatever only the old blocks showed.
    pub(super) fn replace(&mut self, key: &BlockKey, block: Option<&Block>) -> Result<(), Faults> {
        let (extent, mut next) = (self.extent(key)?, self.clone());
        let old: Vec<_> = match block {
            Some(block) => vec![std::mem::replace(&mut next.content_mut()[extent.start], block.clone())],
            None => {
                next.block_anchors.drain(extent.clone());
                next.content_mut().drain(extent).collect()
            }
        };
        let shown: HashSet<_> = next.content().iter().flat_map(Block::items).collect();
        old.iter()
            .flat_map(Block::items)
            .filter(|item| !shown.contains(item))
            .for_each(|item| next.forget(&item));
        next.check_connections().map(|()| *self = next)
    }
}
