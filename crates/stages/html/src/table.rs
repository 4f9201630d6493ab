//! Writes the bars of a Markdown table, so that each value stays in its column.

/// Spans beyond this many columns are ignored, so that a few bytes cannot ask for many.
const MOST_COLUMNS: usize = 32;

/// Stands in a place that a cell of an earlier row covers.
const COVERED: &str = "(as above)";

#[derive(Default)]
pub struct Table {
    row: Option<Row>,
    has_header: bool,
    /// For each column, how many rows its latest cell still covers, the current one included.
    rows_covered: [usize; MOST_COLUMNS],
}

#[derive(Default)]
struct Row {
    columns: usize,
    has_data: bool,
    /// The further columns that the open cell spans.
    spanned: usize,
}

impl Table {
    pub fn in_row(&self) -> bool {
        self.row.is_some()
    }

    /// A table without a header cell may only lay the page out.
    pub fn in_data_row(&self) -> bool {
        self.in_row() && self.has_header
    }

    /// No cell spans from the head into the body.
    pub fn end_section(&mut self) {
        self.rows_covered.fill(0);
    }

    pub fn start_row(&mut self) {
        self.row = Some(Row::default());
    }

    pub fn start_cell(&mut self, columns: usize, rows: usize, is_header: bool, out: &mut String) {
        let row = self.row.get_or_insert_default();
        row.pass_covered(&self.rows_covered, out);
        let columns = columns.clamp(1, MOST_COLUMNS);
        self.rows_covered.iter_mut().skip(row.columns).take(columns).for_each(|left| *left = rows);
        row.open(columns, out);
        row.has_data |= !is_header;
        self.has_header |= is_header;
    }

    pub fn end_row(&mut self, out: &mut String) {
        let Some(mut row) = self.row.take() else { return };
        if row.columns > 0 {
            row.pass_covered(&self.rows_covered, out);
            out.extend([&"|".repeat(row.spanned), "|\n"]);
            if !row.has_data {
                out.extend([&"|-".repeat(row.columns), "|\n"]);
            }
        }
        self.rows_covered.iter_mut().for_each(|left| *left = left.saturating_sub(1));
    }
}

impl Row {
    fn open(&mut self, columns: usize, out: &mut String) {
        out.extend(std::iter::repeat_n('|', self.spanned + 1));
        (self.columns, self.spanned) = (self.columns + columns, columns - 1);
    }

    fn pass_covered(&mut self, rows_covered: &[usize], out: &mut String) {
        while rows_covered.get(self.columns).is_some_and(|left| *left > 0) {
            self.open(1, out);
            out.push_str(COVERED);
        }
    }
}
