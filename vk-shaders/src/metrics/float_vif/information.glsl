// One pixel's information, rounded at every step as in libvmaf.

#include "metrics/glsl/rounded.glsl"

const float TINY_VARIANCE = 1e-10;

// Mirrors `Viewer` in viewer.rs.
struct Viewer {
    FloatFloat noise;
    float flatBelow;
    float flatPenalty;
    float gainLimit;
};

// libvmaf's polynomial. It takes bits because it gives finite values for infinity and NaN.
float approximateLog2(uint bits) {
    const int EXPONENT_BIAS = 127;
    precise float x = uintBitsToFloat(bitfieldInsert(floatBitsToUint(1.0), bits, 0, FRACTION_BITS)) - 1;
    precise float sum = -0.012671635276421 * x + 0.064841182402670;
    sum = sum * x - 0.157048836463065;
    sum = sum * x + 0.257167726303123;
    sum = sum * x - 0.353800560300520;
    sum = sum * x + 0.480131410397451;
    sum = sum * x - 0.721314327952201;
    sum = sum * x + 1.442694803896991;
    sum = sum * x + float(int(bits >> FRACTION_BITS) - EXPONENT_BIAS);
    return sum;
}

// log2(1 + signal / noise), whose argument libvmaf works out in doubles. The second correction
// leaves an exact quotient with no remainder, which matters because adding 1 often makes a tie.
float capacity(float signal, FloatFloat noise) {
    precise float reciprocal = 1 / noise.high, rough = signal * reciprocal;
    precise float ratio = rough + residual(signal, rough, noise.high) * reciprocal;
    precise float rest = (residual(signal, ratio, noise.high) - ratio * noise.low) * reciprocal;
    return approximateLog2(floatBitsToUint(add(widen(1), FloatFloat(ratio, rest)).high));
}

// With no noise libvmaf divides by zero, and goes on.
float referenceInformation(float variance, FloatFloat noise) {
    const uint INFINITY_BITS = 0x7f800000u, NAN_BITS = 0x7fc00000u;
    [[dont_flatten]] if (noise.high == 0) {
        return approximateLog2(variance < TINY_VARIANCE ? NAN_BITS : INFINITY_BITS);
    }
    return capacity(variance, noise);
}

// What the distorted picture keeps, and what the reference has. `means` and `squares` are pairs.
vec2 information(Viewer viewer, vec2 means, vec2 squares, float product) {
    precise vec2 differences = squares - means * means;
    precise float covariance = product - means.x * means.y;
    vec2 variances = max(differences, 0);
    bvec2 varies = greaterThanEqual(variances, vec2(TINY_VARIANCE));
    float variance = varies.x ? variances.x : 0;

    precise float divisor = variance + TINY_VARIANCE;
    float gain = quotient(all(varies) && covariance > 0 ? covariance : 0, divisor);
    precise float unexplained = variances.y - gain * covariance;
    float limited = min(gain, viewer.gainLimit);
    precise float signal = limited * limited * variance;
    float kept = capacity(signal, add(widen(max(unexplained, TINY_VARIANCE)), viewer.noise));

    precise float keptIfFlat = 1 - variances.y * viewer.flatPenalty;
    vec2 textured = vec2(kept, referenceInformation(variance, viewer.noise));
    return variance < viewer.flatBelow ? vec2(keptIfFlat, 1) : textured;
}
