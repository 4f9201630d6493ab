//! Finds the cut that fills a budget best.

/// Cuts are planned from estimates and then counted. This many are tried.
const ATTEMPTS: usize = 10;
/// The share of the budget that each attempt aims at, and the share that ends the search.
const AIM: f32 = 0.99;
const FULL_ENOUGH: f32 = 0.97;

/// The fullest attempt within `budget`, or else the one for an allowance of zero. An attempt is
/// given an allowance in estimated tokens, and returns its result with its exact size.
pub fn fill_budget<T>(budget: usize, mut attempt: impl FnMut(f32) -> (T, usize)) -> T {
    let mut best: Option<(T, usize)> = None;
    // The largest allowance known to fit, and the smallest known not to.
    let (mut fits, mut exceeds) = (0.0, f32::INFINITY);
    let mut allowance = budget as f32;
    for round in 1..=ATTEMPTS {
        let (result, size) = attempt(allowance);
        if size > budget {
            exceeds = allowance;
        } else {
            fits = allowance;
            best = best.filter(|best| best.1 >= size).or(Some((result, size)));
        }
        if (size <= budget && size as f32 >= FULL_ENOUGH * budget as f32) || exceeds - fits < 1.0 {
            break;
        }
        allowance += (AIM * budget as f32 - size as f32) * round as f32;
        if allowance <= fits || allowance >= exceeds {
            allowance = f32::midpoint(fits, exceeds);
        }
    }
    best.unwrap_or_else(|| attempt(0.0)).0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrong_estimate_is_corrected_and_an_impossible_budget_gets_the_smallest() {
        for error in [0.6, 1.0, 1.7] {
            let size = |allowance: f32| 200 + (allowance * error) as usize;
            let found =
                |budget| fill_budget(budget, |allowance| (size(allowance), size(allowance)));
            assert!((970..=1000).contains(&found(1000)), "{error}");
            assert_eq!(found(100), 200);
        }
    }
}
