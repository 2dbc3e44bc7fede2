#version 460
// For metrics/float_float.rs: the rounding error of a * b, by fma() and by the portable way.

#define FUSED_PRODUCTS true

#include "gpu/prelude.glsl"
#include "metrics/glsl/gain_limit.glsl"
#include "metrics/glsl/float_float.glsl"

ivec4 probe(ivec4 item, GainLimit unused) {
    float a = intBitsToFloat(item.x), b = intBitsToFloat(item.y);
    FloatFloat product = exactProduct(a, b);
    return floatBitsToInt(vec4(product.low, splitProductError(a, b, product.high), 0, 0));
}

#include "metrics/glsl/probe.glsl"
