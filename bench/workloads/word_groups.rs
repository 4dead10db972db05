//! Groups generated words by their sorted letters, with the standard collections.
use std::collections::{BTreeMap, HashMap};

fn word(number: u64) -> String {
    format!("{:x}-{}", number.wrapping_mul(2_654_435_761) % 1_000_003, number % 97)
}

fn main() {
    let mut longest = 0;
    for round in 0..8 {
        let mut groups: HashMap<String, Vec<String>> = HashMap::new();
        for text in (round * 100_000..(round + 1) * 100_000).map(word) {
            let mut letters: Vec<char> = text.chars().collect();
            letters.sort_unstable();
            groups.entry(letters.into_iter().collect()).or_default().push(text);
        }
        let lines: BTreeMap<String, String> =
            groups.into_iter().map(|(key, words)| (key, words.join(" "))).collect();
        longest += lines.values().map(String::len).max().unwrap_or(0);
    }
    println!("{}", longest);
}
