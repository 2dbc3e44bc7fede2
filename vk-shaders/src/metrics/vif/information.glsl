// How much of the reference's information one pixel's neighbourhood keeps.
//
// libvmaf computes, in doubles, gain = covariance / (variance + EPSILON), and truncates
//     noise  = distortedVariance - gain * covariance
//     signal = min(gain, limit)^2 * variance.
// Both follow from the integer quotient and remainder of covariance^2 / variance: EPSILON lowers
// the first product by gain^2 * EPSILON and the second by twice that, and rounding moves either
// by under a sixth of gain^2 * EPSILON. Only a fraction that near the drop needs the doubles.

#include "metrics/glsl/gain_limit.glsl"

// Variances have 16 fractional bits.
const int NOISE_VARIANCE_LOG2 = 17;
const int NOISE_VARIANCE = 1 << NOISE_VARIANCE_LOG2;
const float EPSILON = 6.5536e-6;
const Real EXACT_EPSILON = Real(0x1b7cdfd9d7bdbbul, -70);
// Half a unit in the last place of the largest difference that yields `noise`.
const float DIFFERENCE_ROUNDING = 1.0 / (1 << 23);
const float DROP_MARGIN = 0.25;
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

Channel estimateChannel(Moments moments) {
    const int RESIDUAL_SHIFT = 12;
    uint variance = moments.variance, covariance = moments.covariance;
    float reciprocal = 1.0 / float(moments.variance);
    float gain = float(moments.covariance) * reciprocal;

    // fp32 gives 20 bits of the quotient, and dividing what is left over gives the rest.
    uint quotient = uint(gain * float(moments.covariance));
    uint64_t residual = uint64_t(covariance) * covariance - uint64_t(quotient) * variance;
    quotient += int(roundEven(float(int(residual >> RESIDUAL_SHIFT)) * (reciprocal * (1 << RESIDUAL_SHIFT))));
    int remainder = int(covariance * covariance - quotient * variance);
    if (remainder < 0) {
        quotient--;
        remainder += moments.variance;
    }

    float fraction = float(remainder) * reciprocal;
    float drop = gain * gain * EPSILON;
    // Distance to the nearer of one drop and two.
    float distance = abs(abs(fraction - 1.5 * drop) - 0.5 * drop);
    Channel channel;
    channel.signal = quotient - uint(fraction < 2.0 * drop);
    channel.noise = max(moments.distortedVariance - int(quotient) - int(fraction > drop), 0);
    channel.gain = gain;
    channel.certain = remainder == 0 || distance > DROP_MARGIN * drop + DIFFERENCE_ROUNDING;
    return channel;
}

// Only the doubles can apply a limit that is not a whole number.
bool needsDoubles(Channel channel, GainLimit limit) {
    return limit.whole == 0 && channel.gain > limit.approximate * (1.0 - GAIN_MARGIN);
}

uint limitedSignal(Channel channel, Moments moments, GainLimit limit) {
    // A whole limit is passed exactly when the covariance exceeds limit * variance, and the
    // signal grows with the gain, so the smaller of the two signals is the limited one.
    uint64_t atLimit = uint64_t(limit.whole * limit.whole) * uint(moments.variance);
    return limit.whole != 0 && atLimit < channel.signal ? uint(atLimit) : channel.signal;
}

Real exactGain(Moments moments) {
    return divideReals(toReal(moments.covariance), addReals(toReal(moments.variance), EXACT_EPSILON));
}

uint exactNoise(Real gain, Moments moments) {
    Real total = toReal(moments.distortedVariance);
    Real explained = multiplyReals(gain, toReal(moments.covariance));
    return isLess(explained, total) ? truncateReal(subtractReals(total, explained)) : 0;
}

uint exactSignal(Real gain, Moments moments, GainLimit limit) {
    Real limited = gain;
    if (isLess(exactLimit(limit), gain)) {
        limited = exactLimit(limit);
    }
    return truncateReal(multiplyReals(multiplyReals(limited, limited), toReal(moments.variance)));
}
