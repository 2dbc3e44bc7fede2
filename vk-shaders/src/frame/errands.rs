//! Gathers like work on several frames into one dispatch. Recording a dispatch costs the host more than a frame's pairing.

/// As many as fit the push constants beside a kernel's other parameters. Mirrors errands.glsl.
const ERRANDS_PER_DISPATCH: usize = 6;

/// Work that reads at one device address and writes at another.
pub(super) struct Errand<Kind> {
    /// Everything else that the kernel is told.
    pub kind: Kind,
    pub source: u64,
    pub target: u64,
}

/// Errands of one kind, each a layer of the dispatch.
pub(super) struct Round<Kind> {
    pub kind: Kind,
    /// The start of the push constants.
    pub addresses: [[u64; 2]; ERRANDS_PER_DISPATCH],
    pub layers: u32,
}

pub(super) fn rounds<Kind: Copy + Ord>(
    errands: &mut [Errand<Kind>],
) -> impl Iterator<Item = Round<Kind>> {
    errands.sort_unstable_by_key(|errand| errand.kind);
    let alike = errands.chunk_by(|one, other| one.kind == other.kind);
    alike
        .flat_map(|alike| alike.chunks(ERRANDS_PER_DISPATCH))
        .map(|errands| Round {
            kind: errands[0].kind,
            addresses: std::array::from_fn(|layer| {
                errands
                    .get(layer)
                    .map_or([0; 2], |errand| [errand.source, errand.target])
            }),
            layers: errands.len() as u32,
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_errand_is_run_once_and_with_its_own_kind() {
        let kind = |source: u64| source.is_multiple_of(3);
        let mut errands: Vec<_> = (1..=20)
            .map(|source| Errand {
                kind: kind(source),
                source,
                target: 100 + source,
            })
            .collect();
        let (mut sizes, mut sources) = (Vec::new(), Vec::new());
        for round in rounds(&mut errands) {
            sizes.push(round.layers);
            for &[source, target] in &round.addresses[..round.layers as usize] {
                assert_eq!((round.kind, target), (kind(source), 100 + source));
                sources.push(source);
            }
        }
        sources.sort_unstable();
        assert_eq!((sizes, sources), (vec![6, 6, 2, 6], Vec::from_iter(1..=20)));
    }
}
