// Floats of zero or more, held as bits so that no GPU flushes the denormal ones.
// They matter: the 20th root of one is about 0.01.

#include "metrics/glsl/float_float.glsl"

// A lifted value counts steps of the smallest denormal.
const uint LIFT = 149;
const uint SMALLEST_NORMAL = 1 << 23;
// From 2^-100 up, adding a denormal changes nothing.
const uint TINY_EXPONENT = 100;
const uint TINY = (127 - TINY_EXPONENT) * SMALLEST_NORMAL;

float lift(uint bits) {
    return bits < SMALLEST_NORMAL ? float(bits) : uintBitsToFloat(bits + LIFT * SMALLEST_NORMAL);
}

uint lower(float lifted) {
    return lifted < float(SMALLEST_NORMAL) ? uint(roundEven(lifted)) : floatBitsToUint(lifted) - LIFT * SMALLEST_NORMAL;
}

uint addBits(uint x, uint y) {
    precise float sum = uintBitsToFloat(x) + uintBitsToFloat(y);
    return max(x, y) < TINY ? lower(lift(x) + lift(y)) : floatBitsToUint(sum);
}

// Nearly always the nearest float, as the C library's is.
uint powerBits(float x, float power) {
    const uint INFINITY_BITS = 0x7f800000u;
    // Beyond these exponents, every result is zero or infinite.
    const float LEAST = -160, GREATEST = 129;
    const float LN2 = 0.69314718;
    if (floatBitsToInt(x) < int(SMALLEST_NORMAL)) {
        return 0;
    }
    FloatFloat exponent = looseProduct(floatFloatLog2(widen(x)), power);
    float whole = roundEven(exponent.high);
    FloatFloat fraction = add(exponent, widen(-whole));
    // The logarithm corrects the device's estimate.
    float estimate = exp2(fraction.high);
    float mantissa = narrow(FloatFloat(estimate, estimate * LN2 * gap(fraction, floatFloatLog2(widen(estimate)))));
    uint bits = floatBitsToUint(mantissa) + uint(int(clamp(whole, LEAST, GREATEST))) * SMALLEST_NORMAL;
    return whole < -float(TINY_EXPONENT) ? lower(uintBitsToFloat(bits + LIFT * SMALLEST_NORMAL)) : min(bits, INFINITY_BITS);
}
