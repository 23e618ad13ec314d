//! The Rayon runner. The Go package `runner` describes the protocol.
mod keyed;
mod sorts;
mod workloads;

use std::hint::black_box;
use std::time::{Duration, Instant};

/// Times `work` from inside the pool, so the hand-off to a worker is not counted.
fn timed(work: impl FnOnce() -> u64 + Send) -> (Duration, u64) {
    rayon::scope(|_| timed_here(work))
}

fn timed_here(work: impl FnOnce() -> u64) -> (Duration, u64) {
    let start = Instant::now();
    let answer = work();
    (start.elapsed(), answer)
}

fn pool_of(workers: usize) -> rayon::ThreadPoolBuilder {
    rayon::ThreadPoolBuilder::new().num_threads(workers).stack_size(256 << 20)
}

fn main() {
    let workers = std::env::args().nth(1).unwrap().parse().unwrap();
    pool_of(workers).build_global().unwrap();
    println!("{}", env!("VERSIONS"));

    let mut input: Option<Box<dyn sorts::Input>> = None;
    let mut rows = keyed::Rows::default();
    let (mut tree, mut tree_size) = (None, 0);
    for line in std::io::stdin().lines() {
        let line = line.unwrap();
        let words: Vec<&str> = line.splitn(3, ' ').collect();
        let number = |i: usize| words[i].parse::<u64>().unwrap();
        let (took, answer) = match words[0] {
            "fib" => timed(|| workloads::fib(number(1))),
            "nqueens" => timed(|| workloads::nqueens(number(1) as u32)),
            "skynet" => timed(|| workloads::skynet(0, 1, number(1))),
            "uts" => timed(|| workloads::uts(words[1])),
            "uts-alone" => pool_of(1).build().unwrap().install(|| timed(|| workloads::uts(words[1]))),
            "tree" | "tree-outside" => {
                if tree_size != number(1) {
                    tree_size = number(1);
                    tree = workloads::build_tree(1, tree_size);
                }
                let root = tree.as_deref().unwrap();
                let sums = || (0..number(2)).map(|_| workloads::sum_tree(black_box(root))).sum();
                if words[0] == "tree" { timed(sums) } else { timed_here(sums) }
            }
            "load" if words[1] == "rows" => (Duration::ZERO, rows.load(std::fs::read(words[2]).unwrap())),
            "load" => {
                let loaded = input.insert(sorts::load(words[1], std::fs::read(words[2]).unwrap()));
                (Duration::ZERO, loaded.len() as u64)
            }
            "sort" => input.as_mut().unwrap().sort(words[1], number(2) as usize),
            "rows" => rows.answer(words[1]),
            _ => panic!("unknown request {line}"),
        };
        println!("{} {answer}", took.as_nanos());
    }
}
