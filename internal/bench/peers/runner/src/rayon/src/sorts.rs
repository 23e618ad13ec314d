//! Sorts of the data that the harness hands over.
use rayon::prelude::*;
use std::time::Duration;

pub trait Input {
    fn len(&self) -> usize;
    /// Sorts a fresh copy. The answer is 1 if it ends in order, with the same elements.
    fn sort(&mut self, method: &str, chunk: usize) -> (Duration, u64);
}

trait Element: Copy + Send {
    fn sorter(method: &str) -> fn(&mut [Self]);
    fn in_order(&self, next: &Self) -> bool;
    fn identity(&self) -> u64;
}

struct Data<T> {
    original: Vec<T>,
    copy: Vec<T>,
}

fn fingerprint<T: Element>(xs: &[T]) -> u64 {
    xs.iter().fold(0u64, |sum, x| sum.wrapping_add(x.identity().wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)))
}

impl<T: Element> Input for Data<T> {
    fn len(&self) -> usize {
        self.original.len()
    }

    fn sort(&mut self, method: &str, chunk: usize) -> (Duration, u64) {
        let sort = T::sorter(method);
        self.copy.clone_from(&self.original);
        let copy = &mut self.copy;
        let (took, _) = crate::timed(|| copy.chunks_mut(chunk).map(sort).count() as u64);
        let ordered = copy.chunks(chunk).all(|xs| xs.windows(2).all(|w| w[0].in_order(&w[1])));
        (took, (ordered && fingerprint(copy) == fingerprint(&self.original)) as u64)
    }
}

macro_rules! element {
    ($($t:ty),+: $in_order:expr, $identity:expr, $methods:tt) => { $(element!(@one $t, $in_order, $identity, $methods);)+ };
    (@one $t:ty, $in_order:expr, $identity:expr, {$($method:literal => $sort:expr),+}) => {
        impl Element for $t {
            fn sorter(method: &str) -> fn(&mut [Self]) {
                match method {
                    $($method => $sort,)+
                    _ => panic!("no {method} for {}", stringify!($t)),
                }
            }
            fn in_order(&self, next: &Self) -> bool {
                let in_order: fn(&Self, &Self) -> bool = $in_order;
                in_order(self, next)
            }
            fn identity(&self) -> u64 {
                let identity: fn(&Self) -> u64 = $identity;
                identity(self)
            }
        }
    };
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Pair {
    key: u64,
    value: u64,
}

type Text = &'static [u8];

element!(u8, u16, u32, u64, i8, i16, i32, i64: |a, b| a <= b, |x| *x as u64, {
    "par_sort" => |xs| xs.par_sort(),
    "par_sort_unstable" => |xs| xs.par_sort_unstable()
});
element!(f32, f64: |a, b| a.total_cmp(b).is_le(), |x| x.to_bits() as u64, {
    "par_sort_unstable" => |xs| xs.par_sort_unstable_by(Self::total_cmp)
});
element!(Text: |a, b| a <= b, |x| x.as_ptr() as u64, {
    "par_sort_unstable" => |xs| xs.par_sort_unstable(),
    "par_sort_unstable_by" => |xs| xs.par_sort_unstable_by(|a, b| a.cmp(b)),
    "par_sort_by" => |xs| xs.par_sort_by(|a, b| a.cmp(b))
});
element!(Pair: |a, b| a.key <= b.key, |x| x.key ^ x.value.rotate_left(32), {
    "par_sort_unstable_by" => |xs| xs.par_sort_unstable_by(|a, b| a.key.cmp(&b.key)),
    "par_sort_by" => |xs| xs.par_sort_by(|a, b| a.key.cmp(&b.key)),
    "par_sort_by_key" => |xs| xs.par_sort_by_key(|x| x.key)
});

/// Reads elements for which every bit pattern is a value.
fn plain<T: Element + 'static>(bytes: &[u8]) -> Box<dyn Input> {
    let read = |raw: &[u8]| unsafe { raw.as_ptr().cast::<T>().read_unaligned() };
    Box::new(Data { original: bytes.chunks_exact(std::mem::size_of::<T>()).map(read).collect(), copy: vec![] })
}

/// Strings that point into the bytes they were read from.
struct Texts {
    data: Data<Text>,
    _bytes: Vec<u8>,
}

impl Input for Texts {
    fn len(&self) -> usize {
        self.data.len()
    }

    fn sort(&mut self, method: &str, chunk: usize) -> (Duration, u64) {
        self.data.sort(method, chunk)
    }
}

fn texts(bytes: Vec<u8>) -> Box<dyn Input> {
    // The slices never leave the Texts that owns the bytes.
    let mut rest: Text = unsafe { std::slice::from_raw_parts(bytes.as_ptr(), bytes.len()) };
    let mut original = vec![];
    while !rest.is_empty() {
        let (text, after) = rest[4..].split_at(u32::from_ne_bytes(rest[..4].try_into().unwrap()) as usize);
        original.push(text);
        rest = after;
    }
    Box::new(Texts { data: Data { original, copy: vec![] }, _bytes: bytes })
}

pub fn load(kind: &str, bytes: Vec<u8>) -> Box<dyn Input> {
    match kind {
        "u8" => plain::<u8>(&bytes),
        "u16" => plain::<u16>(&bytes),
        "u32" => plain::<u32>(&bytes),
        "u64" => plain::<u64>(&bytes),
        "i8" => plain::<i8>(&bytes),
        "i16" => plain::<i16>(&bytes),
        "i32" => plain::<i32>(&bytes),
        "i64" => plain::<i64>(&bytes),
        "f32" => plain::<f32>(&bytes),
        "f64" => plain::<f64>(&bytes),
        "pair" => plain::<Pair>(&bytes),
        "string" => texts(bytes),
        _ => panic!("unknown type {kind}"),
    }
}
