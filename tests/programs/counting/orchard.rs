struct Tree;

impl Tree {
    #[inline(never)]
    fn plant() -> Vec<u8> {
        Vec::with_capacity(7000)
    }
}

trait Harvest {
    fn pick(&self) -> Vec<u8>;
}

impl Harvest for Tree {
    #[inline(never)]
    fn pick(&self) -> Vec<u8> {
        Vec::with_capacity(300)
    }
}

fn main() {
    std::mem::forget(Tree::plant());
    std::mem::forget(Tree.pick());
}
