// The product of byte matrices on a device's matrix units, by a team of 32 invocations.
//
// Factors come from `shared uvec4 matrixQuads[]`, which the includer declares: 16 rows of the left
// one and 8 columns of the right one, two quads each. An array of words might not be aligned.
//
// Vulkan does not say which lane holds which part of the product. Kernels rely on NVIDIA's way,
// which matrix_check.rs checks first: rows lane / 4 (x, y) and 8 below (z, w), two columns from lane % 4 * 2.

#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_EXT_shader_explicit_arithmetic_types_int8 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int32 : require
#extension GL_NV_cooperative_matrix : require
#extension GL_NV_integer_cooperative_matrix : require

#define LeftMatrix ucoopmatNV<8, gl_ScopeSubgroup, 16, 32>
#define RightMatrix ucoopmatNV<8, gl_ScopeSubgroup, 32, 8>

uint matrixLane() {
    return gl_SubgroupInvocationID;
}

uint matrixTeam() {
    return gl_SubgroupID;
}

// Between a team's use of quads and its writing them, and the other way round.
void matrixBarrier() {
    subgroupBarrier();
}

LeftMatrix loadLeft(uint offset, uint stride) {
    LeftMatrix matrix;
    coopMatLoadNV(matrix, matrixQuads, offset, stride, false);
    return matrix;
}

RightMatrix loadRight(uint offset, uint stride) {
    RightMatrix matrix;
    coopMatLoadNV(matrix, matrixQuads, offset, stride, true);
    return matrix;
}

uvec4 multiplyAdd(LeftMatrix left, RightMatrix right, uvec4 addend) {
    ucoopmatNV<32, gl_ScopeSubgroup, 16, 8> sum;
    [[unroll]] for (int i = 0; i < 4; i++) {
        sum[i] = addend[i];
    }
    sum = coopMatMulAddNV(left, right, sum);
    return uvec4(sum[0], sum[1], sum[2], sum[3]);
}
