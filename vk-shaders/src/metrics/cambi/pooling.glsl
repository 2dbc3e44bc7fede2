// What the kernels of the radix select share. Each serves all scales in one dispatch.

#include "metrics/glsl/job.glsl"
#include "metrics/cambi/keys.glsl"

// Mirrored in pooling.rs, with `Scale`.
const int SCALES = 5;
const int READERS = 256, QUADS_PER_READER = 8;

struct Scale {
    uint keysOffset;
    uint keyCount;
    uint selectionOffset;
    // How many of the largest keys are pooled.
    uint pooledCount;
    // The first of the workgroups that read its keys.
    uint firstGroup;
};

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    Scale scales[SCALES];
    uint sumsOffset;
    // How many digits are known.
    uint knownDigits;
};

uint scaleOfGroup() {
    uint index = 0;
    [[unroll]] for (int later = 1; later < SCALES; later++) {
        index += uint(gl_WorkGroupID.x >= scales[later].firstGroup);
    }
    return index;
}

// One of this invocation's quads of keys, with zeros past the scale's end.
uvec4 loadKeys(Address scratch, Scale scale, int quad) {
    uint block = (gl_WorkGroupID.x - scale.firstGroup) * QUADS_PER_READER + quad;
    uint first = 4 * (block * READERS + gl_LocalInvocationIndex);
    uvec4 keys = In128(scratch + scale.keysOffset + 4 * (first < scale.keyCount ? first : 0)).value;
    return mix(uvec4(0), keys, lessThan(first + uvec4(0, 1, 2, 3), uvec4(scale.keyCount)));
}
