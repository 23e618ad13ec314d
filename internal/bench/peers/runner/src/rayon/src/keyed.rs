//! Grouping and selection over the pairs that the harness hands over.
use rayon::prelude::*;
use std::collections::{HashMap, HashSet};
use std::time::Duration;

/// The pairs of a key and a value, and the keys alone.
#[derive(Default)]
pub struct Rows {
    pairs: Vec<(u64, u64)>,
    keys: Vec<u64>,
}

/// Folds into a map for each task, and merges each smaller map into the larger.
fn sum_by_key<T: Sync>(rows: &[T], pair: impl Fn(&T) -> (u64, u64) + Sync) -> HashMap<u64, u64> {
    let add = |mut sums: HashMap<u64, u64>, (key, value)| {
        *sums.entry(key).or_default() += value;
        sums
    };
    rows.par_iter().map(&pair).fold(HashMap::new, add).reduce(HashMap::new, |a, b| {
        let (larger, smaller) = if a.len() < b.len() { (b, a) } else { (a, b) };
        smaller.into_iter().fold(larger, add)
    })
}

fn distinct(keys: &[u64]) -> HashSet<u64> {
    let add = |mut seen: HashSet<u64>, key| {
        seen.insert(key);
        seen
    };
    keys.par_iter().copied().fold(HashSet::new, add).reduce(HashSet::new, |a, b| {
        let (larger, smaller) = if a.len() < b.len() { (b, a) } else { (a, b) };
        smaller.into_iter().fold(larger, add)
    })
}

/// Times `work`, and then has `digest` turn its result into the answer.
fn timed_then<T: Send>(work: impl FnOnce() -> T + Send, digest: impl FnOnce(T) -> u64) -> (Duration, u64) {
    let mut result = None;
    let (took, _) = crate::timed(|| {
        result = Some(work());
        0
    });
    (took, digest(result.unwrap()) >> 1)
}

fn digest(pairs: impl IntoIterator<Item = (u64, u64)>) -> u64 {
    pairs.into_iter().fold(0, |sum, (key, total)| sum.wrapping_add(key.wrapping_add(1).wrapping_mul(total)))
}

impl Rows {
    /// Returns the number of rows.
    pub fn load(&mut self, bytes: Vec<u8>) -> u64 {
        let word = |raw: &[u8]| u64::from_ne_bytes(raw.try_into().unwrap());
        self.pairs = bytes.chunks_exact(16).map(|raw| (word(&raw[..8]), word(&raw[8..]))).collect();
        self.keys = self.pairs.iter().map(|pair| pair.0).collect();
        self.pairs.len() as u64
    }

    pub fn answer(&self, call: &str) -> (Duration, u64) {
        match call {
            "Reduce" => timed_then(|| sum_by_key(&self.pairs, |pair| *pair), digest),
            "Count" => timed_then(|| sum_by_key(&self.pairs, |pair| (pair.0, 1)), digest),
            "Distinct" => timed_then(|| distinct(&self.keys), |seen| digest(seen.into_iter().map(|key| (key, 1)))),
            "Select" => {
                let mut copy = self.keys.clone();
                timed_then(|| *copy.select_nth_unstable(self.keys.len() / 2).1, |median| median)
            }
            _ => panic!("no {call} over rows"),
        }
    }
}
