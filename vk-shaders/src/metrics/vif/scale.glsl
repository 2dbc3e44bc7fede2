// What every kernel for a scale starts from. Mirrors mod.rs.

layout(local_size_x_id = 0) in;
layout(constant_id = 1) const int SCALE = 0;
// Of this scale's input: the picture's at scale 0, then 16.
layout(constant_id = 2) const int DEPTH = 8;
layout(constant_id = 3) const int LIMIT_COUNT = 1;
layout(constant_id = 4) const bool FRACTIONAL_LIMITS = false;

const int LAST_SCALE = 3;
const int NEXT_SCALE = SCALE < LAST_SCALE ? SCALE + 1 : LAST_SCALE;
const int MAX_LIMITS = 2;
const int REFERENCE = 0, DISTORTED = 1;

#include "metrics/glsl/plane.glsl"
#include "metrics/vif/filter.glsl"
#include "metrics/vif/information.glsl"
#include "metrics/vif/log2.glsl"

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    Address log2Table;
    GainLimit limits[MAX_LIMITS];
    // After scale 0, a plane in scratch whose words hold a reference and a distorted sample.
    Plane source;
    uint sourceOffset;
    uint nextOffset;
    uint nextStride;
    uint sumsOffset;
    int steps;
    // 0x00ff00ff. NVIDIA's compiler selects bits in one instruction only if it does not know the mask.
    uint evenBytes;
};

uint rowOffset(int y) {
    return mirror(y, source.height) * source.stride;
}

// The reference sample in the low half, the distorted one in the high half.
uint loadPair(Job job, int x, uint row) {
    if (SCALE > 0) {
        return In32(job.scratch + (sourceOffset + row + 4 * x)).value;
    }
    uint offset = row + ((x * SAMPLE_BYTES) & ~3);
    int firstBit = ((x * SAMPLE_BYTES) & 3) * 8;
    uint reference = In32(job.reference + offset).value >> firstBit;
    uint distorted = In32(job.distorted + offset).value >> firstBit;
    return SAMPLE_BYTES == 1 ? (reference & 0xff) | ((distorted << 16) & 0xff0000) : (reference & 0xffff) | (distorted << 16);
}
