//! The fuzz targets' checks on a fixed run of random edits, quick enough for `cargo test`.

mod checks {
    #[cfg(can_embed)]
    pub mod declarations;
    pub mod graphs;
    pub mod signatures;
}

/// Edits inputs that `check` has accepted, with the words of a libFuzzer dictionary.
fn explore(check: fn(&[u8]) -> bool, dictionary: &str, rounds: usize) {
    let mut state = 1_u64;
    let mut below = |bound: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % bound
    };
    let words = words(dictionary);
    let mut accepted: Vec<_> = words.iter().filter(|word| check(word)).cloned().collect();
    for _ in 0..rounds {
        let mut input = accepted[below(accepted.len())].clone();
        let start = below(input.len() + 1);
        let end = input.len().min(start + below(2) * below(8));
        let (word, byte) = (&words[below(words.len())][..], [below(256) as u8]);
        input.splice(start..end, [word, word, &byte, &[]][below(4)].iter().copied());
        match std::panic::catch_unwind(|| check(&input)) {
            Ok(true) => accepted.push(input),
            Ok(false) => {}
            Err(_) => panic!("the input was \"{}\"", input.escape_ascii()),
        }
    }
    let share = 100 * accepted.len() / rounds;
    assert!((5..95).contains(&share), "{share}% were accepted, so the run shows little");
}

fn words(dictionary: &str) -> Vec<Vec<u8>> {
    dictionary.lines().map(|line| unescape(&line[1..line.len() - 1])).collect()
}

fn unescape(word: &str) -> Vec<u8> {
    let mut pieces = word.split("\\x");
    let mut bytes = Vec::from(pieces.next().unwrap());
    for (digits, rest) in pieces.map(|piece| piece.split_at(2)) {
        bytes.push(u8::from_str_radix(digits, 16).unwrap());
        bytes.extend(rest.bytes());
    }
    bytes
}

#[test]
fn signatures() {
    explore(checks::signatures::check, include_str!("words/signatures.dict"), 30_000);
}

#[test]
#[cfg(can_embed)]
fn declarations() {
    // A crash ends the process before `explore` can name the input.
    let check = |input: &[u8]| {
        std::fs::write(concat!(env!("CARGO_TARGET_TMPDIR"), "/last-declaration"), input).unwrap();
        checks::declarations::check(input)
    };
    let dictionary = include_str!("words/declarations.dict");
    for seed in words(dictionary).iter().filter(|word| word.len() > 10 && word.contains(&b'@')) {
        assert!(check(seed), "\"{}\" is right, but was refused", seed.escape_ascii());
    }
    explore(check, dictionary, 10_000);
}

#[test]
fn graphs() {
    explore(checks::graphs::check, include_str!("words/graphs.dict"), 30_000);
}
