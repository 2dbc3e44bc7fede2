#version 460
// For the tests in metrics/float_float.rs: from a and b, the quotient and both roots of b.

#include "gpu/prelude.glsl"
#include "metrics/glsl/gain_limit.glsl"
#include "metrics/glsl/rounded.glsl"

ivec4 probe(ivec4 item, GainLimit unused) {
    float a = intBitsToFloat(item.x), b = intBitsToFloat(item.y);
    return floatBitsToInt(vec4(quotient(a, b), root(b), reciprocalRoot(b), 0));
}

#include "metrics/glsl/probe.glsl"
