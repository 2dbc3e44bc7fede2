// An enhancement gain limit, in each form that kernels use. Mirrors `GainLimit` in metrics/gain_limit.rs.

#include "metrics/glsl/soft_f64.glsl"

struct GainLimit {
    uint64_t mantissa;
    int exponent;
    // Zero unless the limit is a whole number.
    uint whole;
    // Values from these up pass 2^31, and so every coefficient, when multiplied by `whole` or its square.
    uint largestMagnitude;
    uint largestVariance;
    float approximate;
    uint padding;
};

SoftF64 exactLimit(GainLimit limit) {
    return SoftF64(limit.mantissa, limit.exponent);
}
