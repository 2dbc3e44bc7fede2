//! Rewrites a kernel from `SPV_NV_cooperative_matrix` to `SPV_KHR_cooperative_matrix`, which the GLSL compilers
//! of stable distributions cannot write. It knows only the instructions that matrix.glsl leads to.

use std::collections::HashMap;

use super::spirv::{HEADER_WORDS, NV_MATRICES, OP_CAPABILITY, instructions};

const KHR_MATRICES: u32 = 6022;
const NV_EXTENSION: &[u8] = b"SPV_NV_cooperative_matrix\0";
const KHR_EXTENSION: &[u8; 28] = b"SPV_KHR_cooperative_matrix\0\0";
/// The header's word that exceeds every id.
const ID_BOUND: usize = 3;

const OP_EXTENSION: u32 = 10;
const OP_TYPE_INT: u32 = 21;
const OP_CONSTANT_TRUE: u32 = 41;
const OP_CONSTANT: u32 = 43;
const OP_TYPE_NV: u32 = 5358;
const OP_LOAD_NV: u32 = 5359;
const OP_MULTIPLY_ADD_NV: u32 = 5361;
const OP_TYPE_KHR: u32 = 4456;
const OP_LOAD_KHR: u32 = 4457;
const OP_MULTIPLY_ADD_KHR: u32 = 4459;

/// What a matrix type is for.
const LEFT: u32 = 0;
const RIGHT: u32 = 1;
const ACCUMULATOR: u32 = 2;
/// Only the left factor is a byte matrix with this many rows.
const LEFT_ROWS: u32 = 16;

pub(super) fn rewrite(words: &[u32]) -> Vec<u32> {
    let mut rewritten = words[..HEADER_WORDS].to_vec();
    // The new instructions name uses and layouts by constants, so the numbers 0, 1 and 2 get ids.
    let first_new_id = words[ID_BOUND];
    let constant = |number: u32| first_new_id + number;
    rewritten[ID_BOUND] = constant(ACCUMULATOR) + 1;
    let mut emit = |opcode: u32, operands: &[u32]| {
        rewritten.push((operands.len() as u32 + 1) << 16 | opcode);
        rewritten.extend(operands);
    };
    // The width of each integer type, and the value of each constant.
    let mut numbers = HashMap::new();
    for (opcode, operands) in instructions(words) {
        match (opcode, operands) {
            (OP_TYPE_INT, &[id, number, _]) | (OP_CONSTANT, &[_, id, number]) => {
                numbers.insert(id, number)
            }
            (OP_CONSTANT_TRUE, &[_, id]) => numbers.insert(id, 1),
            _ => None,
        };
        let number = |id| numbers.get(&id).copied().unwrap_or(0);
        match (opcode, operands) {
            (OP_CAPABILITY, [NV_MATRICES]) => emit(opcode, &[KHR_MATRICES]),
            (OP_EXTENSION, name) if bytemuck::cast_slice(name).starts_with(NV_EXTENSION) => {
                emit(opcode, &bytemuck::cast::<_, [u32; 7]>(*KHR_EXTENSION));
            }
            (OP_TYPE_INT, &[unsigned, 32, 0]) => {
                emit(opcode, operands);
                for number in [LEFT, RIGHT, ACCUMULATOR] {
                    emit(OP_CONSTANT, &[unsigned, constant(number), number]);
                }
            }
            (OP_TYPE_NV, &[_, component, _, rows, _]) => {
                let purpose = match (number(component), number(rows)) {
                    (u8::BITS, LEFT_ROWS) => LEFT,
                    (u8::BITS, _) => RIGHT,
                    _ => ACCUMULATOR,
                };
                emit(OP_TYPE_KHR, &[operands, &[constant(purpose)]].concat());
            }
            (OP_LOAD_NV, &[kind, id, pointer, stride, by_columns, ref access @ ..]) => {
                let layout = constant(number(by_columns));
                emit(
                    OP_LOAD_KHR,
                    &[&[kind, id, pointer, layout, stride], access].concat(),
                );
            }
            (OP_MULTIPLY_ADD_NV, _) => emit(OP_MULTIPLY_ADD_KHR, operands),
            _ => emit(opcode, operands),
        }
    }
    rewritten
}

#[cfg(test)]
mod tests {
    use rspirv::spirv::Op;

    use super::*;
    use crate::gpu::spirv;

    /// The parser holds each instruction to the grammar. A device with matrix units checks the sums.
    #[test]
    fn a_rewritten_kernel_has_nothing_of_nvidias_extension() {
        for kernel in [spirv!("gpu/matrix_check"), spirv!("metrics/vif/matrix")] {
            let module = rspirv::dr::load_words(rewrite(&kernel.words().unwrap())).unwrap();
            let all = || module.all_inst_iter();
            assert!(
                all().all(|of| !format!("{:?} {:?}", of.class.opcode, of.operands).contains("NV"))
            );
            let value = |operand: &rspirv::dr::Operand| {
                let constant = all().find(|of| of.result_id == operand.id_ref_any());
                constant.unwrap().operands[0].unwrap_literal_bit32()
            };
            let mut types: Vec<_> = all()
                .filter(|of| of.class.opcode == Op::TypeCooperativeMatrixKHR)
                .map(|of| [4, 2, 3].map(|operand| value(&of.operands[operand])))
                .collect();
            types.sort_unstable();
            assert_eq!(
                types,
                [[LEFT, 16, 32], [RIGHT, 32, 8], [ACCUMULATOR, 16, 8]]
            );
        }
    }
}
