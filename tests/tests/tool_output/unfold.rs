//! Reads folded logs back. It shares no code with the stage that folds them.

/// Undoes the folds.
pub fn unfold(folded: &str) -> Vec<String> {
    let (mut out, mut lines) = (Vec::<String>::new(), folded.lines());
    while let Some(line) = lines.next() {
        let numbers: Vec<usize> =
            line.split(['[', ' ']).filter_map(|word| word.parse().ok()).collect();
        if line.ends_with("times in all]") {
            let period = if numbers.len() == 2 { numbers[0] } else { 1 };
            let block = out[out.len() - period..].to_vec();
            (1..numbers[numbers.len() - 1]).for_each(|_| out.extend(block.clone()));
        } else if line.ends_with("fills the {}]") {
            let pattern: Vec<&str> = lines.by_ref().take(*numbers.get(1).unwrap_or(&1)).collect();
            let pattern = pattern.join("\n");
            for row in lines.by_ref().take(numbers[0]) {
                let values = row[1..].splitn(pattern.matches("{}").count(), ' ');
                let filled =
                    values.fold(pattern.clone(), |text, value| text.replacen("{}", value, 1));
                out.extend(filled.lines().map(str::to_owned));
            }
        } else {
            out.push(line.to_owned());
        }
    }
    out
}
