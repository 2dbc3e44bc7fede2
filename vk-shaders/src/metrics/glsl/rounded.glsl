// Correctly rounded division and roots of normal floats, the same on every device.
// A step of Newton's method corrects the device's estimate; next to a tie, integers decide.

#include "metrics/glsl/float_float.glsl"

// Far more than the relative error of a correction.
const float DOUBT = 1.0 / 65536;

// The bits of the floats that a corrected estimate may round to, by magnitude. Nearly always the same.
struct Candidates {
    uint smaller;
    uint larger;
};

Candidates correct(float estimate, float error, float slope) {
    precise float under = estimate + error * (slope * (1 - DOUBT)), over = estimate + error * (slope * (1 + DOUBT));
    uint one = floatBitsToUint(under), other = floatBitsToUint(over);
    return Candidates(min(one, other), max(one, other));
}

uint significand(uint bits) {
    return bitfieldExtract(bits, 0, FRACTION_BITS) | (1u << FRACTION_BITS);
}

// The significand of the tie between the two.
uint midpoint(Candidates candidates) {
    return 2 * significand(candidates.smaller) + 1;
}

// Undoing the operation on the tie nearly gives back the operand, shifted up. So the low bits of
// that product, taken as signed, say on which side the tie lies.
float nearer(Candidates candidates, uint product) {
    bool overshoots = bitfieldExtract(int(product), 0, FRACTION_BITS) > 0;
    return uintBitsToFloat(overshoots ? candidates.smaller : candidates.larger);
}

float quotient(float a, float b) {
    precise float reciprocal = 1 / b, estimate = a * reciprocal;
    Candidates result = correct(estimate, residual(a, estimate, b), reciprocal);
    return nearer(result, midpoint(result) * significand(floatBitsToUint(b)));
}

float root(float x) {
    precise float reciprocal = inversesqrt(x), estimate = x * reciprocal, slope = 0.5 * reciprocal;
    Candidates result = correct(estimate, residual(x, estimate, estimate), slope);
    return x == 0 ? 0 : nearer(result, midpoint(result) * midpoint(result));
}

// Rounded once, not twice.
float reciprocalRoot(float x) {
    precise float estimate = inversesqrt(x), slope = 0.5 * estimate;
    FloatFloat square = exactProduct(estimate, estimate);
    precise float error = residual(1, x, square.high) - x * square.low;
    Candidates result = correct(estimate, error, slope);
    [[dont_flatten]] if (result.smaller != result.larger) {
        uint64_t tie = midpoint(result);
        if (int64_t(tie * tie * significand(floatBitsToUint(x))) < 0) {
            return uintBitsToFloat(result.larger);
        }
    }
    return uintBitsToFloat(result.smaller);
}
