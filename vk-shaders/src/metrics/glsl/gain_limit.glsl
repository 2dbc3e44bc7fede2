// An enhancement gain limit, in each form that kernels use. Mirrors `GainLimit` in metrics/real.rs.

#include "metrics/glsl/real.glsl"

struct GainLimit {
    uint64_t mantissa;
    int exponent;
    // Zero unless the limit is a whole number.
    uint whole;
    // The largest value that `whole` multiplies without passing 2^31.
    uint largestFactor;
    float approximate;
};

Real exactLimit(GainLimit limit) {
    return Real(limit.mantissa, limit.exponent);
}
