//! The keys of the dense JSON forms, with their quotes.

/// Wraps a value that was sent as JSON inside a string.
pub const NESTED: &str = r#""$json""#;
/// Wraps the values of JSON Lines.
pub const LINES: &str = r#""$lines""#;
/// The members that every record of a table has.
pub const COMMON: &str = r#""$common""#;
/// The cells that a table's rows have where they end early, by column.
pub const DEFAULTS: &str = r#""$defaults""#;
/// A table's column names. Dots lead into nested objects.
pub const COLUMNS: &str = r#""$columns""#;
/// A table's records, as arrays of cells.
pub const ROWS: &str = r#""$rows""#;
/// A table's records, as objects without the common members.
pub const ITEMS: &str = r#""$items""#;
/// The rows of a table that was an array of arrays of records.
pub const GROUPS: &str = r#""$row_groups""#;
/// The column of the members that only some records have.
pub const OTHER: &str = r#""$other""#;
/// Names a value that is repeated later.
pub const LABEL: &str = r#""$label""#;
/// Holds a labelled value that is no object.
pub const VALUE: &str = r#""$value""#;
/// Stands for an earlier value.
pub const SAME_AS: &str = r#""$same_as""#;
/// Says what was left out.
pub const OMITTED: &str = r#""$omitted""#;
/// Holds a pruned value that is no object.
pub const REST: &str = r#""$rest""#;

/// Whether a document that has this key of its own could be mistaken for a dense form.
pub fn is_reserved(key: &str) -> bool {
    key.ends_with("[0]\"")
        || key.starts_with("\"$")
            && [
                NESTED, LINES, COMMON, DEFAULTS, COLUMNS, ROWS, ITEMS, GROUPS, OTHER, LABEL, VALUE,
                SAME_AS, OMITTED, REST,
            ]
            .contains(&key)
}
