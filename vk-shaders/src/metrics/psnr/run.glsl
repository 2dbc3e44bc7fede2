// The frame of a kernel that sums over one plane of both pictures. Rows are padded with zeros, so
// the plane reads as one run. The includer defines SUM_COUNT, addBlock and addTotals.

#include "metrics/glsl/job.glsl"

layout(local_size_x_id = 0) in;
layout(constant_id = 1) const int DEPTH = 8;
layout(constant_id = 2) const int BLOCKS_PER_INVOCATION = 1;

const int BLOCK_BYTES = 16;

#include "metrics/glsl/plane.glsl"
#include "metrics/glsl/sums.glsl"

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    uint planeOffset;
    uint blockCount;
    uint sumsOffset;
};

// Adds a block to the invocation's totals.
void addBlock(uvec4 reference, uvec4 distorted);
// Adds those to the workgroup's sums.
void addTotals();

uint64_t totalOfSquares(uvec4 squares) {
    if (DEPTH < 16) {
        return squares.x + squares.y + squares.z + squares.w;
    }
    return uint64_t(squares.x) + squares.y + squares.z + squares.w;
}

void main() {
    clearSums();
    barrier();
    Job job = jobs.at[gl_WorkGroupID.z];
    [[unroll]] for (int i = 0; i < BLOCKS_PER_INVOCATION; i++) {
        uint block = (gl_WorkGroupID.x * BLOCKS_PER_INVOCATION + i) * gl_WorkGroupSize.x + gl_LocalInvocationIndex;
        if (block < blockCount) {
            uint offset = planeOffset + block * BLOCK_BYTES;
            addBlock(In128(job.reference + offset).value, In128(job.distorted + offset).value);
        }
    }
    addTotals();
    publishSums(job.sums + sumsOffset);
}
