// Allocates only through the standard library.
use std::collections::HashMap;

struct Garden {
    beds: HashMap<u32, String>,
}

impl Garden {
    fn plant(&mut self, bed: u32) {
        self.beds.insert(bed, "x".repeat(333)); // line: plant
    }
}

fn harvest(count: u64) -> Vec<u64> {
    let mut basket = Vec::new();
    for fruit in 0..count {
        basket.push(fruit); // line: harvest
    }
    basket
}

fn main() {
    let mut garden = Garden { beds: HashMap::new() };
    for bed in 0..500 {
        garden.plant(bed);
    }
    println!("{} {}", garden.beds.len(), harvest(100_000).len());
}
