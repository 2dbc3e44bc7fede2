//! Gathers like work on several frames into one dispatch. Recording a dispatch costs the host more than a frame's pairing.

use bytemuck::{Pod, Zeroable};

/// This many fit the push constants beside a kernel's other parameters. Mirrors batching.glsl.
const TASKS_PER_DISPATCH: usize = 6;

/// Work that reads at one device address and writes at another.
pub(super) struct Task<Kind> {
    /// Everything else that the kernel is told.
    pub kind: Kind,
    pub source: u64,
    pub target: u64,
}

/// This mirrors `Task` in batching.glsl.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Addresses {
    pub source: u64,
    pub target: u64,
}

/// Tasks of one kind, each a layer of the dispatch.
pub(super) struct Dispatch<Kind> {
    pub kind: Kind,
    /// The start of the push constants.
    pub addresses: [Addresses; TASKS_PER_DISPATCH],
    pub layers: u32,
}

pub(super) fn dispatches<Kind: Copy + Ord>(
    tasks: &mut [Task<Kind>],
) -> impl Iterator<Item = Dispatch<Kind>> {
    tasks.sort_unstable_by_key(|task| task.kind);
    let alike = tasks.chunk_by(|one, other| one.kind == other.kind);
    alike
        .flat_map(|alike| alike.chunks(TASKS_PER_DISPATCH))
        .map(|tasks| Dispatch {
            kind: tasks[0].kind,
            addresses: std::array::from_fn(|layer| {
                tasks
                    .get(layer)
                    .map_or(Addresses::zeroed(), |task| Addresses {
                        source: task.source,
                        target: task.target,
                    })
            }),
            layers: tasks.len() as u32,
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_task_is_run_once_and_with_its_own_kind() {
        let kind = |source: u64| source.is_multiple_of(3);
        let mut tasks: Vec<_> = (1..=20)
            .map(|source| Task {
                kind: kind(source),
                source,
                target: 100 + source,
            })
            .collect();
        let mut sizes = Vec::new();
        let mut sources = Vec::new();
        for dispatch in dispatches(&mut tasks) {
            sizes.push(dispatch.layers);
            for &Addresses { source, target } in &dispatch.addresses[..dispatch.layers as usize] {
                assert_eq!((dispatch.kind, target), (kind(source), 100 + source));
                sources.push(source);
            }
        }
        sources.sort_unstable();
        assert_eq!((sizes, sources), (vec![6, 6, 2, 6], Vec::from_iter(1..=20)));
    }
}
