#version 460
// For tests: the angle test's answer, whether fp32 gave it, and an amplified magnitude.

#include "gpu/prelude.glsl"

const int SCALE = 1;
const bool FRACTIONAL_LIMITS = true;

#include "metrics/adm/decouple.glsl"

ivec4 probe(ivec4 item, GainLimit limit) {
    bool certain;
    bool aligned = looksAligned(item.xy, item.zw, certain);
    if (!certain) {
        aligned = isAlignedExactly(item.xy, item.zw);
    }
    return ivec4(aligned, certain, min(amplify(abs(item.x), limit), 0x7fffffffu), 0);
}

#include "metrics/glsl/probe.glsl"
