//! The algorithms of the Go package `workload`, fork for fork.
use rayon::join;

pub fn fib(n: u64) -> u64 {
    if n < 2 {
        return n;
    }
    let (a, b) = join(|| fib(n - 1), || fib(n - 2));
    a + b
}

pub struct Node {
    value: u64,
    left: Option<Box<Node>>,
    right: Option<Box<Node>>,
}

pub fn build_tree(first: u64, last: u64) -> Option<Box<Node>> {
    if first > last {
        return None;
    }
    let value = first + (last - first) / 2;
    let mut node = Box::new(Node { value, left: None, right: None });
    node.left = build_tree(first, value - 1);
    node.right = build_tree(value + 1, last);
    Some(node)
}

pub fn sum_tree(node: &Node) -> u64 {
    match (&node.left, &node.right) {
        (Some(left), Some(right)) => {
            let (a, b) = join(|| sum_tree(left), || sum_tree(right));
            node.value + a + b
        }
        (Some(only), None) | (None, Some(only)) => node.value + sum_tree(only),
        (None, None) => node.value,
    }
}

pub fn nqueens(n: u32) -> u64 {
    let all = (1 << n) - 1;
    place(all, 0, 0, all)
}

fn place(free: u32, left: u32, right: u32, squares: u32) -> u64 {
    let rest = squares & (squares - 1);
    if rest != 0 {
        let (a, b) = join(|| place(free, left, right, squares ^ rest), || place(free, left, right, rest));
        return a + b;
    }
    let (free, left, right) = (free ^ squares, (left | squares) << 1, (right | squares) >> 1);
    match free & !(left | right) {
        0 => (free == 0) as u64,
        legal => place(free, left, right, legal),
    }
}

pub fn skynet(first: u64, mut count: u64, mut leaves: u64) -> u64 {
    if count == 1 {
        if leaves == 1 {
            return first;
        }
        (count, leaves) = (10, leaves / 10);
    }
    let half = count / 2;
    let (a, b) = join(|| skynet(first, half, leaves), || skynet(first + half * leaves, count - half, leaves));
    a + b
}

// OpenSSL's SHA-1 uses the CPU's SHA instructions, as Go's does. These calls skip
// the algorithm look-up that its one-call form pays for each hash.
#[link(name = "crypto")]
extern "C" {
    fn SHA1_Init(context: *mut [u32; 24]) -> i32;
    fn SHA1_Update(context: *mut [u32; 24], data: *const u8, length: usize) -> i32;
    fn SHA1_Final(digest: *mut u8, context: *mut [u32; 24]) -> i32;
}

fn hash(prefix: &[u8], index: u32) -> [u8; 20] {
    let mut message = [0; 24];
    message[..prefix.len()].copy_from_slice(prefix);
    message[prefix.len()..][..4].copy_from_slice(&index.to_be_bytes());
    let (mut context, mut digest) = (std::mem::MaybeUninit::uninit(), [0; 20]);
    unsafe {
        SHA1_Init(context.as_mut_ptr());
        SHA1_Update(context.as_mut_ptr(), message.as_ptr(), prefix.len() + 4);
        SHA1_Final(digest.as_mut_ptr(), context.as_mut_ptr());
    }
    digest
}

pub fn uts(name: &str) -> u64 {
    match name {
        "T1" => {
            let log_miss = (1.0 - 1.0 / 5.0f64).ln();
            let children = |u: f64, height| if height < 10 { (((1.0 - u).ln() / log_miss) as u32).min(100) } else { 0 };
            visit(&children, hash(&[0; 16], 19), 0)
        }
        "T3" => {
            let children = |u: f64, height| if height == 0 { 2000 } else if u < 0.124875 { 8 } else { 0 };
            visit(&children, hash(&[0; 16], 42), 0)
        }
        _ => panic!("unknown tree {name}"),
    }
}

fn visit(children: &(impl Fn(f64, u32) -> u32 + Sync), state: [u8; 20], height: u32) -> u64 {
    let draw = u32::from_be_bytes(state[16..].try_into().unwrap()) & 0x7fff_ffff;
    match children(draw as f64 / 2147483648.0, height) {
        0 => 1,
        count => 1 + siblings(children, &state, height + 1, 0, count),
    }
}

fn siblings(children: &(impl Fn(f64, u32) -> u32 + Sync), parent: &[u8; 20], height: u32, lo: u32, hi: u32) -> u64 {
    if hi - lo == 1 {
        return visit(children, hash(parent, lo), height);
    }
    let mid = (lo + hi) / 2;
    let (a, b) = join(|| siblings(children, parent, height, lo, mid), || siblings(children, parent, height, mid, hi));
    a + b
}
