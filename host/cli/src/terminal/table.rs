//! Rows of text in aligned columns.

use cofferdam_exec::printable;

pub fn table<const COLUMNS: usize>(rows: impl IntoIterator<Item = [String; COLUMNS]>) -> String {
    let rows: Vec<_> = rows.into_iter().collect();
    let widths: [usize; COLUMNS] = std::array::from_fn(|column| {
        rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0)
    });
    let line = |row: &[String; COLUMNS]| {
        let cells = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  "));
        cells.collect::<String>().trim_end().to_owned() + "\n"
    };
    printable(&rows.iter().map(line).collect::<String>())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_column_is_as_wide_as_its_most_characters() {
        let rows = [["BY", "RUN"], ["zoë", "1"], ["", ""]].map(|row| row.map(str::to_owned));
        assert_eq!(super::table(rows), "BY   RUN\nzoë  1\n\n");
    }
}
