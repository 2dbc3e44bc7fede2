// How much of the reference's information one pixel's neighbourhood keeps.
// The includer defines FRACTIONAL_LIMITS.
//
// libvmaf computes, in doubles, gain = covariance / (variance + EPSILON), and truncates
//     noise  = distortedVariance - gain * covariance
//     signal = min(gain, limit)^2 * variance.
// Both products lie just under covariance^2 / variance: EPSILON and rounding lower them by less
// than gain^2 / 2^16. So integer division gives both, unless the quotient is that little above
// a whole number. Only then are the doubles needed.

#include "metrics/glsl/gain_limit.glsl"

// Variances have 16 fractional bits.
const int NOISE_VARIANCE_LOG2 = 17;
const int NOISE_VARIANCE = 1 << NOISE_VARIANCE_LOG2;
// 65536e-10
const SoftF64 EXACT_EPSILON = SoftF64(0x1b7cdfd9d7bdbbul, -70);
const int DROP_BITS = 16;
// The subtraction that gives `noise` rounds by at most 2^-23.
const int DIFFERENCE_ROUNDING_BITS = 23;
// How far fp32's gain may be from the double's, with room to spare.
const float GAIN_MARGIN = 1e-5;

struct Moments {
    int variance;
    int distortedVariance;
    int covariance;
};

// Signal and noise before any gain limit, valid if `certain`.
struct Channel {
    uint signal;
    uint noise;
    float gain;
    bool certain;
};

// For magnitudes below 2^22. Converting is several times as slow as adding.
int nearestWhole(float value) {
    const float UNITS_IN_LAST_PLACE = 3 << 22;
    return floatBitsToInt(value + UNITS_IN_LAST_PLACE) - floatBitsToInt(UNITS_IN_LAST_PLACE);
}

Channel estimateChannel(Moments moments) {
    const int RESIDUAL_SHIFT = 12;
    uint variance = moments.variance, covariance = moments.covariance;
    float reciprocal = 1.0 / float(moments.variance);
    float gain = float(moments.covariance) * reciprocal;

    // fp32 gives 20 bits of the quotient, and dividing what is left over gives the rest.
    uint quotient = uint(gain * float(moments.covariance));
    uint64_t residual = uint64_t(covariance) * covariance - uint64_t(quotient) * variance;
    int correction = nearestWhole(float(int(residual >> RESIDUAL_SHIFT)) * (reciprocal * (1 << RESIDUAL_SHIFT)));
    // One less, so that an exact multiple counts as just under the whole number, as it does in doubles.
    int remainder = int(residual) - correction * moments.variance - 1;
    quotient += correction + (remainder >> 31);
    remainder += remainder < 0 ? moments.variance : 0;

    bool certain = remainder > int(quotient >> DROP_BITS) + (moments.variance >> DIFFERENCE_ROUNDING_BITS);
    return Channel(quotient, max(moments.distortedVariance - 1 - int(quotient), 0), gain, certain);
}

// Only the doubles can apply a limit that is not a whole number.
bool needsDoubles(Channel channel, GainLimit limit) {
    return limit.whole == 0 && channel.gain > limit.approximate * (1.0 - GAIN_MARGIN);
}

uint limitedSignal(Channel channel, Moments moments, GainLimit limit) {
    // A whole limit is passed exactly when the covariance exceeds limit * variance, and the
    // signal grows with the gain, so the smaller of the two signals is the limited one.
    uint atLimit = min(moments.variance, limit.largestVariance) * (limit.whole * limit.whole);
    return FRACTIONAL_LIMITS && limit.whole == 0 ? channel.signal : min(channel.signal, atLimit);
}

SoftF64 exactGain(Moments moments) {
    return divideSoftF64(toSoftF64(moments.covariance), addSoftF64(toSoftF64(moments.variance), EXACT_EPSILON));
}

uint exactNoise(SoftF64 gain, Moments moments) {
    SoftF64 total = toSoftF64(moments.distortedVariance);
    SoftF64 explained = multiplySoftF64(gain, toSoftF64(moments.covariance));
    return isLess(explained, total) ? truncateSoftF64(subtractSoftF64(total, explained)) : 0;
}

uint exactSignal(SoftF64 gain, Moments moments, GainLimit limit) {
    SoftF64 limited = gain;
    if (isLess(exactLimit(limit), gain)) {
        limited = exactLimit(limit);
    }
    return truncateSoftF64(multiplySoftF64(multiplySoftF64(limited, limited), toSoftF64(moments.variance)));
}
