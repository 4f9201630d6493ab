use std::ops::Range;

/// Sorted, disjoint ranges.
pub(crate) struct Spans(Vec<Range<usize>>);

impl Spans {
    pub(crate) fn new(mut ranges: Vec<Range<usize>>) -> Self {
        ranges.sort_unstable_by_key(|range| range.start);
        ranges.dedup_by(|next, kept| {
            let overlaps = next.start < kept.end;
            if overlaps {
                kept.end = kept.end.max(next.end);
            }
            overlaps
        });
        Self(ranges)
    }

    pub(crate) fn overlaps(&self, range: &Range<usize>) -> bool {
        let first = self.0.partition_point(|span| span.end <= range.start);
        self.0.get(first).is_some_and(|span| span.start < range.end)
    }
}
