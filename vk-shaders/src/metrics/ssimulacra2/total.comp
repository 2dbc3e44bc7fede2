#version 460
// Adds up one list of partial totals, in a fixed order, and leaves the floats' bits in the sums.
// Fourth powers span too many magnitudes for fixed point.

#include "metrics/glsl/job.glsl"
#include "metrics/ssimulacra2/partials.glsl"

layout(local_size_x = INVOCATIONS) in;

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    Partials partials;
    uint sumsOffset;
};

shared vec4 totals[INVOCATIONS];

void main() {
    Job job = jobs.at[gl_WorkGroupID.z];
    uint list = gl_WorkGroupID.x, self = gl_LocalInvocationIndex;
    vec4 total = vec4(0);
    for (uint index = self; index < partials.count; index += INVOCATIONS) {
        total += partialAt(job, partials, list, index).value;
    }
    totals[self] = total;
    barrier();
    for (uint left = INVOCATIONS / 2; left > 0; left /= 2) {
        if (self < left) {
            totals[self] += totals[self + left];
        }
        barrier();
    }
    if (self < ERROR_MAPS) {
        Out32(job.sums + (sumsOffset + 8 * (list * ERROR_MAPS + self))).value = floatBitsToUint(totals[0][self]);
    }
}
