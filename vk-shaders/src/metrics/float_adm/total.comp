#version 460
// Adds the rows' sums from top to bottom in a float, as libvmaf does.
// A workgroup finishes one of a scale's sums: all invocations fetch, and the first adds.

#include "metrics/glsl/job.glsl"
#include "metrics/float_adm/denormal.glsl"

const uint INVOCATIONS = 64;

layout(local_size_x = INVOCATIONS) in;

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    uint rowSumsOffset;
    uint rows;
    uint sumsOffset;
};

shared uint rowSums[INVOCATIONS];

void main() {
    Job job = jobs.at[gl_WorkGroupID.z];
    uint sum = gl_WorkGroupID.x, invocation = gl_LocalInvocationIndex;
    uint total = 0;
    for (uint first = 0; first < rows; first += INVOCATIONS) {
        uint count = min(INVOCATIONS, rows - first);
        if (invocation < count) {
            rowSums[invocation] = In32(job.scratch + (rowSumsOffset + 4 * (sum * rows + first + invocation))).value;
        }
        barrier();
        if (invocation == 0) {
            for (uint row = 0; row < count; row++) {
                total = addBits(total, rowSums[row]);
            }
        }
        barrier();
    }
    if (invocation == 0) {
        Out64(job.sums + (sumsOffset + 8 * sum)).value = uvec2(total, 0);
    }
}
