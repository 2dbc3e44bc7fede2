#version 460
// Finds the greatest distance. Positive floats have the order of their bits.

#include "metrics/butteraugli/pool.glsl"

layout(buffer_reference, buffer_reference_align = 4) buffer Greatest { uint bits; };

void main() {
    Job job = jobs.at[gl_WorkGroupID.z];
    float greatest = 0;
    for (int row = 0; row < ROWS_EACH; row++) {
        greatest = max(greatest, distanceAt(job, positionOf(row)));
    }
    uint bits = subgroupMax(floatBitsToUint(greatest));
    if (subgroupElect()) {
        atomicMax(Greatest(job.sums + greatestOffset).bits, bits);
    }
}
