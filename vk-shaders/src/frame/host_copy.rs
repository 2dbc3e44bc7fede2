//! Copying a plane into mapped memory. One core moves about 6 GB a second, a fraction of what the bus takes.

use std::sync::LazyLock;
use std::thread;

use rayon::{ThreadPool, ThreadPoolBuilder};

/// A smaller part is copied before another thread has woken.
const MIN_PART_BYTES: usize = 256 << 10;
const MAX_PARTS: usize = 4;
/// A smaller machine needs its cores for decoding.
const MIN_CORES: usize = 8;

/// They serve the whole process, and are enough for two tracks.
static HELPERS: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let helpers = ThreadPoolBuilder::new()
        .num_threads(2 * (MAX_PARTS - 1))
        .thread_name(|_| "vmaf-copy".into());
    (cores >= MIN_CORES).then(|| helpers.build().ok())?
});

pub(super) fn copy_in_parallel(target: &mut [u8], source: &[u8]) {
    let parts = (source.len() / MIN_PART_BYTES).min(MAX_PARTS);
    match (parts > 1).then(|| HELPERS.as_ref()).flatten() {
        Some(helpers) => copy_parts(helpers, parts, target, source),
        None => target.copy_from_slice(source),
    }
}

/// The calling thread takes the first part.
fn copy_parts(helpers: &ThreadPool, parts: usize, target: &mut [u8], source: &[u8]) {
    let length = source.len().div_ceil(parts);
    let (own, rest) = target.split_at_mut(length);
    helpers.in_place_scope(|scope| {
        for (target, source) in rest.chunks_mut(length).zip(source[length..].chunks(length)) {
            scope.spawn(|_| target.copy_from_slice(source));
        }
        own.copy_from_slice(&source[..length]);
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_of_any_length_make_the_whole() {
        let helpers = ThreadPoolBuilder::new().num_threads(2).build().unwrap();
        for (length, parts) in [(9, 3), (10, 3), (11, 3), (101, 2)] {
            let source = Vec::from_iter(1..=length);
            let mut target = vec![0; source.len()];
            copy_parts(&helpers, parts, &mut target, &source);
            assert_eq!(target, source);
        }
    }
}
