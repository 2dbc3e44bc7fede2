#version 460
// Joins the tiles' parts of each row, rounds the row as libvmaf does and adds the rows up.
// A workgroup finishes one of a scale's sums.

#include "metrics/glsl/job.glsl"

const int INVOCATIONS = 128, SCALES = 4;
// The first sums are the reference's energy: unsigned, and with a shift of their own.
const int ENERGY_SUMS = 3;

layout(local_size_x = INVOCATIONS) in;

// Mirrors `Rows` in passes.rs.
struct Rows {
    uint offset;
    uint tileColumns;
    uint count;
    int energyShift;
    int shift;
    uint sumsOffset;
};

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    Rows scales[SCALES];
};

shared uint64_t totals[INVOCATIONS];

void main() {
    Job job = jobs.at[gl_WorkGroupID.z];
    Rows rows = scales[gl_WorkGroupID.y];
    uint sum = gl_WorkGroupID.x, invocation = gl_LocalInvocationIndex;
    int shift = sum < ENERGY_SUMS ? rows.energyShift : rows.shift;
    uint64_t total = 0;
    for (uint row = invocation; row < rows.count; row += INVOCATIONS) {
        uint64_t rowTotal = (1 << shift) >> 1;
        for (uint tile = 0; tile < rows.tileColumns; tile++) {
            rowTotal += packUint2x32(In64(job.scratch + (rows.offset + 8 * ((sum * rows.tileColumns + tile) * rows.count + row))).value);
        }
        total += sum < ENERGY_SUMS ? rowTotal >> shift : uint64_t(int64_t(rowTotal) >> shift);
    }
    totals[invocation] = total;
    [[unroll]] for (uint remaining = INVOCATIONS / 2; remaining > 0; remaining /= 2) {
        barrier();
        if (invocation < remaining) {
            totals[invocation] += totals[invocation + remaining];
        }
    }
    if (invocation == 0) {
        Out64(job.sums + (rows.sumsOffset + 8 * sum)).value = unpackUint2x32(totals[0]);
    }
}
