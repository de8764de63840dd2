//! Seeded random text for each parser that kyarn has, against a second reading of the same grammar.

mod kubernetes;
mod yarn;

use std::ops::Range;

use fastrand::Rng;

/// A name, a check of one random text, and how many texts each seed gives it.
type Check = (&'static str, fn(&mut Rng), u64);

const CHECKS: [Check; 7] = [
    ("quantities", kubernetes::quantity, 10),
    ("percentages", kubernetes::percentage, 10),
    ("durations", kubernetes::duration, 10),
    ("ids", yarn::id, 10),
    ("resources", yarn::resources, 1),
    ("ACLs", yarn::acl, 1),
    ("mappings", yarn::mappings, 1),
];

fn run(seeds: Range<u64>) {
    for (name, check, rounds) in CHECKS {
        for seed in seeds.clone() {
            let outcome = std::panic::catch_unwind(|| {
                let mut rng = Rng::with_seed(seed);
                for _ in 0..rounds {
                    check(&mut rng);
                }
            });
            assert!(outcome.is_ok(), "{name}, with the seed {seed}");
        }
    }
}

#[test]
fn parsers_agree_with_their_grammars() {
    run(0..500);
}

#[test]
#[ignore = "takes minutes"]
fn long_parsers_agree_with_their_grammars() {
    run(500..200_000);
}

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

/// Mostly a few digits, and rich in zeros and nines.
fn digits(rng: &mut Rng, most: usize) -> String {
    let most = if rng.u8(..4) == 0 { most } else { most.min(3) };
    let count = rng.usize(1..=most);
    (0..count)
        .map(|_| pick(rng, &["0", "0", "0", "9", "9", "1", "2", "5", "7"]))
        .collect()
}

/// Half of the time, puts in, takes out or replaces a few characters.
fn mutated(rng: &mut Rng, text: &str) -> String {
    let strays: Vec<char> = "019.+-_eEiKmsh%, \n\0é٣".chars().collect();
    let mut characters: Vec<char> = text.chars().collect();
    for _ in 0..rng.usize(..4).saturating_sub(1) {
        let at = rng.usize(..=characters.len());
        if rng.bool() && at < characters.len() {
            characters.remove(at);
        }
        if rng.bool() {
            characters.insert(at, strays[rng.usize(..strays.len())]);
        }
    }
    characters.into_iter().collect()
}
