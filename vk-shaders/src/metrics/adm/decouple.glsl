// Splits distorted detail into what restores the reference's and what was added to it.
// The includer defines SCALE and FRACTIONAL_LIMITS.

#include "metrics/glsl/gain_limit.glsl"

const int RATIO_BITS = 15;
const int RATIO_ONE = 1 << RATIO_BITS;
// cos(1 degree)^2 as libvmaf's float.
const float ALIGNED_COSINE_SQUARED = 0.9996954202651978;
const SoftF64 EXACT_COSINE_SQUARED = SoftF64(0xffec0aul << (DOUBLE_BITS - FLOAT_BITS), -DOUBLE_BITS);
// fp32 and libvmaf's mix of floats and doubles differ by under half of this.
const float ANGLE_MARGIN = 4e-6;
// Keeps the fourth powers of 31-bit coefficients inside fp32's range.
const float ANGLE_SCALE = SCALE == 0 ? 1.0 : 1.0 / 65536;

SoftF64 dotAsFloat(ivec2 left, ivec2 right) {
    return roundSoftF64(uint64_t(int64_t(left.x) * right.x + int64_t(left.y) * right.y), 0, FLOAT_BITS);
}

// For vectors already known to be about one degree apart.
bool isAlignedExactly(ivec2 reference, ivec2 distorted) {
    SoftF64 product = dotAsFloat(reference, distorted);
    SoftF64 bound = multiplySoftF64(multiplySoftF64(EXACT_COSINE_SQUARED, dotAsFloat(reference, reference)), dotAsFloat(distorted, distorted));
    return !isLess(multiplySoftF64(product, product), bound);
}

// Whether the vectors are within one degree. Where `certain` is false, ask isAlignedExactly.
bool looksAligned(ivec2 reference, ivec2 distorted, out bool certain) {
    vec2 u = vec2(reference) * ANGLE_SCALE, v = vec2(distorted) * ANGLE_SCALE;
    float product = dot(u, v);
    float bound = ALIGNED_COSINE_SQUARED * dot(u, u) * dot(v, v);
    float excess = product * abs(product) - bound;
    certain = abs(excess) >= ANGLE_MARGIN * bound;
    return excess >= 0.0;
}

// distorted / reference between 0 and RATIO_ONE, by libvmaf's table of 2^30 / i.
int ratioOf(int reference, int distorted, Address reciprocals) {
    uint divisor = abs(reference);
    int dividend = distorted * (reference >> 31 | 1);
    if (SCALE == 0) {
        // Past twice the divisor the ratio is clamped anyway; below it the product fits 32 bits.
        uint product = In32(reciprocals + 4 * divisor).value * uint(max(min(dividend, 2 * int(divisor)), 0));
        return int(min((product + RATIO_ONE / 2) >> RATIO_BITS, RATIO_ONE));
    }
    int excessBits = max(findMSB(divisor) + 1 - RATIO_BITS, 0);
    uint index = (divisor + ((1u << excessBits) >> 1)) >> excessBits;
    uint64_t product = uint64_t(In32(reciprocals + 4 * index).value) * uint(max(dividend, 0)) + (uint(RATIO_ONE / 2) << excessBits);
    return int(min(product >> (RATIO_BITS + excessBits), uint64_t(RATIO_ONE)));
}

uint amplify(uint magnitude, GainLimit limit) {
    if (FRACTIONAL_LIMITS && limit.whole == 0) {
        return magnitude == 0 ? 0 : truncateSoftF64(multiplySoftF64(toSoftF64(magnitude), exactLimit(limit)));
    }
    return (SCALE == 0 ? magnitude : min(magnitude, limit.largestMagnitude)) * limit.whole;
}

int restore(int reference, int distorted, bool aligned, GainLimit limit, Address reciprocals) {
    int ratio = ratioOf(reference, distorted, reciprocals);
    int restored = SCALE == 0 ? (ratio * reference + RATIO_ONE / 2) >> RATIO_BITS
                              : int((int64_t(ratio) * reference + RATIO_ONE / 2) >> RATIO_BITS);
    // Aligned detail counts as contrast enhancement, up to the limit. Where anything is
    // restored, all three values have one sign.
    if (SCALE == 0 && !FRACTIONAL_LIMITS) {
        // At this scale the ratio is exact enough that `restored` never exceeds the distorted detail.
        return clamp(restored * (aligned ? int(limit.whole) : 1), -abs(distorted), abs(distorted));
    }
    int enhanced = int(min(amplify(abs(restored), limit), uint(abs(distorted))));
    return aligned ? (restored < 0 ? -enhanced : enhanced) : restored;
}
