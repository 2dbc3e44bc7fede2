#version 460
// Counts the next digit of the keys that start with the digits found so far.

#include "metrics/cambi/pooling.glsl"

layout(local_size_x = READERS) in;

shared uint bins[BINS];

void main() {
    Address scratch = jobs.at[gl_WorkGroupID.z].scratch;
    Scale scale = scales[scaleOfGroup()];
    Selection selection = Selection(scratch + scale.selectionOffset);
    uint prefix = selection.prefix;
    if (knownDigits > 0 && prefix == 0) {
        return;
    }
    for (uint bin = gl_LocalInvocationIndex; bin < BINS; bin += READERS) {
        bins[bin] = 0;
    }
    barrier();
    uint laterBits = (DIGITS - 1 - knownDigits) * DIGIT_BITS;
    for (int quad = 0; quad < QUADS_PER_READER; quad++) {
        uvec4 keys = loadKeys(scratch, scale, quad);
        [[unroll]] for (int i = 0; i < 4; i++) {
            uint digits = keys[i] >> laterBits;
            if (keys[i] != 0 && digits / BINS == prefix) {
                atomicAdd(bins[digits % BINS], 1);
            }
        }
    }
    barrier();
    for (uint bin = gl_LocalInvocationIndex; bin < BINS; bin += READERS) {
        if (bins[bin] != 0) {
            atomicAdd(selection.bins[bin], bins[bin]);
        }
    }
}
