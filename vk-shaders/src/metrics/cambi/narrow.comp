#version 460
// Finds the next digit of the smallest pooled key, and empties the bins. A workgroup takes a scale.
// If zeros are pooled, no bin reaches the count and the prefix stays zero.

#include "metrics/cambi/pooling.glsl"

const int INVOCATIONS = 32;
const int OWN_BINS = BINS / INVOCATIONS;

layout(local_size_x = INVOCATIONS) in;

shared uint totals[INVOCATIONS];

void main() {
    Scale scale = scales[gl_WorkGroupID.x];
    Selection selection = Selection(jobs.at[gl_WorkGroupID.z].scratch + scale.selectionOffset);
    uint prefix = selection.prefix, larger = selection.larger;
    uint firstBin = gl_LocalInvocationIndex * OWN_BINS;
    uint counts[OWN_BINS], total = 0;
    [[unroll]] for (int i = 0; i < OWN_BINS; i++) {
        counts[i] = selection.bins[firstBin + i];
        total += counts[i];
    }
    totals[gl_LocalInvocationIndex] = total;
    // Everyone has read the selection before anyone changes it.
    memoryBarrierBuffer();
    barrier();
    for (uint other = gl_LocalInvocationIndex + 1; other < INVOCATIONS; other++) {
        larger += totals[other];
    }
    [[unroll]] for (int i = OWN_BINS - 1; i >= 0; i--) {
        if (larger < scale.pooledCount && larger + counts[i] >= scale.pooledCount) {
            selection.prefix = prefix * BINS + firstBin + i;
            selection.larger = larger;
        }
        larger += counts[i];
        selection.bins[firstBin + i] = 0;
    }
}
